"""A model learns nothing from a spot, and only the analysis of clinker."""

from collections.abc import Collection

import pandas as pd
import sqlalchemy as sa

from day28.domain.clinker import READ_OF_CLINKER
from day28.domain.columns import SAMPLE_KIND, age_when_known, describe
from day28.domain.sample_kinds import CLINKER, SPOT, sample_kinds
from day28.storage.evidence import LoadsSeen
from day28.storage.frames import fetch_frame, listed
from day28.storage.registry import ModelVersion
from day28.storage.results import KEY, latest, spots
from day28.storage.schema import loads, results
from day28.storage.sites import Site


def all_set_apart(
    connection: sa.Connection,
    site: Site,
    version: ModelVersion,
    seen: LoadsSeen,
    cells: Collection[tuple[int, str]],
) -> bool:
    """Whether the version's training left out all these cells, by the kinds that their samples had then.

    Today's kinds would not do: a composite that loses its strengths may look like a spot.
    """
    # Version 0.1 knew no kinds of sample.
    if not describe(SAMPLE_KIND, site.kind) or version.evidence.learned_from is None:
        return False

    def samples_then(*wanted: sa.ColumnElement[bool]) -> pd.DataFrame:
        query = sa.select(*results.c[KEY, "name", "number", "text"]).join(loads).order_by(results.c.id)
        query = query.where(loads.c.site_id == site.id, loads.c.id <= seen.newest, *wanted)
        query = query.where(loads.c.id.not_in(seen.undone), results.c.status != "quarantined")
        query = query.where(results.c.known_at <= version.trained_at)
        return latest(fetch_frame(connection, query, {KEY: "int64", "number": float}), site)

    def left_out(kinds: pd.Series) -> set[tuple[int, str]]:
        of = kinds.to_dict()
        return {
            (key, name)
            for key, name in cells
            if of.get(key) == SPOT or (of.get(key) == CLINKER and name not in READ_OF_CLINKER)
        }

    own = samples_then(results.c.sample_key.in_(listed({key for key, _ in cells})))
    rest = {key for key, _ in set(cells) - left_out(sample_kinds(own.reindex(columns=[SAMPLE_KIND])))}
    if not rest:
        return True
    # Only a row with neither a kind nor a strength can be a spot by rule, and that takes the whole record.
    telling = [name for name in own if name == SAMPLE_KIND or age_when_known(name)]
    if own.loc[own.index.isin(rest), telling].notna().any(axis=None) or spots(connection, site).empty:
        return False
    return left_out(sample_kinds(samples_then())) == set(cells)
