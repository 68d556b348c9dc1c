"""Sessions' records, turned into what a policy learns from."""

from collections import Counter
from collections.abc import Callable, Mapping

from collab.errors import Refused
from collab.names import name_key
from collab.records import Record, committed
from collab.tasks import DEFAULT_TASK, Definition
from collab.training.feedback import flagged, is_correction
from models.policy.logs import CannotTrain, Correction, LoggedSession, Logs, Verdict
from models.policy.suggestion import Stage
from models.text.phq9 import with_phq9

NOTHING_COMMITTED = "sessions with no committed stage"
UNREAD = "doubtful words that were masked without being read"


class Lessons:
    """Collects one task's sessions, corrections and verdicts, and counts what is left out."""

    def __init__(self, task: Definition) -> None:
        self.task = task
        self.sessions: list[LoggedSession] = []
        self.corrections: list[Correction] = []
        self.verdicts: list[Verdict] = []
        self.left_out: Counter[str] = Counter()
        self.notes: list[str] = []
        """How a file was read."""

    def add(self, record: Record, mask: Callable[[str], str] = str) -> None:
        """`record` has its log, and a pseudonym for `patient`. Give `mask` unless it is masked."""
        if name_key(record["task"]) != name_key(self.task.name):
            self.left_out["sessions of other tasks"] += 1
            return
        patient = record["patient"]
        for stage in record["stages"]:
            for draft, candidate in flagged(stage):
                self.verdicts.append(Verdict(patient, mask(candidate["text"]), False, mask(draft)))
            if is_correction(stage):
                before, after = mask(stage["draft"]), mask(stage["final"])
                self.corrections.append(Correction(patient, before, after))
        if not (stages := committed(record)):
            self.left_out[NOTHING_COMMITTED] += 1
            return
        cautions = {caution for stage in stages for caution in stage["cautions"]}
        session = LoggedSession(
            stages=tuple(_as_seen(stage, mask) for stage in stages),
            outcome=record["reward"],
            # A later plan may have been set in the light of how the session went.
            planned=stages[0]["planned_stages"],
            cautions=tuple(sorted(cautions)),
            patient=patient,
        )
        self.sessions.append(session)

    def logs(self) -> Logs:
        """A text that anybody flagged or rated low is not taught as a good one."""
        unsound = {verdict.text for verdict in self.verdicts if not verdict.sound}
        return Logs(
            task=self.task.name,
            sessions=tuple(self.sessions),
            corrections=tuple(c for c in self.corrections if c.after not in unsound),
            verdicts=tuple(v for v in self.verdicts if not (v.sound and v.text in unsound)),
            clinical=self.task.name == DEFAULT_TASK,
            locks=tuple(self.task.locks),
            locked_phrases=tuple(self.task.locked_phrases),
        )

    def lack(self) -> str:
        """What is still needed before a policy can learn from them. Empty if nothing is."""
        try:
            self.logs().check()
        except CannotTrain as lack:
            return str(lack)
        return ""

    def check(self) -> None:
        if lack := self.lack():
            raise Refused(" ".join([lack, *self.remarks()]))

    def remarks(self) -> list[str]:
        left_out = [f"Left out: {in_words(+self.left_out)}."] if +self.left_out else []
        return left_out + self.notes


def in_words(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{what} ({count:,})" for what, count in counts.items())


def _as_seen(stage: Record, mask: Callable[[str], str]) -> Stage:
    context = with_phq9(mask(stage["context"]), stage["phq9"].get("total"), stage["worsened_item"])
    return Stage(context, mask(stage["draft"]), mask(stage["final"]) if stage["sent"] else "")
