"""What heads Today, the overview, the daily report and a run's summary, and what could not be judged."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import pandas as pd

from day28.domain.columns import DATE
from day28.domain.standards.limits import Specification, product_name
from day28.domain.wording import chance, counted, long_date
from day28.monitoring.charts import lack_for_charts
from day28.monitoring.history import history
from day28.operations.data.questions import open_questions
from day28.operations.decisions.conformity import Standing
from day28.operations.forecasting.today import Today, site_today
from day28.operations.monitoring.alerts import list_alerts
from day28.operations.monitoring.breaches import standings
from day28.operations.monitoring.notices import far_line, limit_name, new_product_line
from day28.operations.sites.limits import product_specification
from day28.operations.sites.naming import products
from day28.operations.sites.recall import current_samples, remembered
from day28.storage.alerts import Alert
from day28.storage.results import KEY
from day28.storage.sites import Site, site_time
from day28.storage.unjudged import QUARANTINED, WITHDRAWN, unjudged
from day28.storage.workspace import Workspace

_SETTLED_SHOWN = timedelta(days=180)
_IN_PRODUCTION = pd.Timedelta(days=90)
_NAMED = 3
_DORMANT_DAYS = 60
_NEWEST_ROWS = 400


@dataclass(frozen=True)
class Attention:
    """`risk_gaps` and `alert_gaps` say, in clauses, what the counts of risks and of alerts leave out."""

    site: Site
    today: Today
    alerts: list[Alert]  # open; breaches first
    lasting: list[Alert]  # no longer open, but not over
    failing: list[Standing]
    questions: list[str]
    quarantined: int
    risk_gaps: list[str]
    alert_gaps: list[str]

    @property
    def urgent(self) -> list[Alert]:
        return [alert for alert in self.alerts if alert.urgent]

    @property
    def gaps(self) -> list[str]:
        return list(dict.fromkeys([*self.risk_gaps, *self.alert_gaps]))

    @property
    def failing_names(self) -> str:
        return ", ".join(product_name(each.product) for each in self.failing)

    def risk_lines(self) -> list[str]:
        return [
            f"At risk: {len(rows)} of {product_name(str(product))}, with a chance of up to "
            f"{chance(rows['probability_below'].max())} of less than {limit_name(self.site, str(product))}."
            for product, rows in self.today.risky.groupby("product")
        ]

    def unfamiliar_lines(self) -> list[tuple[int, str]]:
        """New products and the newest samples that are far outside, each with a sample's key."""
        new, far = self.today.new_products.tail(_NAMED), self.today.far_outside.head(_NAMED)
        return [(row.Index, new_product_line(row)) for row in new.itertuples()] + [
            (row.Index, far_line(self.site, row)) for row in far.itertuples()
        ]

    def lines(self) -> list[str]:
        """For a terminal, the most urgent first."""
        lines = [f"Alert {alert.id}: {alert.text}" for alert in self.alerts]
        lines += [f"Still so: {alert.sentence}" for alert in self.lasting]
        lines += [f"Does not conform: {self.failing_names}"] * bool(self.failing)
        lines += [f"Question: {text}" for text in self.questions]
        if self.questions:
            lines.append(
                f"Answer with day28 questions --site {self.site.name}, "
                f"or at /sites/{self.site.name}/quarantine in the dashboard."
            )
        lines += self.risk_lines() + [line for _, line in self.unfamiliar_lines()]
        return lines + [f"Not judged: {'; '.join(self.gaps)}."] * bool(self.gaps)


def attention(workspace: Workspace, site: Site, now: datetime) -> Attention:
    local = site_time(site, now)
    today, alerts = site_today(workspace, site, local.date()), list_alerts(workspace, site)
    questions = [question.text for question in open_questions(workspace, site)]
    unused = _unused(workspace, site)
    quarantined = int((unused["state"] == QUARANTINED).sum())
    asked = _clause(len(questions), "question is open", "questions are open")
    doubted = int(today.waiting.index.isin(unused[KEY].dropna()).sum())
    return Attention(
        site,
        today,
        sorted(
            (alert for alert in alerts if alert.open),
            key=lambda each: (each.kind != "breach", not each.urgent),
        ),
        [alert for alert in alerts if not alert.open and _lasts(alert, local)],
        [each for each in standings(workspace, site) if each.conforms is False],
        questions,
        quarantined,
        _risk_gaps(site, today, doubted) + asked,
        [
            *_unwatched(workspace, site),
            *_dormant(today, local),
            *_clause(quarantined, "value is in quarantine", "values are in quarantine"),
            *asked,
        ],
    )


def _lasts(alert: Alert, today: datetime) -> bool:
    weaker = alert.kind in ("deepening", "creep") or (alert.shift_mpa or 0) < 0
    recent = today.date() - alert.since <= _SETTLED_SHOWN
    return alert.state == "ongoing" or (alert.state == "settled" and weaker and recent)


def _clause(count: int, one: str, many: str) -> list[str]:
    return [counted(count, one, many)] if count else []


def _risk_gaps(site: Site, today: Today, doubted: int) -> list[str]:
    one, many = ("sample", "samples") if site.kind == "cement" else ("batch", "batches")
    counts = {
        "no forecast": today.without_forecast,
        "a forecast from before the newest results or limits": today.outdated,
        "no limit for 28-day strength": today.without_limit,
        "no recipe to forecast from": today.without_recipe,
        "a value in quarantine or in question": doubted,
        "inputs far outside the earlier ones": len(today.far_outside),
    }
    return [
        clause
        for what, count in counts.items()
        for clause in _clause(count, f"open {one} has {what}", f"open {many} have {what}")
    ] + _clause(len(today.left_behind), f"older {one} is not counted", f"older {many} are not counted")


@remembered(256)
def _unused(workspace: Workspace, site: Site) -> pd.DataFrame:
    with workspace.read() as connection:
        values = unjudged(connection, site)
    return values.loc[values["state"] != WITHDRAWN, [KEY, "state"]]


@remembered(256)
def _unwatched(workspace: Workspace, site: Site) -> list[str]:
    samples = current_samples(workspace, site)
    dates = samples[DATE[site.kind]]
    made = products(samples)[~(dates < dates.max() - _IN_PRODUCTION)].unique()
    limits = {product_name(name): product_specification(site, name) for name in made}
    free = [name for name, wanted in limits.items() if not _has_limit(wanted)]
    unconfirmed = [
        name
        for name, wanted in limits.items()
        if name not in free
        and any(each.value is None and each.column in samples for each in wanted.requirements)
    ]
    gaps = _naming("no limit is set for", free) + _naming("a limit is not confirmed for", unconfirmed)
    # The newest samples nearly always settle it, which spares a long history.
    lack = _lack_for_charts(site, samples.tail(_NEWEST_ROWS)) and _lack_for_charts(site, samples)
    return [*gaps, lack] if lack else gaps


def _lack_for_charts(site: Site, samples: pd.DataFrame) -> str | None:
    inputs = [name for name in samples if site.is_input(name)]
    past = history(site.kind, samples, pd.DataFrame(), inputs, datetime.max)
    return lack_for_charts(past) if past else "the results have no dates, so no change can be seen"


def _has_limit(wanted: Specification) -> bool:
    return bool(wanted.limit_28d_mpa) or any(limit.value is not None for limit in wanted.requirements)


def _naming(clause: str, names: list[str]) -> list[str]:
    others = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return [f"{clause} {', '.join(names[:_NAMED])}{others}"] if names else []


def _dormant(today: Today, now: datetime) -> list[str]:
    old = today.newest is not None and (now - today.newest).days > _DORMANT_DAYS
    return [f"there is no sample since {long_date(today.newest)}"] if old and today.newest else []
