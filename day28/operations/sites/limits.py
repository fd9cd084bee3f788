"""Each product's limits: looking them up, listing them and changing them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from day28.domain.columns import TARGET, TARGET_AGE_DAYS
from day28.domain.errors import InputError, NotFoundError
from day28.domain.standards.designations import product_key
from day28.domain.standards.limits import Limit, ProductLimits, Specification, entry_name, specification
from day28.domain.standards.rules import EachResult, rules_for
from day28.operations.sites.acceptance import concrete_tests, named_rows
from day28.operations.sites.naming import products
from day28.storage import results
from day28.storage.results import KEY
from day28.storage.sites import Site, get_site, update_site
from day28.storage.workspace import Workspace

_LONGEST_NAME = 200
_BREACH = [KEY, "sample", "date", "product", "column", "value", "limit", "side", "whose"]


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
    for limit in wanted.limits.values():
        if limit.column == TARGET[site.kind] and limit.value == wanted.limit_28d_mpa:
            what = {"min": "least single result", "specified": "specified strength"}
            return RiskLimit(
                limit.value, what.get(limit.bound, "characteristic strength"), _whose(wanted, limit)
            )
    return RiskLimit(wanted.limit_28d_mpa, "least single result", "the site")


def _whose(wanted: Specification, limit: Limit) -> str:
    standard = wanted.standard
    return standard.title if standard and limit.source.startswith(standard.title) else "the site"


def breaches(site: Site, samples: pd.DataFrame) -> pd.DataFrame:
    """Each measured result outside a limit for single results, oldest first.

    `side` is below or above, and `whose` a standard's title or "the site".
    """
    rows = named_rows(site, samples)
    tests = concrete_tests(rows, TARGET_AGE_DAYS) if site.kind == "concrete" else rows
    found = []
    for product, own in tests.groupby("product"):
        wanted = product_specification(site, str(product))
        for column in {limit.column for limit in wanted.limits.values()} & set(own):
            for rule in rules_for(wanted, column, 0, np.empty(0)):
                if isinstance(rule, EachResult) and rule.limit.value is not None:
                    values = own[column].dropna()
                    broken = values.iloc[rule.breaches(values.to_numpy())]
                    side = "above" if rule.upper else "below"
                    limit = (rule.bound(np.empty(0)), side, _whose(wanted, rule.limit))
                    found += [
                        (key, *own.loc[key, ["sample", "date"]], product, column, value, *limit)
                        for key, value in broken.items()
                    ]
    table = pd.DataFrame(found, columns=_BREACH).astype({"date": "datetime64[ns]"})
    return table.sort_values(["date", KEY, "column"], ignore_index=True)


def list_limits(workspace: Workspace, site: Site) -> list[ListedProduct]:
    """The products on record, most tested first, and then those that only have limits entered."""
    with workspace.read() as connection:
        counts = products(results.samples(connection, site)).value_counts().to_dict()
    entered = site.settings.products
    spellings: dict[str, list[str]] = {}
    for name in dict.fromkeys([*counts, *entered]):
        spellings.setdefault(product_key(name), []).append(name)
    listed = []
    for names in spellings.values():
        stored = entry_name(names[0], entered)
        tested = sum(counts.get(name, 0) for name in names)
        own = None if stored is None else entered[stored]
        listed.append(ListedProduct(product_specification(site, names[0]), own, tested))
    return listed


def set_limits(workspace: Workspace, site_name: str, product: str, limits: ProductLimits | None) -> Site:
    """Replace what is entered for a product, or for `*`, every other one. None removes it."""
    return _store(workspace, site_name, product, lambda _stored: limits)


def change_limits(
    workspace: Workspace, site_name: str, product: str, changes: ProductLimits, removed: Collection[str] = ()
) -> Site:
    """Lay `changes` over what is entered for a product, and take the `removed` keys out."""

    def changed(stored: ProductLimits | None) -> ProductLimits:
        merged = stored.under(changes) if stored else changes
        for key in set(removed) - merged.values.keys():
            raise NotFoundError(f"no {key} is entered for {product!r}; see day28 limits --site {site_name}")
        kept = {key: value for key, value in merged.values.items() if key not in removed}
        return merged.model_copy(update={"values": kept})

    return _store(workspace, site_name, product, changed)


def _store(
    workspace: Workspace,
    site_name: str,
    product: str,
    change: Callable[[ProductLimits | None], ProductLimits | None],
) -> Site:
    if len(product) > _LONGEST_NAME:
        raise InputError(f"the product's name is too long; use up to {_LONGEST_NAME} characters")
    get_site(workspace, site_name)
    with workspace.write() as connection:
        site = get_site(workspace, site_name)
        stored = entry_name(product, site.settings.products)
        entered = {name: own for name, own in site.settings.products.items() if name != stored}
        limits = change(None if stored is None else site.settings.products[stored])
        if limits and limits.model_dump(exclude_defaults=True):
            limits.check_for(site.kind)
            entered[product.strip()] = limits
        return update_site(connection, site, settings=site.settings.changed({"products": entered}))
