"""What a table adds to the record: the cells that are new or corrected, each checked and dated."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, CONCRETE_TARGET, DATE, age_when_known, describe, label
from day28.storage.results import KEY, widen
from day28.storage.sites import Site, site_time
from day28.validation import identity
from day28.validation.checks import check
from day28.validation.table import stacked

SAMPLES_FOR_HABIT = 300
"""How many of the newest samples show what is usual at a site."""
CELL = [KEY, "name"]
_PLACE = [*CELL, "sheet", "row", "cell"]


@dataclass(frozen=True)
class Record:
    """The stored versions of some of a site's samples, oldest first, quarantined ones included."""

    versions: pd.DataFrame

    @cached_property
    def latest(self) -> pd.DataFrame:
        return _last(self.versions)

    @cached_property
    def overruled(self) -> pd.DataFrame:
        """What a file last said in the cells that someone has since typed over."""
        versions = self.versions
        versions = versions[versions[KEY].isin(versions.loc[versions["cell"].isna(), KEY])]
        last = versions.drop_duplicates(CELL, keep="last")
        typed = last.loc[last["cell"].isna(), CELL]
        return _last(versions[versions["cell"].notna()].merge(typed, on=CELL))

    def match(
        self, cells: pd.DataFrame, workbooks: pd.Series, file_name: str | None, site: Site
    ) -> identity.Matching:
        keys = pd.Index(self.latest[KEY].unique()).sort_values()
        views = [self.latest]
        if len(self.overruled):
            views.append(_last(stacked([self.latest, self.overruled])))
        rows = identity.grid(cells, "position", pd.RangeIndex(cells["position"].max() + 1), site.kind)
        grids = [identity.grid(view, KEY, keys, site.kind) for view in views]
        return identity.match(rows, grids, workbooks, file_name, site.kind, site.own_inputs)


def _last(versions: pd.DataFrame) -> pd.DataFrame:
    last = versions.drop_duplicates(CELL, keep="last")
    last = _only(last, last["status"] != "withdrawn")
    return last.assign(print=identity.fingerprints(last))


def differences(cells: pd.DataFrame, record: Record) -> tuple[pd.DataFrame, int]:
    """The cells that say something new, and the count of those that were typed over and still say the old."""
    changed = _only(cells, ~_among(cells, record.latest, [*CELL, "print"]))
    stale = _among(changed, record.overruled, [*CELL, "print"]) & changed["cell"].notna()
    return _only(changed, ~stale), int(stale.sum())


def _among(cells: pd.DataFrame, others: pd.DataFrame, by: list[str]) -> np.ndarray:
    if cells.empty or others.empty:
        return np.zeros(len(cells), dtype=bool)
    ours, theirs = (pd.util.hash_pandas_object(side[by], index=False) for side in (cells, others))
    return ours.isin(theirs).to_numpy()


def new_versions(
    changed: pd.DataFrame, leaving: pd.DataFrame, record: Record, site: Site, now: datetime
) -> pd.DataFrame:
    """The rows to add to the results; `corrects` marks those that replace another value.

    Whole samples are checked again, because correcting one cell can clear or condemn its neighbour.
    A value that a quarantined one replaces is withdrawn, as are the stored cells that are `leaving`.
    """
    keys = pd.Index(np.union1d(changed[KEY], leaving[KEY]))
    newest = np.unique(record.latest[KEY])[-SAMPLES_FOR_HABIT:]
    standing = record.latest[record.latest[KEY].isin(keys.union(newest))]
    in_use = standing[standing["status"] != "quarantined"]
    corrects = _among(changed, standing, CELL)
    standing = standing[~_among(standing, changed, CELL) & ~_among(standing, leaving, CELL)]
    faults = _faults([standing, changed], keys, site, now)

    # A first load may hold millions of cells, so one frame is changed in place rather than copied.
    standing = standing[standing[KEY].isin(keys)]
    added = stacked([standing, changed])
    added["fresh"] = np.arange(len(added)) >= len(standing)
    added["corrects"] = np.concatenate([np.zeros(len(standing), dtype=bool), corrects])
    flipped = _judge(added, faults, site)
    added = _only(added, added["fresh"] | flipped)
    condemned = added[added["status"] == "quarantined"]
    withdrawn = stacked([condemned.loc[_among(condemned, in_use, CELL), _PLACE], leaving[_PLACE]])
    if len(withdrawn):
        added = stacked([withdrawn.assign(status="withdrawn", corrects=False, fresh=False), added])
    names = [*_PLACE, "number", "text", "written", "status", "reason", "corrects", "fresh"]
    return pd.DataFrame(
        {name: added[name].to_numpy() if name in added else np.nan for name in names}, copy=False
    )


def _only(cells: pd.DataFrame, wanted: pd.Series | np.ndarray) -> pd.DataFrame:
    return cells if wanted.all() else cells[wanted]


def _faults(parts: list[pd.DataFrame], keys: pd.Index, site: Site, now: datetime) -> pd.DataFrame:
    """What the checks find in the samples `keys`, among these cells."""
    cells = stacked([part.reindex(columns=[*CELL, "number", "text"], copy=False) for part in parts])
    wanted = [name for name in cells["name"].unique() if describe(name, site.kind) or site.is_input(name)]
    samples = widen(_only(cells, cells["name"].isin(wanted)), site, [KEY])
    del cells
    local = site_time(site, now)
    checked = check(samples, keys.intersection(samples.index), pd.DataFrame(), site, local)
    return checked.faults.rename(columns={"key": KEY})


def _judge(cells: pd.DataFrame, faults: pd.DataFrame, site: Site) -> pd.Series:
    """Give each cell a status and reason. Returns which have entered or left quarantine, or lost a flag."""
    was = cells.get("status", pd.Series(None, cells.index, object))
    found = cells[CELL].merge(faults, on=CELL, how="left")
    cells["status"] = found["status"].where(found["status"].notna(), "accepted")
    cells["reason"] = found["reason"]
    unreadable = cells["number"].isna() & cells["text"].isna()
    cells.loc[unreadable, "status"] = "quarantined"
    cells.loc[unreadable, "reason"] = [
        f"{written!r} cannot be read as {label(name, site.kind)}"
        for name, written in zip(cells["name"][unreadable], cells["written"][unreadable], strict=True)
    ]
    cells.loc[was == "confirmed", ["status", "reason"]] = "confirmed", None
    cleared = (was == "flagged") & (cells["status"] == "accepted")
    return cleared | ((cells["status"] == "quarantined") != (was == "quarantined"))


def known_at(
    versions: pd.DataFrame, new_keys: Collection[int], site: Site, first_load: datetime, now: datetime
) -> pd.Series:
    """Back-loaded history is known when it fell due. All else is known on arrival."""
    usable = versions[KEY].isin(new_keys) & (versions["status"] != "quarantined")
    dates, ages = (
        versions[usable & (versions["name"] == name)].set_index(KEY) for name in (DATE[site.kind], AGE)
    )
    sampled = pd.to_datetime(dates["text"], format="ISO8601").dt.tz_localize(
        site.settings.timezone, ambiguous=np.zeros(len(dates), dtype=bool), nonexistent="shift_forward"
    )
    if site.kind == "cement":
        days = versions["name"].map({name: age_when_known(name) for name in versions["name"].unique()})
    else:
        days = versions[KEY].map(ages["number"]).where(versions["name"] == CONCRETE_TARGET, 0)
    start = sampled.dt.tz_convert("UTC").reindex(versions[KEY]).set_axis(versions.index)
    due = start + pd.to_timedelta((days.astype(float) * 86400).round(), unit="s")
    return due.where(due <= min(first_load, now), pd.Timestamp(now).tz_convert("UTC"))
