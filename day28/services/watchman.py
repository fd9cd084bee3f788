"""Lets a service notice that time passes: results that stop arriving, and notifications to try again."""

import logging
import threading
import time
from datetime import UTC, datetime

from day28.storage.sites import all_sites
from day28.storage.workspace import Workspace

_FIRST_ROUND_SECONDS, _ROUND_SECONDS = 5, 300


def keep_watch(workspace: Workspace) -> None:
    """Start the rounds, which end with the process."""
    threading.Thread(target=_rounds, args=[workspace], name="watchman", daemon=True).start()


def make_round(workspace: Workspace, now: datetime, checked: dict[str, object]) -> None:
    """Changes sound their own alarms, so a site is checked once a day; `checked` holds when."""
    from day28.operations.monitoring.alarms import sound_alarms
    from day28.operations.monitoring.notifications import send_waiting

    for site in all_sites(workspace):
        try:
            if checked.get(site.name) != (today := now.astimezone(site.zone).date()):
                sound_alarms(workspace, site.name, now, logging.warning)
                checked[site.name] = today
            send_waiting(workspace, site, now, logging.warning)
        except Exception:  # One site's fault must not leave the others unwatched.
            logging.exception("could not check the alarms of %s", site.name)


def _rounds(workspace: Workspace) -> None:
    checked: dict[str, object] = {}
    time.sleep(_FIRST_ROUND_SECONDS)
    while True:
        try:
            make_round(workspace, datetime.now(UTC), checked)
        except Exception:  # A database that is away will be back.
            logging.exception("could not list the sites")
        time.sleep(_ROUND_SECONDS)
