"""Why a notice was not delivered, and a name of its own for each of a site's webhooks."""

import hashlib
from urllib.parse import urldefrag

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("notices", sa.Column("failure", sa.Text))
    connection = op.get_bind()
    sites = sa.table("sites", sa.column("id"), sa.column("settings", sa.JSON))
    notices = sa.table("notices", sa.column("site_id"), sa.column("channel"))
    for site_id, settings in connection.execute(sa.select(sites)).all():
        if url := settings.get("notify_webhook"):
            key = f"webhook {hashlib.sha256(urldefrag(url).url.encode()).hexdigest()[:12]}"
            own = notices.update().where(notices.c.site_id == site_id, notices.c.channel == "webhook")
            connection.execute(own.values(channel=key))
