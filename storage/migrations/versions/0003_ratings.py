"""Rating studies, their items, and the raters' answers."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _table(name: str, key: list[str], *parts: sa.schema.SchemaItem) -> None:
    op.create_table(name, *parts, sa.PrimaryKeyConstraint(*key, name=f"pk_{name}"))


def _columns(kind: type[sa.types.TypeEngine], *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _refers(table: str, column: str, parent: str) -> sa.ForeignKeyConstraint:
    erased = None if parent == "users" else "CASCADE"
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [f"{parent}.id"], name=name, ondelete=erased)


def upgrade() -> None:
    _table(
        "studies",
        ["id"],
        *_columns(sa.Text, "id", "name", "name_key", "task", "status", "problem"),
        *_columns(sa.JSON, "design", "sample"),
        *_columns(sa.DateTime, "created_at"),
        sa.Column("run", sa.Text),
        sa.Column("opened_at", sa.DateTime),
        sa.UniqueConstraint("name_key", name="uq_studies_name_key"),
    )
    _table(
        "study_raters",
        ["study_id", "user_id"],
        *_columns(sa.Text, "study_id"),
        *_columns(sa.Integer, "user_id"),
        sa.Column("briefed_at", sa.DateTime),
        _refers("study_raters", "study_id", "studies"),
        _refers("study_raters", "user_id", "users"),
    )
    _table(
        "study_readers",
        ["study_id", "user_id"],
        *_columns(sa.Text, "study_id"),
        *_columns(sa.Integer, "user_id"),
        _refers("study_readers", "study_id", "studies"),
        _refers("study_readers", "user_id", "users"),
    )
    _table(
        "study_items",
        ["id"],
        *_columns(sa.Integer, "id"),
        sa.Column("stage_id", sa.Integer),
        sa.Column("patient_id", sa.Integer),
        *_columns(sa.Text, "study_id", "label", "patient", "source", "context"),
        *_columns(sa.JSON, "earlier", "authors", "awaited"),
        _refers("study_items", "study_id", "studies"),
        _refers("study_items", "stage_id", "stages"),
        _refers("study_items", "patient_id", "patients"),
    )
    for column in ("study_id", "stage_id", "patient_id"):
        op.create_index(f"ix_study_items_{column}", "study_items", [column])
    _table(
        "study_outputs",
        ["id"],
        *_columns(sa.Integer, "id", "item_id"),
        *_columns(sa.Text, "text"),
        *_columns(sa.JSON, "systems"),
        *_columns(sa.Boolean, "unchanged"),
        sa.Column("expected", sa.Integer),
        _refers("study_outputs", "item_id", "study_items"),
    )
    op.create_index("ix_study_outputs_item_id", "study_outputs", ["item_id"])
    _table(
        "assignments",
        ["id"],
        *_columns(sa.Text, "id", "study_id", "state", "skip_reason", "comment"),
        *_columns(sa.Integer, "output_id", "user_id", "position"),
        *_columns(sa.Boolean, "harmful"),
        *_columns(sa.Double, "seconds"),
        _refers("assignments", "study_id", "studies"),
        _refers("assignments", "output_id", "study_outputs"),
        _refers("assignments", "user_id", "users"),
        sa.UniqueConstraint("output_id", "user_id", name="uq_assignments_output_id_user_id"),
    )
    queue = ["study_id", "user_id", "position"]
    op.create_index("ix_assignments_queue", "assignments", queue, unique=True)
    _table(
        "scores",
        ["assignment_id", "question"],
        *_columns(sa.Text, "assignment_id", "question"),
        *_columns(sa.Integer, "value"),
        _refers("scores", "assignment_id", "assignments"),
        sa.CheckConstraint("value BETWEEN 1 AND 5", name="ck_scores_value"),
    )
    _table(
        "answer_changes",
        ["id"],
        *_columns(sa.Integer, "id"),
        *_columns(sa.Text, "assignment_id", "token"),
        *_columns(sa.JSON, "change"),
        *_columns(sa.Double, "seconds"),
        *_columns(sa.DateTime, "created_at"),
        _refers("answer_changes", "assignment_id", "assignments"),
        sa.UniqueConstraint("assignment_id", "token", name="uq_answer_changes_assignment_id_token"),
    )
