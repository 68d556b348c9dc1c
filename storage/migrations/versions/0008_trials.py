"""Randomised comparisons, and each patient's arm."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "trials",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("name_key", sa.Text(), nullable=False, unique=True),
        sa.Column("task_id", sa.Integer(), sa.ForeignKey("tasks.id"), nullable=False),
        sa.Column("protocol", sa.JSON(), nullable=False),
        sa.Column("excluded", sa.JSON(), nullable=False),
        sa.Column("started_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("stopped_at", sa.DateTime()),
        sa.Column("closed_at", sa.DateTime()),
        sa.Column("final_report", sa.JSON()),
    )
    op.create_table(
        "trial_arms",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("trial_id", sa.Integer(), sa.ForeignKey("trials.id"), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("policy", sa.Text(), nullable=False),
        sa.Column("randomised", sa.Integer(), nullable=False),
    )
    op.create_table(
        "trial_blocks",
        sa.Column("trial_id", sa.Integer(), sa.ForeignKey("trials.id"), primary_key=True),
        sa.Column("clinician_id", sa.Integer(), sa.ForeignKey("users.id"), primary_key=True),
        sa.Column("remaining", sa.JSON(), nullable=False),
    )
    patient = sa.ForeignKey("patients.id", ondelete="CASCADE")
    op.create_table(
        "enrolments",
        sa.Column("patient_id", sa.Integer(), patient, primary_key=True),
        sa.Column("arm_id", sa.Text(), sa.ForeignKey("trial_arms.id"), nullable=False, index=True),
        sa.Column("clinician_id", sa.Integer(), sa.ForeignKey("users.id"), nullable=False),
        sa.Column("probability", sa.Double(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("left_at", sa.DateTime()),
    )
