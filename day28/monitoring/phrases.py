"""Parts that many alerts share: what moved, and by how much."""

import math

from day28.domain.messages import ColumnName, Message, Quantity

_MOST_DECIMALS = 4


def of_product(what: Message | ColumnName | str, product: str | None) -> Message:
    return Message("drift.subject", what=what, product=product or None)


def rounded(quantity: Quantity, decimals: int, with_unit: bool = True) -> Message:
    """To at most so many decimals. It is rounded when it is worded, since 27.6 MPa is no longer 4000 psi."""
    shown = round(quantity.value, decimals)
    needed = next((each for each in range(decimals) if round(shown, each) == shown), max(decimals, 0))
    return _figure(quantity, needed, with_unit)


def to_digits(quantity: Quantity, digits: int, with_unit: bool = True) -> Message:
    """To so many significant digits, and to all of those before the decimal point."""
    return rounded(quantity, _decimals(quantity.value, digits), with_unit)


def amount(shift: float, unit: str) -> Message:
    """The size of a change to two digits, without its sign."""
    size, decimals = abs(shift), _decimals(shift, 2)
    if unit == "%":
        return Message("drift.percentage_points", size=_figure(Quantity(size, ""), decimals, True))
    return _figure(Quantity(size, unit, difference=True), decimals, True)


def _decimals(value: float, digits: int) -> int:
    shown = abs(float(f"{value:.{digits}g}"))
    return max(digits - 1 - math.floor(math.log10(shown)), 0) if 0 < shown < math.inf else digits - 1


def _figure(quantity: Quantity, decimals: int, with_unit: bool) -> Message:
    places = decimals if decimals <= _MOST_DECIMALS else None
    return Message("drift.figure" if with_unit else "drift.bare_figure", value=quantity, decimals=places)
