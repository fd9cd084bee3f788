"""Two columns whose values fit each other's header."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from day28.domain.columns import WATER
from day28.domain.messages import Message
from day28.domain.mixes import role
from day28.domain.reading import Reading
from day28.validation.drafts import Answer, Draft, Field, target
from day28.validation.headers import strength_age

_FEWEST_ROWS = 2
# A few strengths that fall with age may be a real failure, which must not wait for an answer.
_FEWEST_FALLING, _STEEP_FALL = 5, 1.15
_MOST_WATER_KG_M3 = 280
_FARTHEST = 15


def check_swaps(draft: Draft, reading: Reading) -> None:
    """Where the site has always read the headers the other way round, it goes on doing so."""
    swapped: dict[str, str] = {}
    causes = []
    for low, high, cause, fewest, margin in _ordered_pairs(draft):
        if (low.has_mapped_unit and high.has_mapped_unit) or _differ_in_unit(low, high):
            continue
        above, below = (low.values > margin * high.values).sum(), (low.values <= margin * high.values).sum()
        if above >= fewest and above > 9 * below and not {low.name, high.name} & set(swapped):
            swapped |= {low.name: high.name, high.name: low.name}
            causes.append(cause)
    fields = [each for each in draft.fields if each.column and each.name in swapped]
    if all(each.earlier_column(reading) == swapped[each.name] for each in fields):
        for each in fields:
            each.become(swapped[each.name], draft.kind)
            each.notes.append(Message("headers.swapped"))
        return
    units = {each: each.unit or each.earlier_unit(reading) for each in fields}
    as_written = {
        each.header: target(each, units[each] or each.column.unit) for each in fields if each.column
    }
    answers = [
        Answer(
            "swapped", Message("doubts.headers_swapped"), {each.header: swapped[each.name] for each in fields}
        ),
        Answer("as-written", Message("doubts.headers_right"), as_written),
    ]
    draft.ask("swapped", Message("doubts.swapped", sign=causes[0]), fields, answers)


def _ordered_pairs(draft: Draft) -> Iterator[tuple[Field, Field, Message, int, float]]:
    """A column, one that should exceed it, and in how many rows and by what factor the reverse counts."""
    named = {each.name: each for each in draft.fields if each.column and each.measured and not each.in_doubt}
    for name, each in named.items():
        if name.startswith("flexural_") and (other := named.get(name.replace("flexural_", "compressive_"))):
            yield each, other, Message("doubts.flexural_above"), _FEWEST_ROWS, 1
    if (initial := named.get("initial_set_min")) and (final := named.get("final_set_min")):
        yield initial, final, Message("doubts.initial_set_later"), _FEWEST_ROWS + 1, 1
    binders = [each for name, each in named.items() if each.is_mass and role(name) == "binder"]
    water = named.get(WATER)
    if water and len(binders) == 1 and 2 * (water.values > _MOST_WATER_KG_M3).sum() > len(water.values):
        yield water, binders[0], Message("doubts.more_water"), _FEWEST_ROWS + 1, 1
    ages = {each: age for each in named.values() if (age := _age(each))}
    pairs = combinations(sorted(ages, key=ages.__getitem__), 2)
    for early, late in sorted(pairs, key=lambda pair: ages[pair[0]] - ages[pair[1]]):
        if early.unit == late.unit:
            yield early, late, Message("doubts.strength_falls"), _FEWEST_FALLING, _STEEP_FALL


def _differ_in_unit(low: Field, high: Field) -> bool:
    """Psi beside an unstated MPa, or minutes beside hours, cannot be compared as written."""
    both = (low.values > 0) & (high.values > 0)
    far_apart = both.any() and np.median(low.values[both] / high.values[both]) > _FARTHEST
    return len({low.unit, high.unit} - {None}) > 1 or bool(far_apart)


def _age(each: Field) -> float | None:
    return (
        each.column.age_days
        if each.column and each.name.startswith("compressive_")
        else strength_age(each.name)
    )
