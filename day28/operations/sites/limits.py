"""Each product's limits: looking them up, finding the results that break them, listing and changing them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from itertools import product as pairs

import numpy as np
import pandas as pd

from day28.domain.columns import DATE, TARGET, TARGET_AGE_DAYS
from day28.domain.errors import InputError, NotFoundError
from day28.domain.standards.designations import product_key
from day28.domain.standards.entered import ProductLimits
from day28.domain.standards.gb_175 import IN_FORCE
from day28.domain.standards.limits import (
    EVERY_OTHER_PRODUCT,
    Specification,
    amount,
    entry_for,
    entry_name,
    least_28d,
    limit_words,
    product_name,
    specification,
)
from day28.domain.standards.rules import SITE_RULE
from day28.domain.standards.verdicts import certain
from day28.evaluation.criteria import Tests, single_result_criteria
from day28.operations.sites.acceptance import named_rows, number_columns, off_age, tests_of
from day28.operations.sites.naming import products
from day28.storage import results
from day28.storage.results import KEY
from day28.storage.sites import Site, get_site, update_site
from day28.storage.workspace import Workspace

ALL_OFFERS = "all"
THE_SITE = "the site"
_LONGEST_NAME = 200
_BREACH = [KEY, "sample", "date", "product", "column", "value", "limit", "side", "whose"]

Change = Callable[[ProductLimits | None, ProductLimits], ProductLimits | None]
"""From a product's own entry and the entry that holds for it, which may be that of `*`, to its new one."""


@dataclass(frozen=True)
class RiskLimit:
    """`whose` is a standard's title, or "the site"."""

    mpa: float
    what: str
    whose: str

    @property
    def name(self) -> str:
        return f"{self.what}, set by {self.whose}"


@dataclass(frozen=True)
class ListedProduct:
    specification: Specification
    entered: ProductLimits | None
    samples: int
    holds_for_any: bool


def product_specification(site: Site, product: str) -> Specification:
    settings = site.settings
    return specification(product, site.kind, settings.products, settings.specimen, settings.limit_mpa)


def product_limit_mpa(site: Site, product: str | None) -> float:
    """The least 28-day strength of one product, without pandas; NaN where there is none."""
    return product_specification(site, product or "").limit_28d_mpa or np.nan


def limits_mpa(site: Site, samples: pd.DataFrame) -> np.ndarray:
    """The least 28-day strength of each row's product; NaN where there is none."""
    positions, names = pd.factorize(products(samples))
    return np.array([product_limit_mpa(site, name) for name in names], dtype=float)[positions]


def risk_limit(site: Site, product: str | None) -> RiskLimit | None:
    """The limit that a forecast's `probability_below` is against."""
    wanted = product_specification(site, product or "")
    if wanted.limit_28d_mpa is None:
        return None
    limit = least_28d(wanted.requirements, site.kind)
    what = {"specified": "specified strength", "characteristic_min": "characteristic strength"}
    return RiskLimit(
        wanted.limit_28d_mpa,
        "optional " * bool(limit and limit.need == "optional")
        + what.get(limit.bound if limit else "", "least single result"),
        (limit and limit.standard) or THE_SITE,
    )


def breaches(site: Site, samples: pd.DataFrame, operators: pd.DataFrame | None = None) -> pd.DataFrame:
    """Each measured result outside a limit for single results, oldest first.

    `side` is below or above. `whose` is a standard's title, or "the site" where only its own is broken.
    With the `results.operators`, a result such as <0.2 counts only where it is outside for certain.
    """
    rows = named_rows(site, samples, operators)
    tests = tests_of(site, rows, TARGET_AGE_DAYS)
    # Concrete that is too weak after its day was too weak on it.
    late = off_age(rows, TARGET_AGE_DAYS).query("later and not tested")
    if len(late):
        tests = pd.concat([tests, tests_of(site, late.assign(age_days=TARGET_AGE_DAYS), TARGET_AGE_DAYS)])
    tests, found = tests.assign(in_period=True).sort_values("date", kind="stable"), []
    for product, positions in tests.groupby("product").indices.items():
        wanted = product_specification(site, str(product))
        if not (known := [limit for limit in wanted.requirements if limit.value is not None]):
            continue
        own = Tests(tests.iloc[positions])
        for limit in known:
            values, sides = own.values(limit), own.sides(limit.column)
            for criterion in single_result_criteria(wanted, limit, own):
                rule, at = criterion.rule, criterion.rows
                at = at[rule.breaches(certain(rule, values[at], sides[at]))]
                if rule.upper and limit.column == TARGET[site.kind]:
                    at = at[~own.table.index[at].isin(late.index)]
                if len(at):
                    named = own.table.iloc[at][["sample", "date", "product"]].rename_axis(KEY).reset_index()
                    whose = THE_SITE if rule.standard == SITE_RULE else rule.standard
                    side = "above" if rule.upper else "below"
                    broken = {"column": limit.column, "value": values[at], "limit": rule.bound(values[at])}
                    found.append(named.assign(**broken, side=side, whose=whose))
    table = pd.concat(found) if found else pd.DataFrame(columns=_BREACH).astype({"date": "datetime64[ns]"})
    table = table.assign(own=table["whose"] == THE_SITE).sort_values(["date", KEY, "column", "own"])
    return table.drop_duplicates([KEY, "column", "side"], ignore_index=True)[_BREACH]


def list_limits(workspace: Workspace, site: Site) -> list[ListedProduct]:
    """The products on record, most tested first, and then those that only have limits entered."""
    with workspace.read() as connection:
        samples = results.samples(connection, site)
    names = products(samples)
    dates = pd.to_datetime(samples.reindex(columns=[DATE[site.kind]])[DATE[site.kind]])
    counts, old = names.value_counts().to_dict(), set(names[dates < pd.Timestamp(IN_FORCE)])
    entered = site.settings.products
    spellings: dict[str, list[str]] = {}
    for name in dict.fromkeys([*counts, *entered]):
        spellings.setdefault(product_key(name), []).append(name)
    listed = []
    for spelled in spellings.values():
        stored, wanted = entry_name(spelled[0], entered), product_specification(site, spelled[0])
        tested = sum(counts.get(name, 0) for name in spelled)
        wanted = _in_force_now(wanted) if old.isdisjoint(spelled) else wanted
        own = None if stored is None else entered[stored]
        holds = bool(tested) or any(entry_for(name, site.kind, entered) is own for name in counts)
        listed.append(ListedProduct(wanted, own, tested, holds))
    return listed


def _in_force_now(wanted: Specification) -> Specification:
    earlier = {limit.offer for limit in wanted.requirements if limit.before}
    return replace(
        wanted,
        requirements=[limit for limit in wanted.requirements if not limit.before],
        offers=[offer for offer in wanted.offers if offer.name not in earlier],
    )


def set_limits(workspace: Workspace, site_name: str, product: str, limits: ProductLimits | None) -> Site:
    """Replace what is entered for a product, or for `*`, every other one. None or nothing removes it.

    Confirmations and marks that `limits` does not mention stay while the product is judged as before.
    """

    def replaced(stored: ProductLimits | None, _holding: ProductLimits) -> ProductLimits | None:
        if not (stored and limits and limits.model_dump(exclude_defaults=True)):
            return limits
        if (stored.designated, stored.standard) != (limits.designated, limits.standard):
            return limits
        unmentioned = {"confirmed", "elsewhere"} - limits.model_fields_set
        return limits.model_copy(update=stored.model_dump(include=unmentioned))

    return store_limits(workspace, site_name, [(product, replaced)])


def change_limits(
    workspace: Workspace, site_name: str, product: str, changes: ProductLimits, removed: Collection[str] = ()
) -> Site:
    """Lay `changes` over what holds for a product. `removed` names limits, confirmations or marks."""

    def changed(stored: ProductLimits | None, holding: ProductLimits) -> ProductLimits:
        merged = changes if changes.designation and not stored else holding.under(changes)
        for name in removed:
            if (smaller := without(merged, name)) == merged:
                raise NotFoundError(
                    f"no {name} is entered for {product!r}; see day28 limits --site {site_name}"
                )
            merged = smaller
        return merged

    return store_limits(workspace, site_name, [(product, changed)])


def without(limits: ProductLimits, name: str) -> ProductLimits:
    """Without the site's limit of that name or, where it has none, that confirmation and that mark."""
    if name in limits.values:
        return limits.model_copy(update={"values": {k: v for k, v in limits.values.items() if k != name}})
    confirmed = [offer for offer in limits.confirmed if offer != name]
    elsewhere = [key for key in limits.elsewhere if name not in (key, key.rpartition(".")[0])]
    return limits.model_copy(update={"confirmed": confirmed, "elsewhere": elsewhere})


def store_limits(workspace: Workspace, site_name: str, changes: Collection[tuple[str, Change]]) -> Site:
    """All the changes or none, each on what is stored at that moment."""
    site = get_site(workspace, site_name)
    with workspace.read() as connection:
        columns = number_columns(site, results.samples(connection, site))
    with workspace.write() as connection:
        site = get_site(workspace, site_name)
        entered = dict(site.settings.products)
        for product, change in changes:
            if len(product) > _LONGEST_NAME:
                raise InputError(f"the product's name is too long; use up to {_LONGEST_NAME} characters")
            holding, name = entry_for(product, site.kind, entered), entry_name(product, entered)
            limits = change(None if name is None else entered.pop(name), holding)
            if limits and limits.model_dump(exclude_defaults=True):
                limits.check_for(site.kind, [*columns, *(key.rpartition(".")[0] for key in holding.values)])
                entered[product.strip()] = _checked(site, product, limits, holding)
        return update_site(connection, site, settings=site.settings.changed({"products": entered}))


def _checked(site: Site, product: str, limits: ProductLimits, before: ProductLimits) -> ProductLimits:
    """With `all` and whole columns spelled out. What is new must fit the product's requirements."""
    settings = site.settings
    wanted = specification(product, site.kind, {product: limits}, settings.specimen, settings.limit_mpa)
    _refuse_contradictions(site, wanted, limits.values, before.values)
    offers, keys = [offer.name for offer in wanted.offers], list(wanted.limits)
    named = {
        "confirmed": {
            name: [each for each in offers if name in (each, ALL_OFFERS)] for name in limits.confirmed
        },
        "elsewhere": {
            name: [key for key in keys if name in (key, key.rpartition(".")[0])] for name in limits.elsewhere
        },
    }
    for field, what, known in (
        ("confirmed", "figure to confirm", offers),
        ("elsewhere", "requirement", keys),
    ):
        for name, meant in named[field].items():
            if not meant and name not in getattr(before, field):
                remedy = f"it has {', '.join(known)}" if known else "it has none"
                remedy = "name the product" if product == EVERY_OTHER_PRODUCT else remedy
                raise InputError(f"{name!r} is no {what} of {product_name(product)}; {remedy}")
    spelled = {
        field: sorted({each for meant in by.values() for each in meant}) for field, by in named.items()
    }
    return limits.model_copy(update=spelled)


def _refuse_contradictions(
    site: Site, wanted: Specification, values: Mapping[str, float], before: Mapping[str, float]
) -> None:
    new = {(key, value) for key, value in values.items() if before.get(key) != value}
    limits = [each for each in (*wanted.requirements, *wanted.limits.values()) if not each.before]
    for least, most in pairs(limits, limits):
        if least.column != most.column or least.upper or not most.upper:
            continue
        if least.value is None or most.value is None or least.value <= most.value:
            continue
        if new & {(least.key, least.value), (most.key, most.value)}:
            both = " and ".join(
                f"{limit_words(each, site.kind)} {amount(value, each.column, site.kind)}"
                + (f" ({each.standard})" if each.standard else "")
                for each, value in ((least, least.value), (most, most.value))
            )
            raise InputError(f"{product_name(wanted.product)} cannot meet both of these; check them: {both}")
