"""Alerts on results that stop arriving: one test, some inputs, or everything."""

from collections.abc import Iterator
from datetime import date, datetime
from itertools import groupby

import numpy as np

from day28.domain.columns import AGE, WATER, components
from day28.domain.messages import Message
from day28.domain.products import products
from day28.monitoring.arrivals import Arrivals, Shortfall, arrivals
from day28.monitoring.history import as_date, day_number
from day28.operations.monitoring.findings import Finding
from day28.operations.sites.recall import current_samples
from day28.storage import unattended
from day28.storage.sites import Site, site_time
from day28.storage.workspace import Workspace

_LEAST_PATIENCE_DAYS = 5  # Easter
_FIRST_PATIENCE_DAYS = 7
_LEAST_DUE_DAYS = 3
_GAPS_KEPT = 10
_TOGETHER_DAYS = 14
_NEWS_DAYS = 60
_GIVEN_UP_DAYS = 180
_STOPPED = 0.95


def silences(workspace: Workspace, site: Site, now: datetime) -> Iterator[Finding]:
    samples, today = current_samples(workspace, site), site_time(site, now).date()
    # An empty component is one that the mix does without.
    unwatched = {AGE, *components(samples)} - {WATER}
    inputs = [name for name in samples if site.is_input(name) and name not in unwatched]
    with workspace.read() as connection:
        loaded = sorted({site_time(site, at).date() for at in unattended.load_times(connection, site)})
    if not loaded or not (record := arrivals(site.kind, samples, products(samples), inputs)):
        return
    # What fell due after the last load cannot be in it, and is told of as one silence.
    yield from _missing(record.shortfalls(min(loaded[-1], today)), day_number(today))
    yield from _silent(site, record, loaded, today)


def _silent(site: Site, record: Arrivals, loaded: list[date], today: date) -> Iterator[Finding]:
    """A lab that loads once a week or once a month is given half as long again."""
    gaps = np.diff([day_number(day) for day in loaded[-_GAPS_KEPT - 1 :]])
    usual = 1.5 * np.quantile(gaps, 0.8, method="nearest") if len(gaps) else _FIRST_PATIENCE_DAYS
    patience = max(_LEAST_PATIENCE_DAYS, usual)
    if (today - loaded[-1]).days > patience and record.due_days(loaded[-1], today) >= _LEAST_DUE_DAYS:
        yield Finding(
            subject="everything",
            column=site.target.column,
            product=None,
            since=loaded[-1],
            sentence=Message("alerts.nothing_arrives", since=loaded[-1]),
            action=Message("alerts.check_the_file"),
        )


def _missing(shortfalls: list[Shortfall], today: int) -> Iterator[Finding]:
    """Tests of one age that went missing together, as when an instrument is down, are one finding."""

    def scope(each: Shortfall) -> tuple[str, float]:
        return each.product or "", each.quantity.age_days

    ordered = sorted(shortfalls, key=lambda each: (scope(each), each.crossed, each.quantity.name))
    for _, same in groupby(ordered, scope):
        left = list(same)
        while left:
            together = [each for each in left if abs(each.since - left[0].since) <= _TOGETHER_DAYS]
            left = [each for each in left if each not in together]
            yield _finding(together, today)


def _finding(together: list[Shortfall], today: int) -> Finding:
    lead, since = together[0], as_date(min(each.since for each in together))
    given_up = not lead.quantity.is_target and today - lead.crossed > _GIVEN_UP_DAYS
    return Finding(
        subject=f"{lead.quantity.name} {lead.product or ''}",
        column=lead.quantity.column,
        product=lead.product,
        since=since.date(),
        sentence=Message(
            "alerts.tests_stopped" if lead.missing_share >= _STOPPED else "alerts.tests_missing",
            tests=[each.quantity.label for each in together],
            product=lead.product,
            share=lead.missing_share,
            since=since.date(),
        ),
        action=Message(
            "alerts.not_judged_meanwhile" if lead.quantity.is_target else "alerts.forecast_without"
        ),
        news=not given_up and today - lead.last - lead.quantity.age_days <= _NEWS_DAYS,
        state="settled" if given_up else "ongoing",
    )
