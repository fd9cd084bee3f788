"""Lets a service notice that time passes: results that stop arriving, and notifications to try again."""

import logging
import threading
import time
from datetime import UTC, datetime

from day28.services.alarms import send_waiting, sound_alarms
from day28.services.dispatcher import Dispatcher
from day28.services.housekeeping import Housekeeping
from day28.storage import results, unattended
from day28.storage.sites import Site, all_sites, site_time
from day28.storage.workspace import Workspace

_FIRST_ROUND_SECONDS, _ROUND_SECONDS = 5, 300


def keep_watch(workspace: Workspace) -> None:
    """Start the rounds, the housekeeping and the dispatcher of owed work, which end with the process."""
    Dispatcher(workspace).start()
    Housekeeping(workspace).start()
    threading.Thread(target=_rounds, args=[workspace], name="watchman", daemon=True).start()


def make_round(workspace: Workspace, now: datetime, checked: dict[str, object]) -> None:
    """A site is looked at once a day, and after any change; `checked` holds its state when it last was."""
    for site in all_sites(workspace):
        try:
            if checked.get(site.name) != (state := _state(workspace, site, now)):
                sound_alarms(workspace, site.name, now, logging.warning)
                checked[site.name] = state
            send_waiting(workspace, site, now, logging.warning)
        except Exception:  # One site's fault must not leave the others unwatched.
            logging.exception("could not check the alarms of %s", site.name)


def _state(workspace: Workspace, site: Site, now: datetime) -> object:
    with workspace.read() as connection:
        record = results.revision(connection, site), unattended.last_forecast_at(connection, site)
    return site_time(site, now).date(), site, record


def _rounds(workspace: Workspace) -> None:
    checked: dict[str, object] = {}
    time.sleep(_FIRST_ROUND_SECONDS)
    while True:
        try:
            make_round(workspace, datetime.now(UTC), checked)
        except Exception:  # A database that is away will be back.
            logging.exception("could not list the sites")
        time.sleep(_ROUND_SECONDS)
