"""New sessions as rows, a statement per table. The ORM would take several times as long."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from datetime import UTC, datetime, time
from functools import cache
from itertools import chain
from typing import Any, cast

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from collab.access import Actor
from collab.names import name_key
from collab.privacy.consent import attest
from collab.research.incoming import Entry, NewRound, NewSession, NewStage
from collab.research.measures import measure
from collab.tasks import task_named
from storage.tables import core
from storage.tables.privacy import AdverseEvent, HiddenPhrase
from storage.tables.research import Import, StageMeasures

NOBODY = "(unknown)"
"""The user who stands in where a file names none."""
POLICY = "imported"

Row = dict[str, Any]


def user_ids(db: Session, names: Iterable[str], created_at: datetime) -> dict[str | None, int]:
    """A name that has no account gets one that has no role and cannot sign in."""
    keys = {name: name_key(name) for name in (*names, NOBODY)}
    held = select(core.User.name_key, core.User.id).where(core.User.name_key.in_(keys.values()))
    known = dict(db.execute(held).all())
    new = {key: name for name, key in keys.items() if key not in known}
    rows = [
        {"name": new[key], "name_key": key, "roles": [], "created_at": created_at} for key in new
    ]
    _insert(db, core.User, rows)
    known = dict(db.execute(held).all())
    return {None: known[keys[NOBODY]]} | {name: known[key] for name, key in keys.items()}


class Inserter:
    """Adds some of an import's sessions within one transaction."""

    def __init__(self, db: Session, run: Import, sessions: Sequence[NewSession]) -> None:
        self.db, self.run, self.sessions = db, run, sessions
        self.users = user_ids(db, {name for s in sessions for name in s.users()}, run.created_at)

    def add(self, actor: Actor, consents: Mapping[str, Row]) -> None:
        """`consents` has what the file says of each patient, by `name_key`."""
        db, sessions = self.db, self.sessions
        patients, tasks = self._patients(actor, consents), self._tasks()
        rows = [self._session(s, patients[name_key(s.code)], tasks[s.task.name]) for s in sessions]
        _insert(db, core.EditSession, rows)
        _insert(db, core.Stage, list(chain.from_iterable(map(self._stages, sessions, rows))))
        phrases = [
            {"session_id": session.id, "patient_id": row["patient_id"], "text": text}
            for session, row in zip(sessions, rows, strict=True)
            for text in session.hidden_phrases
        ]
        _insert(db, HiddenPhrase, phrases)
        outcomes = [self._entry(e, session_id=s.id) for s in sessions for e in s.outcomes]
        for outcome in outcomes:
            outcome["observed_on"] = outcome["observed_on"] or self.run.created_at.date()
        _insert(db, core.Outcome, outcomes)
        changes = [self._entry(e, session_id=s.id) for s in sessions for e in s.plan_changes]
        _insert(db, core.PlanChange, changes)
        events = [_values(e) | {"session_id": s.id} for s in sessions for e in s.adverse_events]
        _insert(db, AdverseEvent, events)
        self._logs()

    def _patients(self, actor: Actor, consents: Mapping[str, Row]) -> dict[str, int]:
        first: dict[str, NewSession] = {}
        for session in self.sessions:
            first.setdefault(name_key(session.code), session)
        held = select(core.Patient.code_key, core.Patient.id).where(
            core.Patient.code_key.in_(first)
        )
        known = set(self.db.scalars(held))
        new = [
            {
                "code": s.code,
                "code_key": key,
                "cautions": s.cautions,
                "created_at": self.run.created_at,
            }
            for key, s in first.items()
            if key not in known
        ]
        _insert(self.db, core.Patient, new)
        ids = dict(self.db.execute(held).all())
        attest(
            self.db, actor, {ids[key]: consents.get(key, {}) for key in first if key not in known}
        )
        return ids

    def _tasks(self) -> dict[str, int]:
        ids = {}
        for name, stated in {s.task.name: s.task for s in self.sessions}.items():
            if not (task := task_named(self.db, name)):
                self.db.add(task := core.Task(**stated.columns(), created_at=self.run.created_at))
                self.db.flush()
            ids[name] = task.id
        return ids

    def _session(self, session: NewSession, patient_id: int, task_id: int) -> Row:
        done, planned = session.committed, session.planned_stages
        status = session.status or ("open" if planned and done < planned else "finished")
        if status == "open" and planned and planned <= done:
            planned = None  # the plan is used up, and the session goes on
        times = [t for s in session.stages for t in (s.opened_at, s.committed_at) if t]
        days = [
            datetime.combine(o.observed_on, time.min, UTC)
            for o in session.outcomes
            if o.observed_on
        ]
        began = session.created_at or min(times or days or [self.run.created_at])
        return {
            "id": session.id,
            "patient_id": patient_id,
            "task_id": task_id,
            "clinician_id": self.users[session.clinician],
            "policy": session.policy or POLICY,
            "arm": session.arm,
            "arm_probability": session.arm_probability,
            "status": status,
            "planned_stages": planned,
            "due_on": session.due_on or self.run.created_at.date(),
            "end_reason": session.end_reason,
            "created_at": began,
            "closed_at": None if status == "open" else session.closed_at or max([began, *times]),
            "import_id": self.run.id,
        }

    def _stages(self, session: NewSession, session_row: Row) -> Iterable[Row]:
        stages, latest = list(session.stages), session_row["created_at"]
        if not stages:
            stages.append(NewStage(number=1))
        elif session_row["status"] == "open" and stages[-1].sent is not None:
            stages.append(NewStage(number=len(stages) + 1, context=stages[-1].context))
        for stage in stages:
            committed, row = stage.sent is not None, _values(stage)
            latest = stage.committed_at or stage.opened_at or latest
            yield row | {
                "session_id": session.id,
                "author_id": self.users[stage.clinician or session.clinician]
                if committed
                else None,
                "revision": int(not committed),
                "risk_found": stage.risk_found or any(r.suggestion["risk"] for r in stage.rounds),
                "opened_at": stage.opened_at or latest,
                "committed_at": latest if committed else None,
            }

    def _logs(self) -> None:
        db = self.db
        logged = {
            (s.id, t.number): t for s in self.sessions for t in s.stages if t.rounds or t.amendments
        }
        stored = select(core.Stage.session_id, core.Stage.number, core.Stage.id)
        found = db.execute(stored.where(core.Stage.session_id.in_({key[0] for key in logged})))
        stages = {id_: logged[key, number] for key, number, id_ in found if (key, number) in logged}
        rounds = [self._round(each, id_) for id_, s in stages.items() for each in s.rounds]
        _insert(db, core.Round, rounds)
        round_ids: dict[int, list[int]] = {id_: [] for id_ in stages}
        added = select(core.Round.stage_id, core.Round.id).where(core.Round.stage_id.in_(stages))
        for stage_id, round_id in db.execute(added.order_by(core.Round.id)):
            round_ids[stage_id].append(round_id)
        decisions = [
            self._entry(each, stage_id=id_, round_id=round_ids[id_][each.round_id])
            for id_, stage in stages.items()
            for each in stage.decisions
        ]
        _insert(db, core.Decision, decisions)
        changes = [self._entry(e, stage_id=id_) for id_, s in stages.items() for e in s.amendments]
        _insert(db, core.Amendment, changes)
        measures = [
            measure(cast(core.Stage, stage))._asdict() | {"stage_id": id_, "revision": 0}
            for id_, stage in stages.items()
            if stage.sent is not None
        ]
        _insert(db, StageMeasures, measures)

    def _round(self, round_: NewRound, stage_id: int) -> Row:
        row = _values(round_) | {"stage_id": stage_id, "user_id": self.users[round_.user]}
        del row["id"]
        return row

    def _entry(self, entry: Entry, **parent: object) -> Row:
        created_at = entry.created_at or self.run.created_at
        return (
            _values(entry) | parent | {"user_id": self.users[entry.user], "created_at": created_at}
        )


def _values(item: Any) -> Row:
    return {name: getattr(item, name) for name in _columns(item.__class__)}


@cache
def _columns(kind: type) -> list[str]:
    others = ("user", "clinician", "rounds", "decisions", "amendments")
    return [field.name for field in fields(kind) if field.name not in others]


def _insert(db: Session, table: type[core.Base], rows: list[Row]) -> None:
    if rows:
        db.connection().execute(insert(table), rows)
