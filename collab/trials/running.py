"""A trial's life: it enrols, then follows its patients up, and is closed."""

from sqlalchemy import select

from collab.access import Actor, audit, require
from collab.errors import Refused
from collab.names import name_key, tidy_name
from collab.site import Site
from collab.tasks import find_task
from collab.trials.enrolling import end_enrolment, enrolling_trial
from collab.trials.planning import plan_trial
from collab.trials.protocol import Plan, Protocol, View, find_trial, summary
from collab.trials.report import analyse
from storage.tables.core import now
from storage.tables.trials import Trial, TrialArm


def list_trials(site: Site, actor: Actor) -> list[View]:
    require(actor, "admin", "researcher")
    with site.database.read() as db:
        return [summary(trial) for trial in db.scalars(select(Trial).order_by(Trial.id.desc()))]


def start_trial(site: Site, actor: Actor, plan: Plan) -> Protocol:
    """Freeze the protocol, and begin to randomise new patients."""
    require(actor, "admin", "researcher")
    name = tidy_name(plan.name, "trial name")
    protocol = plan_trial(site, actor, plan.model_copy(update={"name": name}))
    with site.database.write() as db:
        task = find_task(db, plan.task)
        if db.scalar(select(Trial.id).filter_by(name_key=name_key(name))):
            raise Refused("Another trial has that name. Choose a new one.")
        if other := enrolling_trial(db, task.id):
            raise Refused(f"The trial {other.name} is enrolling for this task. Stop it first.")
        trial = Trial(
            name=name,
            name_key=name_key(name),
            task=task,
            protocol=protocol.model_dump(),
            started_by=actor.name,
            arms=[TrialArm(place=n, policy=arm.policy) for n, arm in enumerate(protocol.arms)],
        )
        db.add(trial)
        audit(db, actor, "start trial", name)
    return protocol


def stop_enrolling(site: Site, actor: Actor, name: str) -> View:
    """For good. Those already randomised keep their arms, and their outcomes still count."""
    require(actor, "admin", "researcher")
    with site.database.write() as db:
        trial = find_trial(db, name)
        if not trial.stopped_at:
            end_enrolment(db, trial)
            audit(db, actor, "stop enrolling", trial.name)
        return summary(trial)


def close_trial(site: Site, actor: Actor, name: str) -> View:
    """Lock the report, and give the patients' later sessions the active policy."""
    require(actor, "admin", "researcher")
    with site.database.write() as db:
        trial = find_trial(db, name)
        if not trial.stopped_at:
            raise Refused("The trial is still enrolling. Stop that first.")
        if not trial.closed_at:
            trial.closed_at = now()
            trial.final_report = analyse(db, trial)
            audit(db, actor, "close trial", trial.name)
        return summary(trial)
