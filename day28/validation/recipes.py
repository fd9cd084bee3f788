"""A concrete's masses as a whole: totals, water from a ratio, and mixes with a mass that is not known."""

import numpy as np

from day28.domain.columns import WATER
from day28.domain.messages import Message
from day28.domain.mixes import role
from day28.domain.reading import Reading
from day28.domain.units import PER_HUNDREDWEIGHT
from day28.validation.drafts import Draft, Field
from day28.validation.headers import NAMED, Meaning, own_name
from day28.validation.vocabulary import meanings

_CEMENT, _CLINKER, _GYPSUM, _BINDER = (f"{name}_kg_m3" for name in ("cement", "clinker", "gypsum", "binder"))
_FEWEST_MIXES_FOR_A_SUM = 3
_RATIOS = (0.1, 1.5)


def complete_recipes(draft: Draft, reading: Reading) -> None:
    _find_totals(draft.fields, reading)
    if not draft.named(WATER):
        _water_from_ratio(draft)
    _doses_from_binder(draft)
    _withhold_incomplete(draft)


def _find_totals(fields: list[Field], reading: Reading) -> None:
    """A "Cement" that sums the masses beside it is the binder; clinker and gypsum are then the cement."""
    masses = [each for each in fields if each.is_mass]
    for at, each in enumerate(masses):
        if each.name != _CEMENT or each.rank >= NAMED:
            continue
        was_a_sum = each.earlier_column(reading) not in (None, _CEMENT)
        if was_a_sum or _is_sum(each, masses[at + 1 :]) or _is_sum(each, masses[:at][::-1]):
            taken = any(other.name == _BINDER for other in fields)
            each.become(own_name(each.header, "concrete") if taken else _BINDER, "concrete")
            each.notes.append(Message("headers.total"))
    names = {each.name for each in fields}
    if _CLINKER in names and _CEMENT not in names:
        for each in masses:
            if each.name in (_CLINKER, _GYPSUM) and each.rank < NAMED:
                each.become(_CEMENT, "concrete")
                each.notes.append(Message("headers.clinker_and_gypsum"))


def _is_sum(total: Field, beside: list[Field]) -> bool:
    given = ~np.isnan(total.values)
    parts = np.nan_to_num(np.array([each.values[given] for each in beside]))
    if len(beside) < 2 or not given.any():
        return False
    close = np.abs(parts.cumsum(axis=0) - total.values[given]) <= 1.5
    for size in np.flatnonzero(close.mean(axis=1) >= 0.95) + 1:
        varied = np.unique(parts[:size], axis=1).shape[1] >= _FEWEST_MIXES_FOR_A_SUM
        clinker = any(each.name == _CLINKER for each in beside[:size])
        if clinker or (varied and parts[:size].any(axis=1).sum() >= 2):
            return True
    return False


def _water_from_ratio(draft: Draft) -> None:
    """Water is w/c times the cement, or w/b times all the binders."""
    for each in draft.fields:
        words = meanings(each.header, "ratios") - {"filler", "%"}
        if each.meaning or words not in ({"cement"}, {"binder"}):
            continue
        binders = [other for other in draft.fields if other.is_mass and role(other.name) == "binder"]
        base = [other for other in binders if other.name == _CEMENT or words == {"binder"}]
        ratio = each.figures()
        if not base or not (ratio > 0).any():
            continue
        ratio = ratio / 100 if np.median(ratio[ratio > 0]) > 10 else ratio
        if not _RATIOS[0] <= np.median(ratio[ratio > 0]) <= _RATIOS[1]:
            continue
        water = Field(f"{each.header} × {''.join(words)}", each.letter, each.cells, each.rows, Meaning(WATER))
        water.become(WATER, "concrete")
        masses = ratio * np.nansum([other.values for other in base], axis=0)
        water.values, water.unknown = np.where(masses > 0, masses.round(6), np.nan), each.unknown
        each.use = each.use if each.measured else "record"
        draft.fields.append(water)
        return


def _doses_from_binder(draft: Draft) -> None:
    """An admixture in oz/cwt is so far a share of the binder."""
    masses = [each for each in draft.fields if each.is_mass]
    binders = [each.values for each in masses if role(each.name) == "binder"]
    for each in masses:
        if each.unit == PER_HUNDREDWEIGHT and not each.in_doubt:
            binder = np.nansum(binders or [np.zeros(len(each.values))], axis=0)
            each.values = np.where(binder > 0, each.values * binder, np.nan).round(3)


def _withhold_incomplete(draft: Draft) -> None:
    """Models take an absent mass for zero, but learn from no mix without water. So the water waits too."""
    masses = [each for each in draft.fields if each.is_mass]
    lacking = [np.full(len(each.cells), True) if each.in_doubt else each.unknown for each in masses]
    if (water := draft.named(WATER)) and (known := [rows for rows in lacking if rows is not None]):
        water.unknown = np.any(known, axis=0)
