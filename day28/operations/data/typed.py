"""What a person types into a form: read as a file's cell would be, in the site's units."""

import math
from collections.abc import Mapping

from day28.domain.columns import Column, describe, possible_range
from day28.domain.errors import InputError
from day28.domain.messages import ColumnName, Message
from day28.domain.units import Units
from day28.validation.numbers import COMMA, read_cell

_LONGEST_TEXT = 200


def typed_number(what: Message, text: str) -> float | None:
    """A number that belongs to no column, such as a price; None for an empty field."""
    return _number(what, text, text, None) if text.strip() else None


def typed_value(units: Units, name: str, text: str) -> float:
    """A column's number in the catalogue's unit. One that is unreadable or impossible is refused."""
    column, what = describe(name, units.kind), ColumnName(name, units.kind)
    value = _number(what, text, _with_unit(units, name, text), column)
    low, high = possible_range(name, units.kind)
    if not low <= value <= high:
        least, most = (units.quantity(name, end) for end in (low, high))
        raise InputError(
            "entries.impossible", column=what, typed=text.strip(), unit=units.unit(name), low=least, high=most
        )
    return value


def typed_cells(units: Units, fields: Mapping[str, str]) -> dict[str, str]:
    """The filled fields, checked, as cells to store: text keeps a "<" that a number would lose."""
    cells = {}
    for name, text in fields.items():
        if not (text := text.strip()):
            continue
        if len(text) > _LONGEST_TEXT:
            raise InputError("entries.too_long", column=ColumnName(name, units.kind), most=_LONGEST_TEXT)
        if (column := describe(name, units.kind)) and column.holds == "number":
            typed_value(units, name, text)
        cells[name] = _with_unit(units, name, text)
    return cells


def _with_unit(units: Units, name: str, text: str) -> str:
    column, text = describe(name, units.kind), text.strip()
    bare = column and column.unit in units.instead and text.rstrip("*.,")[-1:].isdigit()
    return f"{text.rstrip('*')} {units.unit(name)}" if bare else text


def _number(what: Message | ColumnName, typed: str, text: str, column: Column | None) -> float:
    cell = read_cell(text[:_LONGEST_TEXT], column)
    if math.isnan(cell.value):
        raise InputError("entries.no_number", what=what, typed=typed[:40])
    if cell.open and cell.mark == COMMA:
        readings = typed.replace(",", ""), typed.replace(",", ".")
        raise InputError("entries.two_readings", what=what, typed=typed, readings=readings)
    return cell.value
