"""Decides which rows of a table are samples that are already on record.

Another id on another day is another sample, always. A recipe and a file's name are no evidence.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from day28.storage.results import KEY
from day28.validation import identity_rules as rules
from day28.validation import typed_sets
from day28.validation.comparison import Comparison
from day28.validation.past import Past
from day28.validation.record import Record
from day28.validation.record_kinds import KINDS
from day28.validation.resaving import Resave, compare_saves

NEW, IN_DOUBT = -1, -2

_CANDIDATES_OFFERED = 3
_BEST_FIRST = ["rule", "differences", "recipe_changes", "lost", "disagreement", "extras"]


@dataclass(frozen=True)
class Matching:
    """`keys` has the stored sample of each row, or NEW, or IN_DOUBT with its `candidates`, the best first."""

    keys: np.ndarray
    candidates: dict[int, list[int]] = field(default_factory=dict)
    resave: Resave = field(default_factory=Resave)


def match(cells: pd.DataFrame, row_count: int, past: Past, is_file: bool) -> Matching:
    record, partner = past.record, np.full(row_count, NEW)
    if record.versions.empty or cells.empty:
        return Matching(partner)
    sides = Comparison(cells, row_count, record)
    keys = sides.keys.to_numpy()
    dates = cells.loc[cells["name"] == record.site.date_column, "text"].dropna()
    newest_day = pd.to_datetime(dates.max()[:10], errors="coerce") if len(dates) else pd.NaT

    def resave() -> Resave:
        return compare_saves(keys[partner[partner >= 0]], cells, newest_day, past)

    sides.pair_equals(partner, past.reread if is_file else None)
    equal = partner >= 0
    pairs = _evidence(sides, *sides.unpaired(partner), record, is_file)
    tied = _pair(partner, _ranked(pairs, rules.same_anywhere(pairs)), sides)
    if is_file and len(first := typed_sets.with_one_row(keys[partner[partner >= 0]], record)):
        # A set's mean may equal any of its specimens, and the file's own row is the first.
        rows = np.flatnonzero((partner >= 0) & np.isin(keys[partner], first.index))
        partner[rows] = sides.keys.get_indexer(first[keys[partner[rows]]])

    again = resave()
    if is_file and not again.repeats and 2 * equal.sum() < row_count:
        # Two tests of one recipe can have one strength. With nothing else to go by, that is chance.
        partner[equal & ~sides.named_rows()] = NEW
    gone = sides.keys.get_indexer(np.concatenate([again.vanished, again.aged_out]))
    if len(left := np.setdiff1d(np.flatnonzero(partner < 0), tied["row"])) and len(gone):
        edited = _evidence(sides, left, np.setdiff1d(gone, tied["stored"]), record, is_file)
        edited["aged_out"] = np.isin(keys[edited["stored"]], again.aged_out)
        edited["in_place"] = _in_place(edited, partner, gone)
        tied = pd.concat([tied, _pair(partner, _ranked(edited, rules.same_in_a_resave(edited)), sides)])
        tied = pd.concat([tied, _ranked(edited, rules.maybe_in_a_resave(edited))])
        again = resave()

    doubtful = _free(pd.concat([tied, _ranked(pairs, rules.maybe_anywhere(pairs))]), partner)
    left, taken = np.flatnonzero(partner < 0), partner[partner >= 0]
    if (
        is_file
        and KINDS[record.site.kind].fewest_results > 1
        and len(taken := sides.on_the_days_of(left, taken))
    ):
        copies = _evidence(sides, left, taken, record, is_file)
        doubtful = pd.concat([doubtful, _ranked(copies, rules.maybe_a_copy(copies))])
    doubtful = doubtful.drop_duplicates(["row", "stored"])
    # Rows that are alike each get another of the samples as their first candidate.
    turns = doubtful.groupby("row").cumcount() != doubtful.groupby("stored").cumcount()
    doubtful = (
        doubtful.iloc[np.argsort(turns.to_numpy(), kind="stable")].groupby("row").head(_CANDIDATES_OFFERED)
    )
    candidates = {int(row): keys[stored].tolist() for row, stored in doubtful.groupby("row")["stored"]}
    found = np.where(partner < 0, NEW, keys[partner])
    found[list(candidates)] = IN_DOUBT
    return Matching(found, candidates, again)


def _evidence(
    sides: Comparison, left: np.ndarray, right: np.ndarray, record: Record, is_file: bool
) -> pd.DataFrame:
    pairs = sides.evidence(left, right)
    pairs = pairs[~(pairs["other_id"] & pairs["other_day"])]
    reused, latest_use = sides.ids_reused(pairs["stored"].to_numpy())
    keys = sides.keys[pairs["stored"]]
    cells = record.latest[record.latest[KEY].isin(keys)]
    typed = ~keys.isin(cells.loc[cells["cell"].notna(), KEY])
    pairs = pairs.assign(by_file=is_file, typed=typed, id_reused=reused, latest_use=latest_use)
    return rules.with_terms(pairs, KINDS[record.site.kind].fewest_results)


def _in_place(pairs: pd.DataFrame, partner: np.ndarray, gone: np.ndarray) -> np.ndarray:
    """Whether the row stands where the sample stood: between those stored before and after it."""
    order = np.union1d(partner[partner >= 0], gone)
    rank = np.concatenate(
        [[-1], np.where(partner >= 0, np.searchsorted(order, partner), np.nan), [len(order)]]
    )
    above = pd.Series(rank).ffill().to_numpy()[pairs["row"] + 1]
    below = pd.Series(rank).bfill().to_numpy()[pairs["row"] + 1]
    own = np.searchsorted(order, pairs["stored"])
    return (above < own) & (own < below) & (below - above - 1 <= len(gone))


def _ranked(pairs: pd.DataFrame, holds: list[pd.Series]) -> pd.DataFrame:
    """The pairs for which a rule holds, the best first."""
    rule = np.select(holds, list(range(len(holds))), -1)
    ranked = pairs.assign(rule=rule, disagreement=-pairs["agree"])[rule >= 0]
    return ranked[["row", "stored", *_BEST_FIRST]].sort_values([*_BEST_FIRST, "row", "stored"])


def _free(pairs: pd.DataFrame, partner: np.ndarray) -> pd.DataFrame:
    return pairs[(partner[pairs["row"]] < 0) & ~pairs["stored"].isin(partner)]


def _pair(partner: np.ndarray, ranked: pd.DataFrame, sides: Comparison) -> pd.DataFrame:
    """Take the best pairs first. Returns those that tie where the choice matters, left undecided."""
    contested = ranked["row"].duplicated(keep=False) | ranked["stored"].duplicated(keep=False)
    partner[ranked["row"][~contested]] = ranked["stored"][~contested]
    tied = ranked[:0]
    for _, equals in ranked[contested].groupby(_BEST_FIRST, sort=True):
        equals = _free(equals, partner)
        equals = equals[~equals["row"].isin(tied["row"]) & ~equals["stored"].isin(tied["stored"])]
        if equals.empty:
            continue
        ambiguous = sides.ambiguous(equals)
        tied, taken = pd.concat([tied, equals[ambiguous]]), set()
        for row, stored in equals.loc[~ambiguous, ["row", "stored"]].to_numpy().tolist():
            if partner[row] < 0 and stored not in taken:
                partner[row] = stored
                taken.add(stored)
    return tied
