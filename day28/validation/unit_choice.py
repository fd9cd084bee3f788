"""The unit of each column. A stated unit is used or questioned, and never overruled."""

from collections import defaultdict
from typing import Any

import numpy as np

from day28.domain.columns import CONSTITUENTS, SPECIFIED, WATER, Column
from day28.domain.messages import ColumnName, Message
from day28.domain.reading import Reading
from day28.domain.units import NEVER_ASSUMED, is_general, scale, units_of
from day28.validation.doubts import UnsettledError, choose_mapping
from day28.validation.drafts import Answer, Draft, Field, headers_of, target, typed
from day28.validation.headers import KEEP, NAMED

Plain = dict[Field, np.ndarray]
"""For each column of the catalogue, its numbers that do not name a unit of their own."""

# Fewer odd values than this are typing errors, and say nothing of the column.
_FEWEST_FOR_A_UNIT = 3
_FEWEST_TO_DENY_A_HEADER = 5
_MIX_IN_POUNDS = (3300, 4600)
_KGF, _FRACTION = "kgf/cm²", "fraction"


def choose_units(draft: Draft, plain: Plain, reading: Reading) -> None:
    """Sets each field's unit, or asks once for all the columns that have the same readings."""
    _share_mass_unit(draft, reading)
    plain = {each: values for each, values in plain.items() if not each.in_doubt}
    strengths = [each for each in plain if each.is_strength]
    usual = {each.unit or each.earlier_unit(reading) for each in strengths} - {None, *NEVER_ASSUMED}
    earlier = {each: each.earlier_unit(reading) for each in plain}
    alike = [each for each in plain if each.is_strength or each.name == SPECIFIED]
    earlier |= {each: earlier[each] or next(iter(usual)) for each in alike if len(usual) == 1}
    counts = {each: len(values) for each, values in plain.items()}
    if not any((each.unit or earlier[each] or "MPa") in _typical(each, plain[each]) for each in strengths):
        counts |= dict.fromkeys(strengths, sum(counts[each] for each in strengths))
    readings = {each: _readings(each, plain[each], earlier[each], counts[each]) for each in plain}
    _follow_suit(readings, plain)

    asked = defaultdict(list)
    for each, units in readings.items():
        if len(units) > 1:
            asked[tuple(units)].append(each)
        elif plain[each].size or each.unit:
            each.unit = units[0]
            _require_possible(draft, each, plain[each])
        else:
            each.unit = each.earlier_unit(reading)
    for choices, fields in asked.items():
        _ask_unit(draft, fields, choices)


def _column(each: Field) -> Column:
    assert each.column
    return each.column


def _typical(each: Field, values: np.ndarray) -> list[str]:
    """The units in which the column's median is a usual one."""
    if not (usual := _column(each).typical) or not values.size:
        return []
    median, factors = float(np.median(values)), units_of(_column(each))
    units = [unit for unit in factors if unit == each.unit or unit not in NEVER_ASSUMED]
    return [unit for unit in units if usual[0] <= _scaled(each, median, unit) <= usual[1]]


def _scaled(each: Field, values: Any, unit: str) -> Any:
    factor, offset = scale(unit, _column(each))
    return values * factor + offset


def _is_possible(each: Field, values: np.ndarray, unit: str) -> bool:
    low, high = _column(each).possible or (0, np.inf)
    scaled = _scaled(each, values, unit)
    return bool(np.mean((scaled >= low) & (scaled <= high)) > 0.1)


def _readings(each: Field, values: np.ndarray, earlier: str | None, count: int) -> list[str]:
    """The units that the column may be in, the likeliest first."""
    column = _column(each)
    unit, typical = each.unit or earlier or column.unit, _typical(each, values)
    if each.has_mapped_unit or unit in typical or not typical or not column.typical:
        return [unit]
    few, possible = count < _FEWEST_FOR_A_UNIT, _is_possible(each, values, unit)
    median = _scaled(each, float(np.median(values)), unit)
    near = possible and column.typical[0] / 3 <= median <= column.typical[1] * 1.6
    if (each.unit or earlier) and column.unit not in typical:
        if near or (few and (not possible or unit in ("MPa", "min"))):
            return [unit]
    elif few and (not possible if each.unit else each.is_strength and not earlier):
        return [unit]  # one strength of 583 is more often a lost decimal mark than kgf/cm²
    if each.unit:
        return [*typical, unit]
    # kgf/cm² cannot be told from a lost decimal mark, nor a failure in it from a usual result in MPa.
    unmistakable = not possible or (column.unit in typical and not few)
    if unmistakable and len(typical) == 1 and _KGF not in (unit, *typical):
        return typical
    return [*typical, unit]


def _follow_suit(readings: dict[Field, list[str]], plain: Plain) -> None:
    """Columns that look right in either unit go the way of their neighbours."""
    for leader, units in list(readings.items()):
        if units[0] == _KGF and len(units) > 1:
            kin = [each for each in readings if _column(each).unit == "MPa" and each.unit == leader.unit]
            kin = [each for each in kin if _KGF in _typical(each, plain[each]) or not plain[each].size]
        elif (
            units[0] == _FRACTION and leader.name in ("so3_pct", "clinker_pct") and not leader.has_mapped_unit
        ):
            kin = [
                each
                for each, values in plain.items()
                if _column(each).unit == "%" and (each.name in CONSTITUENTS) == (leader.name in CONSTITUENTS)
                if values.size and values.max() <= 1 and _is_possible(each, values, _FRACTION)
            ]
        else:
            continue
        for each in kin:
            if not each.has_mapped_unit and (len(units) > 1 or not each.unit):
                readings[each] = units


def _ask_unit(draft: Draft, fields: list[Field], units: tuple[str, ...]) -> None:
    answers = [
        Answer(
            typed(unit).replace("%", "percent"),
            Message("doubts.in_unit", unit=unit),
            {each.header: target(each, unit) for each in fields},
        )
        for unit in units
    ]
    crushed = {each.header: each.name.replace("flexural_", "compressive_") for each in fields}
    if not any(map(draft.named, crushed.values())):
        answers.insert(0, Answer("compressive", Message("doubts.compressive"), crushed))
    if stated := fields[0].unit:
        cause = Message("doubts.other_unit", headers=headers_of(fields), likely=units[0], stated=stated)
    else:
        cause = Message("doubts.which_unit", headers=headers_of(fields), units=units)
    draft.ask("unit", cause, fields, answers)


def _require_possible(draft: Draft, each: Field, values: np.ndarray) -> None:
    """A column of impossible values, such as tonnes under "Clinker", is a misunderstanding."""
    column = _column(each)
    if each.rank >= NAMED or len(values) < _FEWEST_TO_DENY_A_HEADER or column.unit == "°C":
        return
    if not _is_possible(each, values, each.unit or column.unit):
        units = [unit for unit in units_of(column) if _is_possible(each, values, unit)]
        answers = [
            Answer("keep", Message("doubts.something_else"), {each.header: KEEP}),
            *(
                Answer(typed(unit), Message("doubts.in_unit", unit=unit), {each.header: target(each, unit)})
                for unit in units
            ),
            Answer("as-written", Message("doubts.as_written"), {each.header: target(each, each.unit)}),
        ]
        cause = Message("doubts.impossible", header=each.header, column=ColumnName(column.name, draft.kind))
        draft.ask("impossible", cause, [each], answers)


def _share_mass_unit(draft: Draft, reading: Reading) -> None:
    """Masses that name no unit have that of the others. A mix that weighs 4000 is probably in pounds."""
    masses = [each for each in draft.fields if each.column and each.column.unit == "kg/m³"]
    masses = [each for each in masses if is_general(each.unit or each.earlier_unit(reading) or "kg/m³")]
    parts = [each for each in masses if each.is_mass]
    if len(parts) < 2 and not any(each.unit for each in parts):
        return
    stated = {each.unit for each in parts if each.unit}
    known = stated or {unit for each in parts if (unit := each.earlier_unit(reading))}
    totals = np.nansum([each.values for each in parts if not each.in_doubt] or [np.zeros(1)], axis=0)
    heavy = totals.any() and _MIX_IN_POUNDS[0] < np.median(totals[totals > 0]) < _MIX_IN_POUNDS[1]
    if heavy and known <= {"kg/m³"} and not any(each.has_mapped_unit or each.rank == NAMED for each in parts):
        if stated:
            _ask_unit(draft, parts, ("lb/yd³", "kg/m³"))
        else:
            draft.obstacles.append(_pounds_or_kilograms(draft.named(WATER) or parts[0]))
    elif len(known) == 1:
        for each in masses:
            each.unit = each.unit or next(iter(known))


def _pounds_or_kilograms(each: Field) -> UnsettledError:
    targets = tuple(target(each, unit) for unit in ("lb/yd³", "kg/m³"))
    remedy = choose_mapping([{each.header: each_target} for each_target in targets])
    return UnsettledError(Message("doubts.pounds"), remedy, "map", targets, (each.header,))
