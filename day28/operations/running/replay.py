"""Runs the loop day by day over a file's history, in a scratch workspace."""

import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import partial

from day28.domain.errors import InputError, NotEnoughDataError
from day28.domain.messages import Message
from day28.domain.progress import Progress, silent
from day28.operations.data.ingest import LabFile, ingest
from day28.operations.forecasting.forecast import issue_forecasts
from day28.operations.kinds.learning import LEARNING
from day28.operations.monitoring.breaches import record_breaches
from day28.operations.running.loop import Steps, follow_results
from day28.operations.running.replay_outcome import Replay, replay_outcome
from day28.operations.sites.pour_inputs import site_practice
from day28.operations.sites.recall import current_samples
from day28.operations.sites.settings import check_settings
from day28.operations.training.train import train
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
    """`read` gives the files for a workspace and site. Nothing is left behind."""
    # Naming a workspace creates nothing, so a bad file leaves no trace.
    empty = Workspace(workspace.root / "cache" / "no-site")
    files = read(empty, SITE)
    check_settings(empty, SITE, files[0].kind, settings)
    with tempfile.TemporaryDirectory(
        prefix="replay-", dir=workspace.folder("cache"), ignore_cleanup_errors=True
    ) as folder:
        scratch = Workspace(folder)
        for line in ingest(scratch, SITE, files, now, settings).lines(where_to_look=False):
            progress(line)
        site = get_site(scratch, SITE)
        offered = [
            recipe.name
            for recipe in LEARNING[site_practice(scratch, site)].recipes(scratch, site, site.target)
        ]
        for method in set(methods) - set(offered):
            raise InputError("replay.unknown_method", method=method, kind=site.kind, offered=offered)
        evenings = _evenings(scratch, site, now, start)
        for number, evening in enumerate(evenings):
            if not number or evening.month != evenings[number - 1].month:
                progress(Message("replay.month", day=evening.date()))
            _live_through(scratch, evening.astimezone(UTC), now, methods)
        site = get_site(scratch, SITE)
        if not site.champion:
            raise NotEnoughDataError("replay.never_enough", age=site.target.age_days)
        return replay_outcome(scratch, site, [file.name for file in files], evenings)


def _live_through(
    scratch: Workspace, evening: datetime, loaded_at: datetime, methods: Collection[str]
) -> None:
    # What has no date, or is not due yet, counts as known at the load, and so stays out.
    as_of = min(evening, loaded_at - timedelta(microseconds=1))
    site = get_site(scratch, SITE)
    steps = Steps(
        first_alarms=lambda *_: record_breaches(scratch, site, current_samples(scratch, site, as_of), as_of),
        # Each result arrives on its day, so none is ever missed; and nobody is notified of the past.
        alarms=lambda *_: None,
        train=partial(train, as_of=as_of, only=methods),
        forecast=partial(issue_forecasts, as_of=as_of),
    )
    with suppress(NotEnoughDataError):
        follow_results(scratch, SITE, as_of, "replay", silent, steps)


def _evenings(scratch: Workspace, site: Site, loaded_at: datetime, start: date | None) -> list[datetime]:
    """The end of each day that brought a result, by default after a year or a third of those days."""
    with scratch.read() as connection:
        versions = results.history(connection, site)
    versions = versions[versions["known_at"] < loaded_at].dropna(subset=["number", "text"], how="all")
    versions = versions.drop_duplicates([KEY, "name"], keep="last")
    if not (versions["name"] == site.target.column).any():
        raise InputError("replay.no_dates", column=site.date_column)
    days = sorted(set(versions["known_at"].dt.tz_convert(site.zone).dt.date))
    start = start or min(days[0] + _LONGEST_LEAD_IN, days[len(days) // 3])
    if start > days[-1]:
        raise InputError("replay.late_start", last=days[-1])
    return [datetime.combine(day, time(23, 59, 59), site.zone) for day in days if day >= start]
