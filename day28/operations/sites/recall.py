"""What a serving process remembers of each site, for as long as the database would give the same answer."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import pandas as pd
import sqlalchemy as sa
from cachetools import LRUCache, cached

from day28.domain.columns import DATE
from day28.storage import results
from day28.storage.schema import forecasts
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

Compute = TypeVar("Compute", bound=Callable[..., Any])

_SITES_HELD = 32
_MOST_TO_PATCH = 2000
_held: LRUCache[Hashable, tuple[tuple[int, int], pd.DataFrame]] = LRUCache(_SITES_HELD)
_reading = threading.Lock()
_memories: list[Any] = []


def current_samples(workspace: Workspace, site: Site) -> pd.DataFrame:
    """`results.samples`, always with the date and the target. Shared between requests: never change it."""
    with _reading, workspace.read() as connection:
        identity, revision = _identity(workspace, site), results.revision(connection, site)
        then, samples = _held.get(identity, (None, None))
        if samples is not None and then == revision:
            return samples
        only_added = then is not None and then[1] == revision[1] and then[0] < revision[0]
        changed = results.changed_since(connection, site, then[0]) if then and only_added else None
        if samples is None or changed is None or len(changed) > _MOST_TO_PATCH:
            samples = results.samples(connection, site)
        else:
            samples = _patched(connection, site, samples, changed)
        always = [DATE[site.kind], site.target.column]
        samples = samples.reindex(columns=samples.columns.union(always, sort=False))
        samples[always[0]] = pd.to_datetime(samples[always[0]])
        _held[identity] = revision, samples
        return samples


def remembered(size: int) -> Callable[[Compute], Compute]:
    """Keeps the last answers of a function of (workspace, site, ...) until the site's record changes."""

    def decorate(compute: Compute) -> Any:
        _memories.append(memory := cached(LRUCache(size), _key, condition=threading.Condition())(compute))
        return memory

    return decorate


def forget() -> None:
    """As a process that has just started."""
    with _reading:
        _held.clear()
    for memory in _memories:
        memory.cache_clear()


def _identity(workspace: Workspace, site: Site) -> Hashable:
    return workspace.root, site.id, site.created_at


def _key(workspace: Workspace, site: Site, *arguments: Any) -> Hashable:
    issued = sa.select(sa.func.max(forecasts.c.id)).where(forecasts.c.site_id == site.id)
    with workspace.read() as connection:
        state = results.revision(connection, site), connection.scalar(issued)
    return workspace.root, state, repr(site), repr(arguments)


def _patched(connection: sa.Connection, site: Site, samples: pd.DataFrame, keys: list[int]) -> pd.DataFrame:
    """Reads only the samples that have changed: a day's results are a thousandth of ten years'."""
    fresh = results.latest(results.history(connection, site, keys), site)
    kept = samples.drop(keys, errors="ignore").dropna(axis="columns", how="all")
    parts = [part for part in (kept, fresh) if len(part)]
    return pd.concat(parts).sort_index() if parts else fresh
