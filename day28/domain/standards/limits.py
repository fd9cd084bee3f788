"""A product's limits: those of its standard, and beside them those that the site entered."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from day28.domain.columns import Kind
from day28.domain.kinds import KINDS
from day28.domain.standards import astm, en_197, gb_175, is_269, tables
from day28.domain.standards.designations import Designation, cube_class, product_key, recognise
from day28.domain.standards.entered import SPECIFIED, ProductLimits
from day28.domain.standards.requirement import (
    BOUND_WORDS,
    Limit,
    Need,
    keyed,
    property_name,
    required,
    unit_of,
)
from day28.domain.standards.tables import ACI_318, EN_197, EN_197_5, EN_206, GB_175, STANDARDS, Standard
from day28.domain.targets import Target

Specimen = Literal["cube", "cylinder"]

EVERY_OTHER_PRODUCT = "*"
ENTERED = "entered by the site"
ACCEPTANCE_NUMBERS, ASSESSMENT_PERIOD = "acceptance_numbers", "assessment_period"

_CEMENTS = {
    EN_197: en_197.requirements,
    EN_197_5: en_197.requirements,
    GB_175: gb_175.requirements,
    tables.ASTM_C150: astm.portland,
    tables.ASTM_C595: astm.blended,
    tables.IS_269: is_269.requirements,
}
# A name with one of these standards' designations takes nothing from `*` or from limit_mpa.
_SELF_SUFFICIENT = (EN_197, GB_175, ACI_318, EN_206)
_RULE_OFFERS = {
    ACCEPTANCE_NUMBERS: "By attributes, results outside a characteristic value: "
    + ", ".join(f"{count} from {least}" for count, least in enumerate(tables.ACCEPTANCE_FROM[1:], 2))
    + " results",
    ASSESSMENT_PERIOD: "Continuous production is assessed in periods of 15 to 35 results within 6 months",
}
_NOTHING = ProductLimits.model_validate({})


@dataclass(frozen=True)
class Offer:
    """A figure that judges nothing until a person has checked it against the standard."""

    name: str
    text: str
    confirmed: bool


@dataclass(frozen=True)
class Specification:
    """Everything that one product is judged against.

    All `requirements` are judged. `limits` has one of them a key: the site's where it entered one.
    """

    product: str
    designation: str | None
    standard: Standard | None
    limits: dict[str, Limit]
    limit_28d_mpa: float | None
    requirements: list[Limit]
    offers: list[Offer]
    warnings: list[str]

    def has_confirmed(self, name: str) -> bool:
        return any(offer.confirmed for offer in self.offers if offer.name == name)

    def least_mpa(self, target: Target) -> float | None:
        """The strength that a forecast's risk is against."""
        if target.column == KINDS[target.kind].target.column:
            return self.limit_28d_mpa
        strongest = highest_minimum(self.requirements, target)
        return strongest.figure if strongest else None


def product_name(product: str) -> str:
    """What to call a product, where its name alone would not do."""
    return {"": "Unnamed product", EVERY_OTHER_PRODUCT: "Every other product"}.get(product, product)


def entry_name(product: str, entered: Mapping[str, ProductLimits]) -> str | None:
    """The spelling under which a product's limits were entered."""
    if product in entered:
        return product
    key = product_key(product)
    return next((name for name in entered if product_key(name) == key), None)


def entry_for(product: str, kind: Kind, entered: Mapping[str, ProductLimits]) -> ProductLimits:
    """A product's own entry or, without one, that for every other product."""
    if (name := entry_name(product, entered)) is not None:
        return entered[name]
    named = _named(product, kind)
    return (
        _NOTHING
        if named and named.standard in _SELF_SUFFICIENT
        else entered.get(EVERY_OTHER_PRODUCT, _NOTHING)
    )


def specification(
    product: str,
    kind: Kind,
    entered: Mapping[str, ProductLimits],
    specimen: Specimen | None = None,
    fallback_mpa: float | None = None,
    this_once: ProductLimits | None = None,
) -> Specification:
    """`fallback_mpa` is the least 28-day result of a product that has no 28-day limit of its own."""
    own = entry_for(product, kind, entered)
    own = own.under(this_once) if this_once else own
    designation, standard = own.designated or _named(product, kind), STANDARDS.get(own.standard or "")
    if standard is tables.GB_50107:
        designation = designation or cube_class(product)
    if designation and (not standard or {standard, designation.standard} == {EN_197, EN_197_5}):
        standard = designation.standard

    built_in = [_as_confirmed(limit, own) for limit in _built_in(designation, standard, specimen)]
    requirements, warnings = list(built_in), []
    limits = {limit.key: limit for limit in built_in if not limit.before}
    for key, value in own.values.items():
        limits[key] = keyed(key, value, ENTERED)
        requirements, warning = _with_own(requirements, limits[key], designation, kind)
        warnings += warning

    target = KINDS[kind].target
    least = f"{target.column}.min"
    if standard not in _SELF_SUFFICIENT and not any(_is_minimum(limits[key], target) for key in own.values):
        if fallback_mpa:
            limits[least] = keyed(least, fallback_mpa, "the site's limit_mpa")
            requirements.append(limits[least])
        elif not standard:
            needed = keyed(SPECIFIED if kind == "concrete" else least, None, "")
            limits[needed.key] = needed
            requirements.append(needed)
    if own.elsewhere:
        requirements = [_as_marked(limit, own) for limit in requirements]
        limits = {key: _as_marked(limit, own) for key, limit in limits.items()}
    strongest = highest_minimum(requirements, target)
    return Specification(
        product,
        designation.name if designation else None,
        standard,
        limits,
        strongest.figure if strongest else fallback_mpa,
        requirements,
        _offers(requirements, standard, own, kind),
        warnings,
    )


def highest_minimum(requirements: list[Limit], target: Target) -> Limit | None:
    """The highest of the lower limits on a strength, by the editions in force."""
    lower = [limit for limit in requirements if _is_minimum(limit, target) and not limit.before]
    return max(lower, key=lambda limit: limit.figure or 0, default=None)


def amount(value: float, column: str, kind: Kind) -> str:
    return f"{value:.5g} {unit_of(column, kind)}".strip().replace(" %", "%")


def limit_words(limit: Limit, kind: Kind) -> str:
    words = BOUND_WORDS[limit.bound].lower()
    if limit.exclusive:
        words = words.replace("at most", "under").replace("at least", "over")
    return f"{property_name(limit.column, kind)}, {words}"


def _named(product: str, kind: Kind) -> Designation | None:
    designation = recognise(product)
    return designation if designation and designation.standard.kind == kind else None


def _is_minimum(limit: Limit, target: Target) -> bool:
    usable = limit.value is not None or limit.need == "optional"
    return limit.column == target.column and not limit.upper and usable


@lru_cache(maxsize=512)
def _built_in(
    designation: Designation | None, standard: Standard | None, specimen: Specimen | None
) -> tuple[Limit, ...]:
    """Another standard's designation fills nothing in."""
    if not standard:
        return ()
    known = designation if designation and designation.standard is standard else None
    if standard in _CEMENTS:
        return tuple(_CEMENTS[standard](standard, known))
    strength = known.strength_mpa if known else None
    if known and standard is EN_206:
        strength = {"cube": known.cube_mpa, "cylinder": known.strength_mpa}.get(specimen or "")
    return (required(standard, SPECIFIED, strength),)


def _as_confirmed(limit: Limit, own: ProductLimits) -> Limit:
    if limit.offer not in own.confirmed:
        return limit
    need: Need = "where logged" if limit.need == "where logged" else "always"
    return replace(
        limit, value=limit.offered, source=f"{limit.standard}, as the site confirmed it", need=need
    )


def _as_marked(limit: Limit, own: ProductLimits) -> Limit:
    return replace(limit, elsewhere=limit.key in own.elsewhere or limit.column in own.elsewhere)


def _with_own(
    requirements: list[Limit], own: Limit, designation: Designation | None, kind: Kind
) -> tuple[list[Limit], list[str]]:
    """The site's limit joins the standard's. It takes the place only of one that day28 lacks."""
    assert own.value is not None
    value, theirs = own.value, [limit for limit in requirements if limit.key == own.key]
    if theirs and all(limit.value is not None and abs(limit.value - value) < 1e-6 for limit in theirs):
        return requirements, []
    replaced, warnings = [], []
    for limit in theirs:
        figure = limit.figure
        if (
            own.key == SPECIFIED
            and figure is None
            and designation
            and designation.standard.title == limit.standard
        ):
            figure = designation.strength_mpa
        if figure is None or not own.is_weaker(value, figure):
            replaced += [limit] * (limit.value is None)
        elif limit.declarable and not own.is_weaker(value, limit.declarable):
            replaced.append(limit)
            own = replace(own, source="declared by the site", by_attributes=limit.by_attributes)
        elif not limit.before:
            warnings.append(
                f"{limit_words(own, kind)} {amount(value, own.column, kind)}: the site's own limit is weaker "
                f"than the {amount(figure, own.column, kind)} of {limit.standard}, which still applies."
            )
    kept = [limit for limit in requirements if limit not in replaced]
    place = requirements.index(theirs[0]) + len(warnings) if theirs else len(kept)
    if replaced:
        own = replace(
            own, stands_in=True, need="where logged" if theirs[0].need == "where logged" else "always"
        )
    return [*kept[:place], own, *kept[place:]], warnings


def _offers(
    requirements: list[Limit], standard: Standard | None, own: ProductLimits, kind: Kind
) -> list[Offer]:
    texts = {
        limit.offer: f"{limit_words(limit, kind)} {amount(limit.offered, limit.column, kind)}"
        + (f", in {limit.standard}" if limit.before else "")
        + (", which is optional" if limit.need == "optional" else "")
        for limit in requirements
        if limit.offer and limit.offered is not None
    }
    rule = {EN_197: ACCEPTANCE_NUMBERS, EN_197_5: ACCEPTANCE_NUMBERS, EN_206: ASSESSMENT_PERIOD}
    if standard in rule:
        texts[rule[standard]] = _RULE_OFFERS[rule[standard]]
    return [Offer(name, text, name in own.confirmed) for name, text in texts.items()]
