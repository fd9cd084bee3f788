"""How a connection to a LIMS stands, in sentences."""

from datetime import datetime

from day28.domain.messages import Message
from day28.storage.lims import Link
from day28.storage.sites import Site, site_time


def standing(site: Site, link: Link) -> list[Message]:
    def when(time: datetime) -> dict[str, object]:
        local = site_time(site, time)
        return {"day": local.date(), "time": f"{local:%H:%M}"}

    source = link.source
    lines = [
        Message("lims.last_pull", **when(link.pulled_at)) if link.pulled_at else Message("lims.no_pull_yet"),
        Message("lims.schedule", minutes=source.every_minutes)
        if source.every_minutes
        else Message("lims.no_schedule"),
        Message("lims.reads_changes", column=source.changed) if source.changed else Message("lims.reads_all"),
    ]
    if link.failure and link.failing_since:
        lines.insert(0, Message("lims.failed_since", cause=link.failure, **when(link.failing_since)))
    return lines
