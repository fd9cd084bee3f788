"""Checking a change to a product's limits. Only what is new is refused, so what is stored always opens."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product as pairs

from day28.domain.columns import Kind
from day28.domain.errors import InputError
from day28.domain.messages import Message
from day28.domain.standards.entered import ProductLimits
from day28.domain.standards.limits import (
    EVERY_OTHER_PRODUCT,
    Offer,
    Specification,
    limit_name,
    product_name,
)

ALL_OFFERS = "all"


def without(limits: ProductLimits, name: str) -> ProductLimits:
    """Without the site's limit of that name or, where it has none, that confirmation and that mark."""
    if name in limits.values:
        return limits.model_copy(update={"values": {k: v for k, v in limits.values.items() if k != name}})
    confirmed = [offer for offer in limits.confirmed if offer != name]
    elsewhere = [key for key in limits.elsewhere if name not in (key, key.rpartition(".")[0])]
    return limits.model_copy(update={"confirmed": confirmed, "elsewhere": elsewhere})


def spelled_out(
    limits: ProductLimits, before: ProductLimits, wanted: Specification, shown: Sequence[Offer]
) -> ProductLimits:
    """With each marked column as its requirements, and `all` as the offers that a person was `shown`."""

    for_all = wanted.product == EVERY_OTHER_PRODUCT

    def meant(
        names: Iterable[str], old: list[str], what: str, known: list[str], find: Callable[[str], list[str]]
    ) -> list[str]:
        for name in names:
            if not find(name) and name not in old:
                raise InputError(
                    "standards.not_of_every_product" if for_all else "standards.not_of_product",
                    name=name,
                    what=what,
                    product=product_name(wanted.product),
                    known=known,
                )
        return sorted({each for name in names for each in find(name)})

    listed, keys = [offer.name for offer in shown], list(wanted.limits)

    def offers(name: str) -> list[str]:
        return listed if name == ALL_OFFERS else [offer.name for offer in wanted.offers if offer.name == name]

    def requirements(name: str) -> list[str]:
        return [key for key in keys if name in (key, key.rpartition(".")[0])]

    confirmed = meant(limits.confirmed, before.confirmed, "offer", listed, offers)
    elsewhere = meant(limits.elsewhere, before.elsewhere, "requirement", keys, requirements)
    return limits.model_copy(update={"confirmed": confirmed, "elsewhere": elsewhere})


def refuse_contradictions(
    wanted: Specification, kind: Kind, values: Mapping[str, float], before: Mapping[str, float]
) -> None:
    """A least above a most, be the other the site's or the standard's."""
    new = {(key, value) for key, value in values.items() if before.get(key) != value}
    limits = [each for each in (*wanted.requirements, *wanted.limits.values()) if not each.before]
    for least, most in pairs(limits, limits):
        if least.column != most.column or least.upper or not most.upper:
            continue
        if least.value is None or most.value is None or least.value <= most.value:
            continue
        if new & {(least.key, least.value), (most.key, most.value)}:
            both = [
                Message("standards.limit_of", limit=limit_name(each, value, kind), standard=each.standard)
                for each, value in ((least, least.value), (most, most.value))
            ]
            raise InputError("standards.contradiction", product=product_name(wanted.product), limits=both)
