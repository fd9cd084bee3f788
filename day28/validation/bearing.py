"""Values must bear a header out: a flag is no mass, a size no strength, and a class no result.

What the user or day28 named stands.
"""

import re

import numpy as np

from day28.domain.columns import SPECIFIED, STRENGTH
from day28.domain.messages import Message
from day28.domain.mixes import role
from day28.domain.reading import Reading
from day28.validation import dates, headers
from day28.validation.drafts import UNMAPPED, Draft, Field
from day28.validation.headers import NAMED, WEAK, Meaning

_SPECIFIED = re.compile(r"(?<![a-z])(f\s*['’′`´_ ]\s*c|fc\s*['’′]|f[ _]?ck)(?![a-z])", re.IGNORECASE)
_MAY_BE_SPECIFIED = re.compile(r"(?<![a-z])fcu?(?![a-z])", re.IGNORECASE)
_CLASSES_MPA = (8, 12, 16, 17, 21, 24, 28, 32, 37, 67)  # beside the multiples of five
# Fewer rows than this do not overturn how the site has read a header so far.
_FEWEST_TO_OVERRULE = 20
_LIGHTEST_MIX_KG_M3 = 30


def find_specified_strengths(draft: Draft, reading: Reading) -> None:
    strengths = draft.strengths
    for each in strengths:
        on_record = each.earlier_column(reading) == each.name and len(strengths) == 1
        if each.rank >= NAMED or (on_record and len(each.cells) < _FEWEST_TO_OVERRULE):
            continue
        if each.earlier_column(reading) == SPECIFIED or _is_specified(each, strengths):
            each.become(SPECIFIED, draft.kind)
            each.notes.append(Message("headers.specified_strength"))


def find_day_90(draft: Draft) -> None:
    """D90 is a particle size, unless it continues a series such as D7 and D28 and no D50 stands by."""
    if any(re.match(r"d ?[15]0\b", each.header, re.IGNORECASE) for each in draft.fields):
        return
    if not any(re.fullmatch(r"d ?\d+", each.header, re.IGNORECASE) for each in draft.strengths):
        return
    for each in draft.fields:
        if not each.meaning and re.fullmatch(r"d ?90", each.header, re.IGNORECASE):
            each.meaning = headers.recognise("90 days", draft.kind)
            each.become(each.meaning.column if each.meaning else "", draft.kind)


def find_sampling_date(draft: Draft, reading: Reading) -> None:
    """The date of a cement's test may stand for it. So does a table's only column of dates, by any name."""
    name = draft.date_column
    for each in draft.test_dates:
        each.meaning = Meaning(name, each.unit, WEAK)
        each.become(name, draft.kind)
    if draft.named(name):
        return
    unknown = (each for each in draft.fields if not each.meaning and each.use == UNMAPPED)
    found = [each for each in unknown if dates.are_dates(each.sample())]
    if len(found) == 1 and found[0].earlier_column(reading) in (None, name):
        found[0].meaning = Meaning(name, rank=WEAK)
        found[0].become(name, draft.kind)
        found[0].notes.append(Message("headers.only_dates"))


def set_aside_shares(draft: Draft, reading: Reading) -> None:
    """Of the masses that name no unit, those that hold flags, shares or parts such as 1:2:4."""
    masses = [each for each in draft.fields if each.is_mass]
    unitless = [each for each in masses if each.rank < NAMED and not each.unit]
    if not unitless:
        return
    figures = np.nan_to_num([each.figures() for each in unitless])
    totals = figures.sum(axis=0)
    in_parts = len(unitless) == len(masses) > 1 and 0 < totals.max(initial=0) < _LIGHTEST_MIX_KG_M3
    binders = np.array([role(each.name) == "binder" for each in unitless])
    blend = figures[binders].sum(axis=0)
    in_percent = binders.sum() > 1 and blend.any() and np.allclose(blend[blend > 0], 100, atol=0.11)
    for each, values, is_binder in zip(unitless, figures, binders, strict=True):
        earlier = each.earlier_column(reading)
        if role(each.name) == "admixture" or (earlier == each.name and len(values) < _FEWEST_TO_OVERRULE):
            continue
        if not values.any() and not headers.is_free(earlier or "", draft.kind):
            continue
        if np.isin(values, (0, 1)).all():
            each.set_aside(Message("headers.flags"))
        elif in_parts or (in_percent and is_binder) or (values.max() <= 1 and role(each.name) != "fibre"):
            each.set_aside(Message("headers.shares"))


def _is_specified(each: Field, strengths: list[Field]) -> bool:
    """f'c and fck name a specified strength, though some labs write them above their results."""
    primed = bool(_SPECIFIED.search(each.header))
    if not primed and not _MAY_BE_SPECIFIED.search(each.header):
        return False
    values = each.figures()
    values = values[values > 0]
    others = [other for other in strengths if not _SPECIFIED.search(other.header) and other is not each]
    steps = np.where(values > 1000, 50, np.where(values > 130, 10, 5))
    round_figures = ((values % steps == 0) | np.isin(values, _CLASSES_MPA)).all() and values.size > 0
    repeating = values.size >= 10 and 5 * len(np.unique(values)) <= values.size and len(np.unique(values)) < 9
    if not primed:
        return bool(round_figures and any(not _MAY_BE_SPECIFIED.search(other.header) for other in others))
    return bool(round_figures or repeating or (others and each.name == STRENGTH))
