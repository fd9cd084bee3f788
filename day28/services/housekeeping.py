"""What a service does for its workspace as time passes: backups, pruning, and minding the clock."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime

from day28.operations.locks import site_lock
from day28.operations.upkeep.clock import put_times_right
from day28.operations.upkeep.pruning import prune
from day28.operations.upkeep.scheduled_backups import back_up_if_due
from day28.storage.sites import all_sites
from day28.storage.workspace import Workspace

_ROUND_SECONDS = 30


class Housekeeping:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._tidied: dict[int, date] = {}

    def start(self) -> None:
        """It ends with the process."""
        threading.Thread(target=self._rounds, name="housekeeping", daemon=True).start()

    def make_round(self, now: datetime) -> None:
        """Each site is tidied once a day, when it is not busy."""
        with _logged("the backup"):
            back_up_if_due(self._workspace, now)
        for site in all_sites(self._workspace):
            if self._tidied.get(site.id) == now.date():
                continue
            with _logged(f"tidying {site.name}"), site_lock(self._workspace, site.name).if_free() as free:
                if free:
                    self._tidied[site.id] = now.date()
                    put_times_right(self._workspace, site.name, now)
                    prune(self._workspace, now, site.name)

    def _rounds(self) -> None:
        while True:
            time.sleep(_ROUND_SECONDS)
            with _logged("housekeeping"):
                self.make_round(datetime.now(UTC))


@contextmanager
def _logged(work: str) -> Iterator[None]:
    """One fault must stop neither the other work nor the next round."""
    try:
        yield
    except Exception:
        logging.exception("%s failed", work)
