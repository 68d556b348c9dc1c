"""A clinic that runs a trial through the use cases, on invented patients."""

from datetime import date, timedelta
from itertools import count

from sqlalchemy import select

from collab import sessions, stages
from collab.access import COMMAND_LINE
from collab.outcomes import Measure, record_outcome
from collab.trials.protocol import Plan
from collab.trials.report import trial_report
from collab.trials.running import start_trial
from storage.tables.core import EditSession
from storage.tables.trials import Enrolment

SMALL = {"control_rate": 0.1, "difference": 0.8, "missing": 0}
"""Takes the fewest patients that a trial can have: ten in each arm."""


class Clinic:
    def __init__(self, site, clinician):
        self.site, self.clinician = site, clinician
        self.codes = (f"T{number}" for number in count(1))

    def start(self, name="Spring", policies=("none", "starter"), **choices):
        self.name, choices = name, choices or {"difference": 0.15}
        return start_trial(self.site, COMMAND_LINE, Plan(name=name, policies=policies, **choices))

    def admit(self, code=None, consent=True, by=None, **more):
        """Starts a session, and returns it as it is stored."""
        actor, code = by or self.clinician, code or next(self.codes)
        session_id = sessions.start_session(self.site, actor, code, trial_consent=consent, **more)
        with self.site.database.read() as db:
            session = db.get_one(EditSession, session_id)
        session.code, session.by = code, actor
        return session

    def admit_to(self, policy):
        return next(s for s in iter(self.admit, None) if s.policy == policy)

    def do(self, use_case, session, *arguments):
        return use_case(self.site, session.by, session.id, *arguments)

    def send(self, session, phq9=None, number=1):
        work = stages.Work(text="Walk daily.", phq9={"total": phq9})
        self.do(stages.save_stage, session, number, work, 0, 1, "tab")
        self.do(stages.commit_stage, session, number, 1)

    def record(self, session, value, kind="helped", days_ago=0):
        measure = Measure(kind=kind, value=value, observed_on=date.today() - timedelta(days_ago))
        self.do(record_outcome, session, [measure])

    def again(self, session):
        self.do(sessions.end_session, session, False, "Paused.")
        return self.admit(session.code, consent=None, by=session.by)

    def let_pass(self, days):
        with self.site.database.write() as db:
            for row in (*db.scalars(select(Enrolment)), *db.scalars(select(EditSession))):
                row.created_at -= timedelta(days)

    def report(self, look_early=True):
        return trial_report(self.site, COMMAND_LINE, self.name, look_early)

    def arm(self, policy):
        return next(arm for arm in self.report()["arms"] if arm["policy"] == policy)
