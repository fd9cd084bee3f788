"""The work that a change leaves owed, and its audit entry."""

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    pass
