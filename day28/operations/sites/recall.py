"""What a serving process remembers of each site, for as long as the database would give the same answer."""

import threading
from collections.abc import Callable, Hashable
from datetime import datetime
from typing import Any, TypeVar

import pandas as pd
import sqlalchemy as sa
from cachetools import LRUCache, cached

from day28.domain.kinds import KINDS
from day28.storage import results
from day28.storage.schema import forecasts
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

Compute = TypeVar("Compute", bound=Callable[..., Any])

_memories: list[Any] = []


def current_samples(workspace: Workspace, site: Site, as_of: datetime | None = None) -> pd.DataFrame:
    """`results.samples` outside a transaction. The date and the target are there even if empty."""
    with workspace.read() as connection:
        return _with_date_and_target(site, results.samples(connection, site, as_of))


def every_sample(workspace: Workspace, site: Site) -> pd.DataFrame:
    """The same for `results.every_sample`, which has the spots and the clinker too."""
    with workspace.read() as connection:
        return _with_date_and_target(site, results.every_sample(connection, site))


def _with_date_and_target(site: Site, samples: pd.DataFrame) -> pd.DataFrame:
    for name, empty in ((KINDS[site.kind].date_column, pd.NaT), (site.target.column, float("nan"))):
        if name not in samples:
            samples[name] = empty
    return samples


def remembered(size: int) -> Callable[[Compute], Compute]:
    """Keeps the last answers of a function of (workspace, site, ...) until the site's record changes."""

    def decorate(compute: Compute) -> Any:
        _memories.append(memory := cached(LRUCache(size), _key, condition=threading.Condition())(compute))
        return memory

    return decorate


def forget() -> None:
    """As a process that has just started."""
    results.forget()
    for memory in _memories:
        memory.cache_clear()


def _key(workspace: Workspace, site: Site, *arguments: Any) -> Hashable:
    issued = sa.select(sa.func.max(forecasts.c.id)).where(forecasts.c.site_id == site.id)
    with workspace.read() as connection:
        state = results.revision(connection, site), connection.scalar(issued)
    return workspace.root, state, repr(site), repr(arguments)
