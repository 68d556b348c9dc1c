"""Records as tables: a row per stage, a row per session, and a row per preference."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, datetime

from collab.errors import Refused
from collab.outcomes import whole
from collab.records import Record, committed
from storage.files.writer import Columns

PHQ9_ITEMS = tuple(f"phq9_item{number}" for number in range(1, 10))
_TEXTS: Columns = dict.fromkeys(("context", "draft", "final"), str)
_MEASURES: Columns = {
    **dict.fromkeys(("sent", "edited", "offered", "accepted", "edit_distance", "flags"), int),
    "q_gain": float,
}
_FOLLOW_UP: Columns = {
    "reward": float,
    "outcome_date": date,
    "followup_phq9": int,
    "followup_phq9_item9": int,
    "followup_phq9_date": date,
}
_SESSION: Columns = {
    "task": str,
    "policy": str,
    "started_at": datetime,
    "closed_at": datetime,
    "consent_training": int,
    "consent_rating": int,
}
_WHO: Columns = {"patient": str, "clinician": str, "arm": str, "arm_probability": float}
COLUMNS: Columns = {
    **{"session": str, "stage": int, **_TEXTS, "outcome": float},
    **{**_WHO, "stages": int, "status": str, **_FOLLOW_UP},
    **dict.fromkeys(("phq9_total", *PHQ9_ITEMS), int),
    **_MEASURES,
    **dict.fromkeys(("opened_at", "first_typed_at", "committed_at"), datetime),
    **_SESSION,
}
_WIDE: Columns = {
    **{"session": str, **_WHO, "stages": int, "stages_done": int, "status": str},
    **{"outcome": float, **_FOLLOW_UP, **_SESSION},
}
_WIDE_STAGE: Columns = {"phq9_total": int, "phq9_item9": int, **_MEASURES, **_TEXTS}
MAX_WIDE_CELLS = 30_000_000
PROMPT_HISTORY = 5


def with_stages(
    records: Iterable[Record], left_out: Counter[str], or_randomised: bool = False
) -> Iterator[Record]:
    """The records with only their committed stages, and only those that have any.

    A trial counts everyone who was randomised, so `or_randomised` keeps those without.
    """
    for record in records:
        stages = committed(record)
        left_out["stages not committed"] += len(record["stages"]) - len(stages)
        kept = stages or (or_randomised and record.get("arm_probability"))
        left_out["sessions with no committed stage"] += not kept
        left_out["adverse events (JSON Lines has them)"] += len(record["adverse_events"])
        if kept:
            yield record | {"stages": stages}


def stage_rows(records: Iterable[Record]) -> Iterator[Record]:
    """The trajectory table, with the outcomes on a session's last row."""
    for record in records:
        session = _session_cells(record)
        for stage in record["stages"]:
            last = stage is record["stages"][-1]
            yield session | _stage_cells(stage) | (_outcome_cells(record) if last else {})


def wide_table(records: Iterable[Record]) -> tuple[Columns, list[Record]]:
    """Each stage's columns end in its number, as far as the longest session goes."""
    rows, columns = [], dict(_WIDE)
    numbered: list[dict[str, str]] = []
    for record in records:
        row = _session_cells(record) | _outcome_cells(record)
        row |= {"stages": record["planned_stages"], "stages_done": len(record["stages"])}
        for place, stage in enumerate(record["stages"]):
            if place == len(numbered):
                numbered.append({name: f"{name}_{place + 1}" for name in _WIDE_STAGE})
                columns |= {numbered[place][name]: kind for name, kind in _WIDE_STAGE.items()}
            cells = _stage_cells(stage)
            row |= {wide: cells[name] for name, wide in numbered[place].items()}
        rows.append(row)
        if len(rows) * len(columns) > MAX_WIDE_CELLS:
            raise Refused(
                f"The wide table would have over {MAX_WIDE_CELLS:,} cells, the limit. "
                "Choose fewer sessions, or export a row per stage."
            )
    return columns, rows


def preference_rows(records: Iterable[Record], left_out: Counter[str]) -> Iterator[Record]:
    """The final that was sent, against each other text that the clinician had before them."""
    for record in records:
        for place, stage in enumerate(record["stages"]):
            passed_over = _passed_over(stage) if stage["sent"] else {}
            left_out["stages not sent"] += not stage["sent"]
            left_out["stages with nothing passed over"] += stage["sent"] and not passed_over
            earlier = record["stages"][max(0, place - PROMPT_HISTORY) : place]
            for text, origin in passed_over.items():
                yield {
                    "prompt": _prompt(earlier, stage),
                    "chosen": stage["final"],
                    "rejected": text,
                    "rejected_as": origin,
                    "patient": record["patient"],
                    "session": record["session"],
                    "stage": stage["stage"],
                }


def _passed_over(stage: Record) -> dict[str, str]:
    rounds = stage["rounds"]
    texts = {c["text"]: "candidate" for r in rounds if r["shown"] for c in r["candidates"]}
    texts[stage["draft"]] = "draft"
    for decision in stage["decisions"]:
        if decision["kind"] == "flag":
            texts[rounds[decision["round"]]["candidates"][decision["candidate"]]["text"]] = (
                "flagged"
            )
    texts.pop(stage["final"], None)
    return texts


def _prompt(earlier: list[Record], stage: Record) -> str:
    lines = [f"Message at stage {old['stage']}: {old['final']}" for old in earlier if old["sent"]]
    if stage["context"]:
        lines.append(f"Context: {stage['context']}")
    if "total" in stage["phq9"]:
        lines.append(f"PHQ-9: {stage['phq9']['total']}")
    return "\n".join([*lines, f"Draft: {stage['draft']}", "Message:\n"])


def _session_cells(record: Record) -> Record:
    names = ("session", "patient", "clinician", "arm", "status", "task", "policy", "closed_at")
    return {name: record[name] for name in names} | {
        "arm_probability": record.get("arm_probability"),
        "started_at": record["created_at"],
        "consent_training": int(record["consent"]["training"]),
        "consent_rating": int(record["consent"]["rating"]),
    }


def _stage_cells(stage: Record) -> Record:
    phq9 = stage["phq9"]
    return {
        **stage,
        **dict(zip(PHQ9_ITEMS, phq9.get("answers", ()), strict=False)),
        **{name: int(stage[name]) for name in ("sent", "offered", "accepted")},
        "edited": int(stage["final"] != stage["draft"]),
        "final": stage["final"] if stage["sent"] else "",
        "stages": stage["planned_stages"],
        "phq9_total": phq9.get("total"),
        "phq9_item9": phq9.get("item9"),
    }


def _outcome_cells(record: Record) -> Record:
    current = {entry["kind"]: entry for entry in record["outcomes"] if entry["current"]}
    total, item9 = current.get("phq9", {}), current.get("phq9_item9", {})
    falls = record["task_definition"]["outcome_type"] == "phq9_fall"
    own = total if falls else current.get("helped") or current.get("outcome", {})
    return {
        "outcome": record["outcome"],
        "reward": record["reward"],
        "outcome_date": own.get("observed_on"),
        "followup_phq9": whole(total.get("value")),
        "followup_phq9_item9": whole(item9.get("value")),
        "followup_phq9_date": (total or item9).get("observed_on"),
    }
