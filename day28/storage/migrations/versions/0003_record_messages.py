"""The record's reasons as messages, and each site's reading with its version."""

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    pass
