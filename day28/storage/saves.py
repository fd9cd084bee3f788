"""Which samples each file held, so that the next save of it can be compared with it."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from day28.storage.loads import live, not_done
from day28.storage.schema import loads, saves
from day28.storage.sites import Site


@dataclass(frozen=True)
class Save:
    load_id: int
    keys: np.ndarray


def uncovered(connection: sa.Connection, site: Site) -> list[Save]:
    """Oldest first, without those whose samples a later save held too: one for a workbook that grows."""
    query = sa.select(*saves.c["load_id", "sample_keys"]).join(loads, saves.c.load_id == loads.c.id)
    rows = connection.execute(query.where(live(site), not_done(saves.c.covered_in)).order_by(saves.c.id))
    return [Save(load_id, _keys(runs)) for load_id, runs in rows]


def partial_loads(connection: sa.Connection, site: Site) -> list[int]:
    query = sa.select(saves.c.load_id).join(loads, saves.c.load_id == loads.c.id)
    return list(connection.scalars(query.where(live(site), saves.c.partial)))


def add(
    connection: sa.Connection, load_id: int, keys: np.ndarray, partial: bool, covered: Collection[int]
) -> None:
    connection.execute(saves.update().where(saves.c.load_id.in_(covered)).values(covered_in=load_id))
    connection.execute(saves.insert().values(load_id=load_id, sample_keys=_runs(keys), partial=partial))


def _runs(keys: np.ndarray) -> list[list[int]]:
    keys = np.unique(keys)
    starts = np.flatnonzero(np.diff(keys, prepend=-1) > 1)
    return np.column_stack([keys[starts], keys[np.roll(starts, -1) - 1]]).tolist()


def _keys(runs: list[list[int]]) -> np.ndarray:
    first, last = np.array(runs, dtype="int64").reshape(-1, 2).T
    lengths = last - first + 1
    return np.repeat(first - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
