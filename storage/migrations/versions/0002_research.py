"""Tasks' definitions, stages' authors, imports, snapshots and the figures for charts."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

LOCKS = '["medication", "crisis", "report", "appointment", "quotation", "list"]'


def upgrade() -> None:
    # The defaults describe `intervention`, the only task so far.
    for name, kind, default in (
        ("outcome_type", sa.Text(), "binary"),
        ("outcome_label", sa.Text(), "Did the session help?"),
        ("lowest", sa.Double(), "0"),
        ("highest", sa.Double(), "1"),
        ("higher_is_better", sa.Boolean(), sa.true()),
        ("questions", sa.JSON(), "[]"),
        ("locks", sa.JSON(), LOCKS),
        ("locked_phrases", sa.JSON(), "[]"),
    ):
        op.add_column("tasks", sa.Column(name, kind, nullable=False, server_default=default))
    op.add_column("tasks", sa.Column("created_at", sa.DateTime()))

    op.create_table(
        "imports",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("alive_at", sa.DateTime()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("finished_at", sa.DateTime()),
    )
    import_id = sa.Column("import_id", sa.Text(), sa.ForeignKey("imports.id"))
    op.add_column("sessions", import_id, inline_references=True)
    author_id = sa.Column("author_id", sa.Integer(), sa.ForeignKey("users.id"))
    op.add_column("stages", author_id, inline_references=True)
    op.execute(
        "UPDATE stages SET author_id = "
        "(SELECT clinician_id FROM sessions WHERE sessions.id = stages.session_id) "
        "WHERE committed_at IS NOT NULL"
    )

    op.create_table(
        "snapshots",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), unique=True),
        sa.Column("identified", sa.Boolean(), nullable=False),
        sa.Column("selection", sa.JSON(), nullable=False),
        sa.Column("counts", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "snapshot_records",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("snapshot_id", sa.Text(), _goes_with("snapshots.id"), nullable=False),
        sa.Column("session_id", sa.Text(), _goes_with("sessions.id"), nullable=False),
        sa.Column("record", sa.JSON(), nullable=False),
    )
    op.create_table(
        "stage_measures",
        sa.Column("stage_id", sa.Integer(), _goes_with("stages.id"), primary_key=True),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("offered", sa.Boolean(), nullable=False),
        sa.Column("accepted", sa.Boolean(), nullable=False),
        sa.Column("edit_distance", sa.Integer()),
        sa.Column("flags", sa.Integer(), nullable=False),
        sa.Column("draft_q", sa.Double()),
        sa.Column("draft_q_fingerprint", sa.Text()),
    )
    for table, column in (
        ("sessions", "import_id"),
        ("sessions", "created_at"),
        ("decisions", "round_id"),
        ("snapshot_records", "snapshot_id"),
        ("snapshot_records", "session_id"),
    ):
        op.create_index(f"ix_{table}_{column}", table, [column])


def _goes_with(parent: str) -> sa.ForeignKey:
    return sa.ForeignKey(parent, ondelete="CASCADE")
