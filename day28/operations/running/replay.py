"""Runs the loop day by day over a file's history, in a scratch workspace."""

import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import partial

import pandas as pd

from day28.domain.columns import DATE
from day28.domain.errors import InputError, NotEnoughDataError
from day28.domain.progress import Progress, silent
from day28.operations.data.ingest import LabFile, ingest
from day28.operations.forecasting.forecast import issue_forecasts
from day28.operations.monitoring.breaches import record_breaches
from day28.operations.monitoring.monitor import raise_alerts
from day28.operations.running.loop import Steps, follow_results
from day28.operations.sites.settings import check_settings
from day28.operations.training.recipes import recipes
from day28.operations.training.train import train
from day28.presentation.reports.replay import Replay, report_replay
from day28.storage import results
from day28.storage.results import KEY
from day28.storage.sites import Site, get_site
from day28.storage.workspace import Workspace

SITE = "replay"
_LONGEST_LEAD_IN = timedelta(days=365)


def replay(
    workspace: Workspace,
    read: Callable[[Workspace, str], Sequence[LabFile]],
    now: datetime,
    settings: Mapping[str, str],
    methods: Collection[str] = ("auto",),
    start: date | None = None,
    progress: Progress = silent,
) -> Replay:
    """`read` gives the files for a workspace and site. Only the report is left behind."""
    # Naming a workspace creates nothing, so a bad file leaves no trace.
    empty = Workspace(workspace.root / "cache" / "no-site")
    files = read(empty, SITE)
    check_settings(empty, SITE, files[0].kind, settings)
    with tempfile.TemporaryDirectory(
        prefix="replay-", dir=workspace.folder("cache"), ignore_cleanup_errors=True
    ) as folder:
        scratch = Workspace(folder)
        for line in ingest(scratch, SITE, files, now, settings).lines():
            progress(line.partition("; see day28")[0])
        site = get_site(scratch, SITE)
        offered = [recipe.name for recipe in recipes(scratch, site)]
        for method in set(methods) - set(offered):
            raise InputError(f"{method!r} is no method for {site.kind}; choose from {', '.join(offered)}")
        past = _Past(scratch, site, now)
        evenings = past.evenings(start)
        for number, evening in enumerate(evenings):
            if not number or evening.month != evenings[number - 1].month:
                progress(f"Replaying {evening:%B %Y}")
            _live_through(scratch, evening.astimezone(UTC), past.known_at(evening), methods)
        site = get_site(scratch, SITE)
        if not site.champion:
            raise NotEnoughDataError(
                "the history never has enough 28-day results for a model; add older ones"
            )
        names = [file.name for file in files]
        return report_replay(scratch, site, names, evenings, workspace.folder("replays"))


def _live_through(scratch: Workspace, now: datetime, known: pd.DataFrame, methods: Collection[str]) -> None:
    steps = Steps(
        first_alarms=lambda *_: record_breaches(scratch, get_site(scratch, SITE), known, now),
        # Each result arrives on its day, so none is ever missed; and nobody is notified of the past.
        alarms=lambda *_: None,
        raise_alerts=partial(raise_alerts, known=known),
        train=partial(train, known=known, only=methods),
        forecast=partial(issue_forecasts, known=known),
    )
    with suppress(NotEnoughDataError):
        follow_results(scratch, SITE, now, "replay", silent, steps)


class _Past:
    """The record in memory, each value with the time at which the lab had it."""

    def __init__(self, scratch: Workspace, site: Site, loaded_at: datetime) -> None:
        with scratch.read() as connection:
            versions = results.history(connection, site)
        # What has no date, or is not due yet, counts as known at the load.
        versions = versions[versions["known_at"] < loaded_at].dropna(subset=["number", "text"], how="all")
        versions = versions.drop_duplicates([KEY, "name"], keep="last")
        if not (versions["name"] == site.target.column).any():
            raise InputError(
                f"a replay needs strengths with past dates; give the dates in a {DATE[site.kind]} column"
            )
        self._zone = site.zone
        self._samples = results.widen(versions, site, [KEY])
        times = versions.assign(seconds=versions["known_at"].map(pd.Timestamp.timestamp))
        self._seconds = times.pivot(index=KEY, columns="name", values="seconds").reindex_like(self._samples)
        self._days = sorted(set(versions["known_at"].dt.tz_convert(self._zone).dt.date))

    def known_at(self, now: datetime) -> pd.DataFrame:
        """What `results.samples` would give, without asking the database."""
        known = self._seconds <= now.timestamp()
        return self._samples.where(known).loc[known.any(axis="columns"), known.any()]

    def evenings(self, start: date | None) -> list[datetime]:
        """The end of each day that brought a result, by default after a year or a third of those days."""
        first, last = self._days[0], self._days[-1]
        start = start or min(first + _LONGEST_LEAD_IN, self._days[len(self._days) // 3])
        if start > last:
            raise InputError(f"the history ends on {last}; give a --start before that")
        return [datetime.combine(day, time(23, 59, 59), self._zone) for day in self._days if day >= start]
