"""Conformity of a site's products, or of a table of results, on measurements only."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from day28.decisions.conformity.criteria import days_of
from day28.decisions.conformity.judging import STATUS, Conformity, assess, verdicts_on, whole_verdict
from day28.decisions.conformity.outlook import USUAL_CORRELATION, error_correlation
from day28.domain.columns import AGE, DATE, STRENGTH, TARGET, TARGET_AGE_DAYS, Kind, describe
from day28.domain.errors import NotEnoughDataError
from day28.domain.settings import SiteSettings
from day28.domain.standards.designations import product_key
from day28.domain.standards.entered import ProductLimits
from day28.domain.standards.request import ConformityRequest
from day28.domain.standards.verdicts import Verdict
from day28.domain.wording import counted
from day28.models.table import as_table, column_names
from day28.operations.decisions.conformity_gaps import gap_notes
from day28.operations.decisions.conformity_period import Period
from day28.operations.forecasting.today import cement_tests, open_standing
from day28.operations.sites.acceptance import SAME_TEST, at_age, named_rows
from day28.operations.sites.open_samples import batch_keys, open_samples
from day28.storage import ledger, quarantine, results
from day28.storage.results import KEY
from day28.storage.sites import Site
from day28.storage.unjudged import unjudged
from day28.storage.workspace import Workspace

if TYPE_CHECKING:
    from day28.models.base import StrengthRegressor

_FORECAST = ["forecast_mpa", "lower_mpa", "upper_mpa"]
# A sample this much older than the newest will not be broken any more.
_OVERDUE = pd.Timedelta(days=2 * TARGET_AGE_DAYS)


@dataclass(frozen=True)
class Standing:
    product: str
    conforms: bool | None
    status: str
    failed: list[Verdict]


def site_conformity(
    workspace: Workspace, site: Site, request: ConformityRequest, today: date | None = None
) -> Conformity:
    """The outlook rests on the forecasts that were issued, and on how their errors have gone together.

    Tests are overdue as of `today`, by default the clock's day at the site.
    """
    with workspace.read() as connection:
        samples, period = _on_record(connection, site, request)
        faults = quarantine.faults(connection, site, flagged=True)
        in_time = ledger.entries(connection, site, latest_only=True, in_time_only=True).set_index(KEY)
    issued, today = open_standing(workspace, site), today or datetime.now(site.zone).date()
    # Neither an old forecast nor the product's own mean may speak for a sample whose results say otherwise.
    unknown = np.where(issued["forecast_mpa"].isna(), issued["far_outside"].astype(bool), ~issued["current"])
    forecasts = issued[_FORECAST].astype(float).assign(unknown=unknown)
    found = _conformity(site, samples, period, forecasts, _correlation(site, samples, in_time), today)
    return replace(found, doubtful=_doubtful(site, samples, faults, found))


def standing(workspace: Workspace, site: Site) -> list[Standing]:
    """Each product's verdict over the default period, without the rest of the report."""
    try:
        with workspace.read() as connection:
            _, period = _on_record(connection, site, ConformityRequest.checked())
    except NotEnoughDataError:
        return []
    found = []
    for key, wanted in period.specifications().items():
        if all(limit.value is None for limit in wanted.requirements):
            found.append(Standing(wanted.product, None, STATUS[None], []))
            continue
        left_out, _ = period.set_aside(key, wanted)
        verdicts = verdicts_on(wanted, site.kind, period.tests_of(key), left_out, period.label)
        conforms, failed = whole_verdict(verdicts, left_out), [v for v in verdicts if v.conforms is False]
        found.append(Standing(wanted.product, conforms, STATUS[conforms], failed))
    return found


def _on_record(
    connection: sa.Connection, site: Site, request: ConformityRequest
) -> tuple[pd.DataFrame, Period]:
    samples = results.samples(connection, site)
    samples = samples.reindex(
        columns=samples.columns.union([DATE[site.kind], site.target.column], sort=False)
    )
    samples[DATE[site.kind]] = pd.to_datetime(samples[DATE[site.kind]])
    operators, held = results.operators(connection, site), unjudged(connection, site)
    return samples, Period.of(site, samples, request, operators, held)


def _doubtful(site: Site, samples: pd.DataFrame, faults: pd.DataFrame, found: Conformity) -> tuple[str, ...]:
    """One lost decimal mark can fail a year's production, so the report names the flagged results in it."""
    judged = faults["column"].isin({verdict.column for verdict in found.verdicts})
    flagged = faults[judged & (faults["status"] == "flagged")]
    rows = named_rows(site, samples.loc[flagged[KEY]]).assign(reason=flagged["reason"].to_numpy())
    rows = rows[rows["key"].isin([product_key(each.product) for each in found.products])]
    if found.end:
        rows = rows[rows["date"].dt.normalize().between(pd.Timestamp(found.start), pd.Timestamp(found.end))]
    return tuple(dict.fromkeys(f"{row.sample}: {row.reason}" for row in rows.itertuples()))


def check_conformity(
    samples: pd.DataFrame,
    designation: str | None = None,
    *,
    standard: str | None = None,
    limits: Mapping[str, float | str] | None = None,
    confirmed: Sequence[str] = (),
    elsewhere: Sequence[str] = (),
    model: "StrengthRegressor | None" = None,
    **request: Any,
) -> Conformity:
    """Verdicts on a table of cement or concrete results, in the product's columns and units.

    Each product is judged by the designation in its name, unless `designation`, `standard` or `limits`
    (by COLUMN.BOUND) says otherwise. `confirmed` names offered figures, and `elsewhere` requirements that
    are judged elsewhere. A fitted `model` forecasts the open samples for the outlook.
    The other arguments are ConformityRequest's: product, months, month, since, until, specimen, age_days.
    """
    own = ProductLimits.checked(
        designation=designation,
        standard=standard,
        values=dict(limits or {}),
        confirmed=confirmed,
        elsewhere=elsewhere,
    )
    asked = ConformityRequest.checked(limits=own, **request)
    names = [name for name in column_names(samples) if isinstance(name, str)]
    kind: Kind = "concrete" if STRENGTH in names else "cement"
    limited = {key.rpartition(".")[0] for key in own.values}
    typed = as_table(
        samples, kind, [name for name in names if describe(name, kind) or name in limited]
    ).columns
    blank = {DATE[kind]: np.datetime64("NaT", "s"), TARGET[kind]: np.nan}
    table = pd.DataFrame(blank | typed, index=pd.RangeIndex(1, len(samples) + 1))
    site = Site(0, "", kind, datetime.min, SiteSettings(), {}, [], None, False)
    forecasts = pd.DataFrame(columns=_FORECAST, dtype=float)
    if model is not None and len(waiting := open_samples(site, table).index):
        inputs = pd.DataFrame(samples).iloc[waiting - 1]
        made = model.forecast(inputs.assign(**{AGE: TARGET_AGE_DAYS}) if kind == "concrete" else inputs)
        forecasts = pd.DataFrame({name: getattr(made, name) for name in _FORECAST}, index=waiting)
    period = Period.of(site, table, asked)
    return _conformity(site, table, period, forecasts.assign(unknown=False), USUAL_CORRELATION, date.today())


def _conformity(
    site: Site,
    samples: pd.DataFrame,
    period: Period,
    forecasts: pd.DataFrame,
    correlation: float,
    today: date,
) -> Conformity:
    """`forecasts` are by sample key; there is no outlook while one of them is `unknown`."""
    unbroken = _unbroken(site, samples, period.rows, period.request)
    unbroken = unbroken[period.reaches(unbroken["date"])].sort_values("date", kind="stable")
    waiting = unbroken[~(unbroken["date"] < period.rows["date"].max() - _OVERDUE)].join(forecasts)
    awaited = _awaited(site, samples, unbroken.index).join(unbroken, on=KEY)
    verdicts, assessed = [], []
    for key, wanted in period.specifications(waiting["key"]).items():
        tests, own = period.tests_of(key), waiting[waiting["key"] == key]
        left_out, withdrawn = period.set_aside(key, wanted)
        notes = gap_notes(period, key, wanted, awaited[awaited["key"] == key], today)
        if unknown := int(own["unknown"].eq(True).sum()):
            lacking = counted(unknown, "open sample has", "open samples have")
            notes.append(f"No outlook until the next run: {lacking} results that no forecast has seen.")
            own = own[:0]
        product, judged = assess(
            wanted, site.kind, tests, own, left_out, withdrawn, correlation, period.label
        )
        assessed.append(replace(product, notes=[*notes, *product.notes]))
        verdicts += judged
    start, end = (day and day.date() for day in (period.start, period.end))
    return Conformity(site.kind, start, end, period.undated, verdicts, assessed)


def _awaited(site: Site, samples: pd.DataFrame, keys: pd.Index) -> pd.DataFrame:
    """The tests that these open samples still lack."""
    tests = [(key, STRENGTH, float(TARGET_AGE_DAYS)) for key in keys]
    tests = cement_tests(samples, keys) if site.kind == "cement" else tests
    return pd.DataFrame(tests, columns=[KEY, "column", AGE]).astype({KEY: "int64", AGE: float})


def _unbroken(
    site: Site, samples: pd.DataFrame, rows: pd.DataFrame, request: ConformityRequest
) -> pd.DataFrame:
    """The samples that lack their 28-day test."""
    keys = open_samples(site, samples).index
    if site.kind == "concrete":
        # Acceptance records often give no recipe; there a test is open while its strength is blank.
        batches = batch_keys(site, samples)
        tests = at_age(rows.drop(batches.index), TARGET_AGE_DAYS)
        broken = tests.groupby(SAME_TEST, dropna=False)[STRENGTH].transform("count")
        keys = keys.union(tests[broken == 0].drop_duplicates(SAME_TEST).index)
        # A batch that was broken a day early or late has had its test.
        tested = at_age(rows, TARGET_AGE_DAYS)[STRENGTH].dropna().index
        keys = keys[~keys.isin(batches.reindex(tested))]
        keys = keys if request.age_days == TARGET_AGE_DAYS else keys[:0]
    return rows.loc[keys, ["date", "key"]]


def _correlation(site: Site, samples: pd.DataFrame, issued: pd.DataFrame) -> float:
    strength = samples[site.target.column]
    if site.kind == "concrete":
        tested = at_age(samples, TARGET_AGE_DAYS)[STRENGTH]
        strength = tested.groupby(batch_keys(site, samples)).mean().rename(index=int)
    errors = ((strength - issued["forecast_mpa"]) / (issued["upper_mpa"] - issued["lower_mpa"])).dropna()
    return error_correlation(errors.to_numpy(), days_of(samples.loc[errors.index, DATE[site.kind]]))
