"""A product's limits as a card of the limits page."""

from dataclasses import dataclass

from day28.domain.messages import Message, Text
from day28.domain.standards.entered import ProductLimits
from day28.domain.standards.limits import Offer, Specification, product_name
from day28.domain.standards.requirement import ADDITIONS, Limit, bound_name, property_name
from day28.operations.sites.limits import ListedProduct
from day28.presentation.units import ShownUnits

NAMING = ("designation", "standard")
LIMIT, ELSEWHERE = "limit.", "elsewhere."


@dataclass(frozen=True)
class LimitRow:
    """`in_force` is the standard's limit where it has one, and `own` is what the site typed."""

    key: str
    title: Text
    rule: Message
    in_force: Limit
    figure: str
    own: str
    elsewhere: bool


@dataclass(frozen=True)
class LimitCard:
    """`fields` are the form's as they stand. `standard_in_use` is one that the card itself does not name."""

    name: Text
    listed: ListedProduct
    fields: dict[str, str]
    standard_in_use: str | None
    rows: list[LimitRow]
    waiting: list[Offer]
    confirmed: list[Offer]
    unfolded: bool


def limit_card(listed: ListedProduct, units: ShownUnits) -> LimitCard:
    wanted, fields = listed.specification, as_fields(listed.entered, units)
    needed = any(limit.figure is None and not limit.elsewhere for limit in wanted.limits.values())
    inherited = None if wanted.designation or "standard" in fields else wanted.standard
    return LimitCard(
        product_name(wanted.product),
        listed,
        fields,
        inherited.name if inherited else None,
        [_row(wanted, limit, fields, units) for limit in wanted.limits.values()],
        [offer for offer in wanted.offers if not offer.confirmed],
        [offer for offer in wanted.offers if offer.confirmed],
        needed or bool(fields) or len(wanted.limits) < 4,
    )


def as_fields(entered: ProductLimits | None, units: ShownUnits) -> dict[str, str]:
    """The fields that are not empty."""
    if entered is None:
        return {}
    fields = {name: getattr(entered, name) for name in NAMING if getattr(entered, name)}
    fields |= {
        LIMIT + key: units.text(key.rpartition(".")[0], value) for key, value in entered.values.items()
    }
    return fields | {ELSEWHERE + key: "yes" for key in entered.elsewhere}


def _row(wanted: Specification, limit: Limit, fields: dict[str, str], units: ShownUnits) -> LimitRow:
    theirs = (
        each for each in wanted.requirements if each.key == limit.key and each.standard and not each.before
    )
    in_force = next(theirs, limit)
    title: Text = units.title(limit.column)
    if limit.column == ADDITIONS:
        title = Message("rules.title", parts=[property_name(ADDITIONS, units.kind), "%"])
    return LimitRow(
        limit.key,
        title,
        bound_name(limit.bound, in_force.exclusive),
        in_force,
        "" if in_force.figure is None else units.text(limit.column, in_force.figure),
        fields.get(LIMIT + limit.key, ""),
        ELSEWHERE + limit.key in fields,
    )
