"""Whether a file is an earlier one saved again, and which samples have gone from it.

The rows tell. A file's name is no evidence of identity, since labs export each month under one name.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from day28.domain.columns import CEMENT_TYPE
from day28.storage.questions import WHOLE_SAMPLE
from day28.storage.results import KEY
from day28.validation.extracts import Extract
from day28.validation.past import Past
from day28.validation.record import Record

_FILTERS = (CEMENT_TYPE, "mill", "product")
_FEW_AT_THE_END = 3
# With more gaps than this, a file is a selection, such as the samples that changed this week.
_MOST_GAPS = 0.25
_STRAY_DATE = pd.Timedelta(days=31)


def _no_keys() -> np.ndarray:
    return np.empty(0, dtype="int64")


@dataclass(frozen=True)
class Resave:
    """`repeats` are the loads whose saves this file repeats; `whole` says that it is no extract of them.

    Of the samples that it lacks, `vanished` ones may be among its rows in another form, `aged_out` ones are
    older than all its rows, and `missing` ones were deleted from among them. It `covers` those on which it
    has the later word, whether it holds them or not.
    """

    repeats: list[int] = field(default_factory=list)
    whole: bool = False
    vanished: np.ndarray = field(default_factory=_no_keys)
    aged_out: np.ndarray = field(default_factory=_no_keys)
    missing: np.ndarray = field(default_factory=_no_keys)
    covers: np.ndarray = field(default_factory=_no_keys)
    is_extract: bool = False

    @property
    def supersedes(self) -> bool:
        """Whether it takes the place of the earlier saves, and is no window of them."""
        if self.is_extract or not self.whole or len(self.aged_out):
            return False
        return bool(np.isin(self.vanished, self.covers).all())


def compare_saves(found: np.ndarray, cells: pd.DataFrame, newest_day: pd.Timestamp, past: Past) -> Resave:
    """`found` are the keys of the samples that the file's `cells` are known to hold."""
    record, saves = past.record, past.saves
    if past.extract:
        return _as_extract(found, past.extract, past)
    if not len(found) or not saves:
        return Resave()
    days, row_count = record.days, cells["position"].nunique()
    held = days.index.isin(found)
    standing = ~days.index.isin(record.withdrawn_samples)
    first, last = np.flatnonzero(held)[[0, -1]]
    order = np.arange(len(days))
    spanned = (order >= first) & (order <= last)

    related, earlier, repeats, members_of = np.zeros_like(held), np.zeros_like(held), [], []
    for save in saves:
        members = days.index.get_indexer(save.keys)
        members = members[members >= 0]
        members = members[standing[members] | held[members]]
        if shared := held[members].sum():
            related[members] = True
            if 2 * shared >= len(members) or 2 * shared >= max(row_count, spanned[members].sum()):
                repeats.append(save.load_id)
                members_of.append(members)
                earlier[members] = True
    if not repeats:
        return Resave()

    filtered = days.index.isin(_filtered_out(days.index[related & ~held & spanned], cells, record))
    absent = earlier & ~held & ~filtered
    in_the_last = np.zeros_like(held)
    in_the_last[members_of[-1]] = True
    aged_out = in_the_last & absent & (order < first)
    # One date far before all the others is a typing error, not the old end of a rolling export.
    stray = aged_out & (days < days.iloc[first] - _STRAY_DATE).to_numpy() & (aged_out.sum() == 1)

    unfiltered = np.zeros_like(held)
    for members in members_of:
        unfiltered[members] |= not filtered[members].any()
    inside = spanned | ((order > last) & (days < newest_day).to_numpy())
    at_the_end = in_the_last & absent & (order > last) & ~inside
    # Under another name, a file that lacks both ends is a window of days.
    is_window = aged_out.any() and repeats[-1] not in past.namesakes
    if not is_window and at_the_end.sum() <= _FEW_AT_THE_END:
        inside |= at_the_end
    missed_before = days.index.isin(past.held.loc[past.held["name"] == WHOLE_SAMPLE, KEY])
    gaps = (related & inside & ~held & ~filtered & ~missed_before).sum()
    selection = gaps > max(1, _MOST_GAPS * (gaps + held.sum()))
    keys = days.index.to_numpy()
    return Resave(
        repeats,
        bool(unfiltered.any()),
        keys[(absent & (order >= first)) | stray],
        keys[aged_out & ~stray],
        keys[absent & inside & unfiltered & (not selection and held.sum() > 1)],
        keys[unfiltered & inside],
    )


def _as_extract(found: np.ndarray, extract: Extract, past: Past) -> Resave:
    """Nothing has to be inferred: it is the last word on the samples that it stands for, and on no others."""
    record, stood_for = past.record, np.array(past.stood_for, dtype="int64")
    if not len(stood_for) or not past.namesakes:
        return Resave(is_extract=True)
    absent = np.setdiff1d(stood_for, [*found, *record.withdrawn_samples])
    aged_out = (record.days.reindex(absent) < extract.first_day).to_numpy()
    pulled = record.versions.loc[record.versions["load_id"].isin(past.namesakes), KEY]
    missing = absent[~aged_out & np.isin(absent, pulled) & extract.current]
    covers = stood_for if extract.current else _no_keys()
    repeats = [max(past.namesakes)]
    return Resave(repeats, extract.current, absent[~aged_out], absent[aged_out], missing, covers, True)


def _filtered_out(absent: pd.Index, cells: pd.DataFrame, record: Record) -> np.ndarray:
    """The absent samples of a mill or product that the file has none of. A single one was deleted."""
    stored = record.latest[record.latest[KEY].isin(absent)] if len(absent) else record.latest[:0]
    keys = [_no_keys()]
    for name in _FILTERS:
        given, labels = cells.loc[cells["name"] == name, "print"], stored[stored["name"] == name]
        if len(given):
            others = labels[~labels["print"].isin(given)]
        else:  # An extract for one mill need not name it.
            theirs = record.latest[record.latest["name"] == name]
            others = labels[~labels["print"].isin(theirs.loc[~theirs[KEY].isin(absent), "print"])]
        if len(others) > 1:
            keys.append(others[KEY].to_numpy())
    return np.concatenate(keys)
