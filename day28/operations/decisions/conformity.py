"""Conformity of a site's products, or of a table of results, on measurements only."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from day28.domain.columns import (
    AGE,
    CONCRETE_TARGET,
    DATE,
    SAMPLE_ID,
    TARGET,
    TARGET_AGE_DAYS,
    Kind,
    describe,
)
from day28.domain.errors import InputError, NotEnoughDataError, NotFoundError
from day28.domain.settings import SiteSettings
from day28.domain.standards.designations import product_key
from day28.domain.standards.limits import ProductLimits, Specification, specification
from day28.domain.standards.request import ConformityRequest
from day28.domain.standards.verdicts import Verdict
from day28.evaluation.conformity import SIDE, Conformity, assess, days_of
from day28.evaluation.outlook import USUAL_CORRELATION, error_correlation
from day28.models.table import as_table, column_names
from day28.operations.sites.naming import products
from day28.operations.sites.open_samples import batch_keys, open_samples
from day28.storage import inexact, ledger, quarantine, results
from day28.storage.results import KEY
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

if TYPE_CHECKING:
    from day28.models.base import StrengthRegressor

_FORECAST = ["forecast_mpa", "lower_mpa", "upper_mpa"]
_AGE_TOLERANCE = 0.04  # a day either way at 28 days
# A sample this much older than the newest will not be broken any more.
_OVERDUE = pd.Timedelta(days=2 * TARGET_AGE_DAYS)


@dataclass(frozen=True)
class Standing:
    product: str
    conforms: bool | None
    status: str
    failed: list[Verdict]


def site_conformity(workspace: Workspace, site: Site, request: ConformityRequest) -> Conformity:
    """The outlook rests on the forecasts that were issued, and on how their errors have gone together."""
    with workspace.read() as connection:
        samples = results.samples(connection, site)
        sides = inexact.sides(connection, site).add_suffix(SIDE)
        faults = quarantine.faults(connection, site, flagged=True)
        issued = ledger.entries(connection, site, latest_only=True).set_index(KEY)
        in_time = ledger.entries(connection, site, latest_only=True, in_time_only=True).set_index(KEY)
    samples = samples.reindex(columns=samples.columns.union([DATE[site.kind], TARGET[site.kind]], sort=False))
    samples[DATE[site.kind]] = pd.to_datetime(samples[DATE[site.kind]])
    correlation = _correlation(site, samples, in_time)
    found = _conformity(site, samples, request, issued[_FORECAST], correlation, sides)
    return replace(found, doubtful=_doubtful(site, samples, faults, found))


def standing(workspace: Workspace, site: Site) -> list[Standing]:
    """Each product's verdict over the default period, without the outlook."""
    with workspace.read() as connection:
        samples = results.samples(connection, site)
        sides = inexact.sides(connection, site).add_suffix(SIDE)
    samples = samples.reindex(columns=samples.columns.union([DATE[site.kind], TARGET[site.kind]], sort=False))
    samples[DATE[site.kind]] = pd.to_datetime(samples[DATE[site.kind]])
    none = pd.DataFrame(columns=_FORECAST, dtype=float)
    try:
        found = _conformity(site, samples, ConformityRequest.checked(), none, USUAL_CORRELATION, sides)
    except NotEnoughDataError:
        return []
    return [
        Standing(
            each.product,
            each.conforms,
            each.status,
            [verdict for verdict in found.verdicts_of(each.product) if verdict.conforms is False],
        )
        for each in found.products
    ]


def _doubtful(site: Site, samples: pd.DataFrame, faults: pd.DataFrame, found: Conformity) -> tuple[str, ...]:
    """One lost decimal mark can fail a year's production, so the report names the flagged results in it."""
    judged = faults["column"].isin({verdict.column for verdict in found.verdicts})
    flagged = faults[judged & (faults["status"] == "flagged")]
    rows = _rows(site, samples.loc[flagged[KEY]]).assign(reason=flagged["reason"].to_numpy())
    rows = rows[rows["key"].isin([product_key(each.product) for each in found.products])]
    if found.end:
        rows = rows[rows["date"].dt.normalize().between(pd.Timestamp(found.start), pd.Timestamp(found.end))]
    return tuple(dict.fromkeys(f"{row.sample}: {row.reason}" for row in rows.itertuples()))


def check_conformity(
    samples: pd.DataFrame,
    designation: str | None = None,
    *,
    standard: str | None = None,
    limits: dict[str, float] | None = None,
    model: "StrengthRegressor | None" = None,
    **request: Any,
) -> Conformity:
    """Verdicts on a table of cement or concrete results, in the product's columns and units.

    Each product is judged by the designation in its name, unless `designation`, `standard` or `limits`
    (by COLUMN.BOUND) says otherwise. A fitted `model` forecasts the open samples for the outlook.
    The other arguments are ConformityRequest's: product, months, month, since, until, specimen, age_days.
    """
    own = ProductLimits.checked(designation=designation, standard=standard, values=limits or {})
    asked = ConformityRequest.checked(limits=own, **request)
    names = [name for name in column_names(samples) if isinstance(name, str)]
    kind: Kind = "concrete" if CONCRETE_TARGET in names else "cement"
    typed = as_table(samples, kind, [name for name in names if describe(name, kind)]).columns
    blank = {DATE[kind]: np.datetime64("NaT", "s"), TARGET[kind]: np.nan}
    table = pd.DataFrame(blank | typed, index=pd.RangeIndex(1, len(samples) + 1))
    site = Site(0, "", kind, datetime.min, SiteSettings(), {}, [], None, False)
    forecasts = pd.DataFrame(columns=_FORECAST, dtype=float)
    if model is not None and len(waiting := open_samples(site, table).index):
        inputs = pd.DataFrame(samples).iloc[waiting - 1]
        made = model.forecast(inputs.assign(**{AGE: TARGET_AGE_DAYS}) if kind == "concrete" else inputs)
        forecasts = pd.DataFrame({name: getattr(made, name) for name in _FORECAST}, index=waiting)
    return _conformity(site, table, asked, forecasts, USUAL_CORRELATION)


def _conformity(
    site: Site,
    samples: pd.DataFrame,
    request: ConformityRequest,
    forecasts: pd.DataFrame,
    correlation: float,
    sides: pd.DataFrame | None = None,
) -> Conformity:
    if request.limits:
        request.limits.check_for(site.kind)
    rows = _rows(site, samples)
    numbers = rows.drop(columns=["sample", "date", "product", "key"])
    has_result = rows[CONCRETE_TARGET].notna() if site.kind == "concrete" else numbers.notna().any(axis=1)
    if not has_result.any():
        raise NotEnoughDataError(f"there is no measured result to judge; load some, with {TARGET[site.kind]}")
    start, end = _period(rows.loc[has_result, "date"], request)

    rows = rows if sides is None else rows.join(sides)
    tests = _concrete_tests(rows, request.age_days) if site.kind == "concrete" else rows
    waiting = _waiting(site, samples, rows, request).join(forecasts)
    undated = 0
    if start is not None and end is not None:
        undated = int(tests.loc[tests["date"].isna(), TARGET[site.kind]].count())
        tests = tests[tests["date"].dt.normalize() <= end]
        last = end if request.month or request.until else pd.Timestamp.max
        waiting = waiting[waiting["date"].dt.normalize().between(start, last)]
    tests = tests.assign(in_period=start is None or tests["date"] >= start)
    tests, waiting = (table.sort_values("date", kind="stable") for table in (tests, waiting))

    verdicts, assessed = [], []
    for key, name in _chosen(rows, pd.concat([tests["key"][tests["in_period"]], waiting["key"]]), request):
        wanted = _specification(site, name, request)
        product, own = assess(
            wanted, site.kind, tests[tests["key"] == key], waiting[waiting["key"] == key], correlation
        )
        assessed.append(product)
        verdicts += own
    return Conformity(site.kind, start and start.date(), end and end.date(), undated, verdicts, assessed)


def _rows(site: Site, samples: pd.DataFrame) -> pd.DataFrame:
    """The catalogue's numbers, with each row's `sample`, `date`, `product` and that product's `key`."""
    numeric = [name for name in samples if (found := describe(name, site.kind)) and found.holds == "number"]
    ids = samples.reindex(columns=[SAMPLE_ID])[SAMPLE_ID].astype(object)
    names = products(samples)
    return samples[numeric].assign(
        sample=ids.where(ids.notna(), "#" + samples.index.astype(str)).astype(str),
        date=samples[DATE[site.kind]].astype("datetime64[ns]"),
        product=names,
        key=names.map({name: product_key(name) for name in names.unique()}),
    )


def _period(dates: pd.Series, request: ConformityRequest) -> tuple[Any, Any]:
    """Its first and last day, or None twice where no result has a date."""
    if dates.isna().all():
        if request.month or request.since or request.until:
            raise InputError("the results have no dates, so no period can be picked; leave the period out")
        return None, None
    month_end = request.month and pd.Period(request.month).end_time
    end = pd.Timestamp(request.until or month_end or dates.max()).normalize()
    start = pd.Timestamp(request.since or end + pd.Timedelta(days=1) - pd.DateOffset(months=request.months))
    if start > end:
        raise InputError(f"the period would start on {start:%Y-%m-%d}, after its end on {end:%Y-%m-%d}")
    return start, end


def _at_age(rows: pd.DataFrame, age_days: float) -> pd.DataFrame:
    """A table that gives no age at all holds results at the specified one."""
    return rows[(rows[AGE] - age_days).abs() <= _AGE_TOLERANCE * age_days] if AGE in rows else rows


def _concrete_tests(rows: pd.DataFrame, age_days: float) -> pd.DataFrame:
    """A test is the mean of the specimens that share a sample id, a cast date and a product."""
    specimens = _at_age(rows, age_days)
    same = ["sample", "date", "key"]
    return specimens.drop(columns="product").groupby(same, dropna=False, sort=False).mean().reset_index()


def _waiting(
    site: Site, samples: pd.DataFrame, rows: pd.DataFrame, request: ConformityRequest
) -> pd.DataFrame:
    """The open samples that can still be expected to be broken."""
    keys = open_samples(site, samples).index
    if site.kind == "concrete":
        # Acceptance records often give no recipe; there a test is open while its strength is blank.
        batches = batch_keys(site, samples)
        tests = _at_age(rows.drop(batches.index), TARGET_AGE_DAYS)
        broken = tests.groupby(["sample", "date", "key"], dropna=False)[CONCRETE_TARGET].transform("count")
        keys = keys.union(tests[broken == 0].drop_duplicates(["sample", "date", "key"]).index)
        # A batch that was broken a day early or late has had its test.
        tested = _at_age(rows, TARGET_AGE_DAYS)[CONCRETE_TARGET].dropna().index
        keys = keys[~keys.isin(batches.reindex(tested))]
        keys = keys if request.age_days == TARGET_AGE_DAYS else keys[:0]
    waiting = rows.loc[keys, ["date", "key"]]
    return waiting[~(waiting["date"] < rows["date"].max() - _OVERDUE)]


def _chosen(rows: pd.DataFrame, keys: pd.Series, request: ConformityRequest) -> list[tuple[str, str]]:
    """The key and the commonest spelling of each product to judge, the most tested first."""
    spellings = rows.value_counts(["key", "product"]).reset_index().drop_duplicates("key")
    names = dict(zip(spellings["key"], spellings["product"], strict=True))
    if request.product is None:
        active = set(keys)
        return [(key, name) for key, name in names.items() if key in active or not active]
    if (key := product_key(request.product)) not in names:
        known = ", ".join(repr(name) for name in list(names.values())[:20])
        raise NotFoundError(f"there is no product {request.product!r}; the products are {known}")
    return [(key, names[key])]


def _specification(site: Site, product: str, request: ConformityRequest) -> Specification:
    settings = site.settings
    specimen = request.specimen or settings.specimen
    return specification(product, site.kind, settings.products, specimen, settings.limit_mpa, request.limits)


def _correlation(site: Site, samples: pd.DataFrame, issued: pd.DataFrame) -> float:
    strength = samples[TARGET[site.kind]]
    if site.kind == "concrete":
        tested = _at_age(samples, TARGET_AGE_DAYS)[CONCRETE_TARGET]
        strength = tested.groupby(batch_keys(site, samples)).mean().rename(index=int)
    errors = ((strength - issued["forecast_mpa"]) / (issued["upper_mpa"] - issued["lower_mpa"])).dropna()
    return error_correlation(errors.to_numpy(), days_of(samples.loc[errors.index, DATE[site.kind]]))
