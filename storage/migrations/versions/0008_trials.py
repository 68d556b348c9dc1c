"""Randomised comparisons, and each patient's arm."""

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    pass
