"""Consent, adverse events, what masking remembers, and withdrawals."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    _create_under(
        ("patient_id", sa.Integer(), "patients.id"),
        "consents",
        sa.Column("training", sa.Boolean(), nullable=False),
        sa.Column("rating", sa.Boolean(), nullable=False),
        sa.Column("export", sa.Boolean(), nullable=False),
        sa.Column("given_on", sa.Date(), nullable=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("recorded_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
    )
    _create_under(
        ("session_id", sa.Text(), "sessions.id"),
        "adverse_events",
        sa.Column("occurred_on", sa.Date(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("serious", sa.Boolean(), nullable=False),
        sa.Column("related", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("recorded_by", sa.Text(), nullable=False),
        sa.Column("retracted_by", sa.Text()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
    )
    _create_under(
        ("patient_id", sa.Integer(), "patients.id"),
        "entity_readings",
        sa.Column("digest", sa.Text(), nullable=False, index=True),
        sa.Column("kind", sa.Text(), nullable=False),
    )
    _create_under(
        ("patient_id", sa.Integer(), "patients.id"),
        "hidden_phrases",
        sa.Column("text", sa.Text(), nullable=False),
    )
    op.create_table(
        "withdrawals",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("pseudonym", sa.Text(), nullable=False),
        sa.Column("tallies", sa.JSON(), nullable=False),
        sa.Column("scrubbed", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
    )


def _create_under(
    parent: tuple[str, sa.types.TypeEngine, str], table: str, *columns: sa.Column
) -> None:
    """A table whose rows are erased with their parent."""
    name, kind, target = parent
    op.create_table(
        table,
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column(
            name, kind, sa.ForeignKey(target, ondelete="CASCADE"), nullable=False, index=True
        ),
        *columns,
    )
