"""The policies that a job depends on."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from storage.tables.training import UNFINISHED, TrainingJob


def held_policies(db: Session) -> dict[str, str]:
    """Why each must not be deleted, by its name."""
    jobs = db.scalars(select(TrainingJob).where(UNFINISHED))
    return {job.base: f"the policy {job.name} is being trained from it" for job in jobs}
