"""Decides which rows of a table are samples that are already on record, by the rules in docs/record.md.

Another id on another day is another sample, always. A recipe and a file's name are no evidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from day28.domain.columns import DATE
from day28.storage.results import KEY
from day28.storage.saves import Save
from day28.validation.comparison import Comparison
from day28.validation.record import Record
from day28.validation.resaving import Resave, compare_saves

NEW, IN_DOUBT = -1, -2

_CANDIDATES_OFFERED = 3
_BEST_FIRST = ["rule", "changes", "lost", "disagreement", "extras"]


@dataclass(frozen=True)
class Matching:
    """`keys` has the stored sample of each row, or NEW, or IN_DOUBT with its `candidates`, the best first."""

    keys: np.ndarray
    candidates: dict[int, list[int]] = field(default_factory=dict)
    resave: Resave = field(default_factory=Resave)


def match(
    cells: pd.DataFrame, row_count: int, record: Record, saves: Sequence[Save], is_file: bool
) -> Matching:
    partner = np.full(row_count, NEW)
    if record.versions.empty or cells.empty:
        return Matching(partner)
    sides = Comparison(cells, row_count, record)
    keys = sides.keys.to_numpy()
    dates = cells.loc[cells["name"] == DATE[record.site.kind], "text"].dropna()
    newest_day = pd.to_datetime(dates.max()[:10], errors="coerce") if len(dates) else pd.NaT

    def resave() -> Resave:
        return compare_saves(keys[partner[partner >= 0]], cells, newest_day, record, saves)

    sides.pair_equals(partner, ignore_new_columns=is_file)
    equal = partner >= 0
    pairs = _evidence(sides, *sides.unpaired(partner), record, is_file)
    tied = _pair(partner, _ranked(pairs, _by_name_or_values(pairs)), sides)

    again = resave()
    if is_file and not again.repeats and 2 * equal.sum() < row_count:
        # Two tests of one recipe can have one strength. With nothing else to go by, that is chance.
        partner[equal & ~sides.named_rows()] = NEW
    gone = sides.keys.get_indexer(np.concatenate([again.vanished, again.aged_out]))
    if len(left := np.setdiff1d(np.flatnonzero(partner < 0), tied["row"])) and len(gone):
        edited = _evidence(sides, left, np.setdiff1d(gone, tied["stored"]), record, is_file)
        edited["aged_out"] = np.isin(keys[edited["stored"]], again.aged_out)
        edited["in_place"] = _in_place(edited, partner, gone)
        tied = pd.concat([tied, _pair(partner, _ranked(edited, _edited_in_a_save(edited)), sides)])
        tied = pd.concat([tied, _ranked(edited, _maybe_edited(edited))])
        again = resave()

    doubtful = _free(pd.concat([tied, _ranked(pairs, _maybe_the_same(pairs))]), partner)
    doubtful = doubtful.drop_duplicates(["row", "stored"]).groupby("row").head(_CANDIDATES_OFFERED)
    candidates = {int(row): keys[stored].tolist() for row, stored in doubtful.groupby("row")["stored"]}
    found = np.where(partner < 0, NEW, keys[partner])
    found[list(candidates)] = IN_DOUBT
    return Matching(found, candidates, again)


def _evidence(
    sides: Comparison, left: np.ndarray, right: np.ndarray, record: Record, is_file: bool
) -> pd.DataFrame:
    """Adds to what the comparison counts the terms that the rules use."""
    p = sides.evidence(left, right)
    p = p[~(p.other_id & p.other_day)]
    reused, latest_use = sides.ids_reused(p["stored"].to_numpy())
    typed = record.latest.groupby(KEY)["cell"].count().eq(0) if len(p) else pd.Series(dtype=bool)
    fits = ~(p.other_day | p.other_time | p.other_label | p.other_age)
    awaits = p.same_id & fits & (p.differ == 0)
    return p.assign(
        by_file=is_file,
        typed=typed.reindex(sides.keys[p["stored"]], fill_value=False).to_numpy(),
        # Nothing but its id or its values speaks against it.
        fits=fits,
        # The row only adds to the sample.
        completes=(p.differ == 0) & (p.lost == 0),
        contradicted=(p.differ > p.agree) & ((p.differ >= 3) | (p.recipe_changes > 0)),
        # An id that restarts names a sample only if its latest use is the one that awaits these values.
        id_is_clear=p.same_day
        | ~reused
        | (latest_use & awaits & (awaits.groupby(p["row"]).transform("sum") == 1)),
        # Concrete has one measurement, so that one agreeing is all that can.
        values_agree=np.where(p.has_recipe | p.same_age, p.agree >= 1, p.agree >= 3)
        & (p.agree >= 3 * p.differ),
    )


def _by_name_or_values(p: pd.DataFrame) -> list[pd.Series]:
    """The row is the sample, wherever it comes from."""
    same_recipe = p.recipe_changes == 0
    as_weighed = same_recipe | (p.weighed_in & p.completes)
    # A request with an id that is new names a new sample.
    unnamed = p.fits & ~p.same_id & ~p.other_id & (p.by_file | ~p.row_has_id)
    undated = unnamed & ~p.same_day
    return [
        p.same_id & p.same_day & p.fits & (as_weighed | (p.differ == 0) | ~p.by_file),
        p.same_id
        & p.id_is_clear
        & p.fits
        & ((as_weighed & ~p.contradicted) | (p.agree > p.differ) | ~p.by_file),
        # Its mill, product or time of day was corrected.
        p.same_id
        & p.id_is_clear
        & ~p.other_day
        & ~p.other_age
        & (p.values_agree | (~p.by_file & (p.differ == 0) & ~p.other_time)),
        unnamed & p.same_day & same_recipe & (p.differ == 0),
        unnamed & p.same_day & ~p.same_age & (p.same_time | p.values_agree),
        unnamed & p.same_day & as_weighed & p.completes & (p.same_mix_name | p.same_time),
        undated & (p.differ == 0) & (p.agree >= 3),
        # A planned trial gets its result.
        undated
        & p.completes
        & ~p.stored_has_day
        & ~p.stored_has_id
        & ((p.has_recipe & same_recipe) | (p.same_mix_name & as_weighed)),
    ]


def _edited_in_a_save(p: pd.DataFrame) -> list[pd.Series]:
    """The row is a sample that has vanished from a file that is otherwise saved again."""
    one_change = p.other_label.astype(int) + p.other_age + p.other_time + p.recipe_changes + p.differ <= 1
    as_weighed = p.fits & p.weighed_in & (p.differ == 0)
    mostly = (p.agree > p.differ) & (p.agree >= p.lost)
    placed = ~p.same_id & ~p.other_id & ~p.same_day & ~p.other_day
    return [
        p.same_id & ~p.other_day & (~p.other_age | p.completes) & (~p.contradicted | p.same_day | p.in_place),
        p.same_day
        & ~p.other_id
        & (mostly | as_weighed | (one_change & (p.has_recipe | p.same_age) & ~(p.other_age & (p.lost > 0)))),
        # Its id or its date was corrected.
        (p.same_id | p.same_day)
        & ~p.other_age
        & p.values_agree
        & (~p.aged_out | p.same_day | (p.agree >= 3)),
        p.same_id
        & ~p.aged_out
        & ~p.other_age
        & ~p.other_label
        & (p.recipe_changes == 0)
        & (mostly | p.completes),
        ~p.other_id & (p.agree >= 3) & p.values_agree,
        placed & mostly & (p.agree >= 2),
        placed & p.in_place & (mostly | as_weighed | (one_change & p.has_recipe)),
    ]


def _maybe_edited(p: pd.DataFrame) -> list[pd.Series]:
    """The vanished sample may have been edited, or deleted while the row was added."""
    alike = p.completes & ~p.other_label & ~p.other_age & (p.recipe_changes == 0)
    placed = ~p.same_id & ~p.other_id & ~p.same_day & ~p.other_day
    return [
        p.same_id & ~p.other_age & (~p.aged_out | ~p.other_day | p.values_agree),
        p.same_day & ~p.other_age & (~p.other_id | alike | (p.agree > p.differ)),
        ~p.other_id & ~p.aged_out & alike & ((p.agree > 0) | p.has_recipe | p.same_age),
        placed
        & (
            p.in_place
            | (p.agree > p.differ)
            | (p.fits & p.has_recipe & (p.recipe_changes == 0) & (p.lost == 0))
        ),
    ]


def _maybe_the_same(p: pd.DataFrame) -> list[pd.Series]:
    """Too alike to be stored twice without asking, and not alike enough to be joined."""
    unnamed = p.fits & ~p.same_id & ~p.other_id
    twins = (p.agree >= 3) & (p.differ == 0) & ~p.other_label & ~p.other_time
    return [
        p.same_id
        & p.fits
        & (p.same_day | p.completes | ~p.contradicted & (p.recipe_changes == 0) | ~p.by_file),
        twins & (p.same_id | (unnamed & p.same_day)),
        unnamed
        & p.same_day
        & (p.by_file | ~p.row_has_id)
        & (p.agree > 0)
        & (p.recipe_changes == 0)
        & ((p.agree >= np.maximum(2, p.differ)) | p.typed),
        unnamed
        & p.has_recipe
        & p.completes
        & (p.by_file | ~p.row_has_id)
        & (p.same_day | ~p.stored_has_day | ~p.row_has_day)
        & (p.weighed_in | p.same_mix_name),
    ]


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


def _ranked(pairs: pd.DataFrame, rules: list[pd.Series]) -> pd.DataFrame:
    """The pairs for which a rule holds, the best first."""
    rule = np.select(rules, list(range(len(rules))), -1)
    changes = pairs["differ"] + pairs["recipe_changes"] + pairs["other_label"] + pairs["other_age"]
    ranked = pairs.assign(rule=rule, changes=changes, disagreement=-pairs["agree"])[rule >= 0]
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
