"""Consent, adverse events, what masking remembers, and withdrawals."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "consents",
        sa.Column("id", sa.Integer(), primary_key=True),
        _parent("patient_id", sa.Integer(), "patients.id"),
        sa.Column("training", sa.Boolean(), nullable=False),
        sa.Column("rating", sa.Boolean(), nullable=False),
        sa.Column("export", sa.Boolean(), nullable=False),
        sa.Column("given_on", sa.Date(), nullable=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("recorded_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "adverse_events",
        sa.Column("id", sa.Integer(), primary_key=True),
        _parent("session_id", sa.Text(), "sessions.id"),
        sa.Column("occurred_on", sa.Date(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("serious", sa.Boolean(), nullable=False),
        sa.Column("related", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("recorded_by", sa.Text(), nullable=False),
        sa.Column("retracted_by", sa.Text()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "entity_readings",
        sa.Column("id", sa.Integer(), primary_key=True),
        _parent("patient_id", sa.Integer(), "patients.id"),
        sa.Column("digest", sa.Text(), nullable=False, index=True),
        sa.Column("kind", sa.Text(), nullable=False),
    )
    op.create_table(
        "hidden_phrases",
        sa.Column("id", sa.Integer(), primary_key=True),
        _parent("patient_id", sa.Integer(), "patients.id"),
        _parent("session_id", sa.Text(), "sessions.id"),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "withdrawals",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("pseudonym", sa.Text(), nullable=False),
        sa.Column("tallies", sa.JSON(), nullable=False),
        sa.Column("scrubbed", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
    )


def _parent(name: str, kind: sa.types.TypeEngine, target: str) -> sa.Column:
    """The row is erased with the one that this points to."""
    key = sa.ForeignKey(target, ondelete="CASCADE")
    return sa.Column(name, kind, key, nullable=False, index=True)
