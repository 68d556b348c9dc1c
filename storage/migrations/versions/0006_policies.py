"""Which policy serves each task, and which are suspended."""

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    pass
