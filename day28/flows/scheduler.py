"""Keeps the deployments, their schedules and the inboxes in step with the sites, and runs what falls due."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.schedules import CronSchedule
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from day28.domain.errors import cause_of
from day28.domain.messages import Message
from day28.flows import deployed, lims
from day28.flows.jobs import JOBS, Job
from day28.flows.pool import deploy_to_pool
from day28.operations.data.inbox import Inboxes
from day28.operations.lims.status import Timetable
from day28.operations.running.schedules import cron_of, refused_crons, was_missed
from day28.storage.sites import Site, all_sites
from day28.storage.workspace import Workspace

_LOOK_EVERY_SECONDS = 2
_RUNS_AT_ONCE = 2
_CLOCK_SET_BACK_SECONDS = 60


class Scheduler:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._runner = Runner(
            "day28", query_seconds=3, prefetch_seconds=0, limit=_RUNS_AT_ONCE, pause_on_shutdown=False
        )
        self._inboxes = Inboxes(workspace)
        self._pulls = Timetable(workspace)
        self._deployments: dict[str, UUID] = {}
        self._schedules: dict[str, list[tuple[str, str | None, str]]] = {}
        self._faults: dict[str, Message] = {}
        self._clock_offset = time.time() - time.monotonic()

    async def run(self, started: Callable[[], None], going_on: Callable[[], bool]) -> None:
        """Until `going_on` says no. Runs that are under way are then cancelled."""
        await self._deploy("inbox", deployed.inbox)
        await self._deploy("pull", lims.pull)
        await self._keep_schedules()
        await self._make_up()
        await self._attempt(self._take_files)
        running = asyncio.create_task(self._runner.start())
        while not (self._runner.started or running.done()):
            await asyncio.sleep(0.1)
        started()
        try:
            while going_on() and not running.done():
                await asyncio.wait([running], timeout=_LOOK_EVERY_SECONDS)
                await self._attempt(self._keep_schedules)
                await self._attempt(self._take_files)
                await self._attempt(self._pull)
        finally:
            with suppress(RuntimeError):
                await self._runner.astop()
            await running

    async def _attempt(self, step: Callable[[], Awaitable[None]]) -> None:
        """A share that is away or a busy database will be back. A fault that lasts is logged once."""
        try:
            await step()
            self._faults.pop(step.__name__, None)
        except Exception as error:
            fault = Message("running.could_not_look", cause=cause_of(error))
            if fault != self._faults.get(step.__name__):
                deployed.log(self._workspace, "day28", fault)
            self._faults[step.__name__] = fault

    async def _keep_schedules(self) -> None:
        before, self._clock_offset = self._clock_offset, time.time() - time.monotonic()
        # Prefect has planned its next runs by the old clock, and would wait for those.
        if set_back := before - self._clock_offset > _CLOCK_SET_BACK_SECONDS:
            self._schedules.clear()
        sites = all_sites(self._workspace)
        for job in JOBS:
            having = self._having(job, sites)
            wanted = [(site.name, cron_of(site, job.name), site.settings.timezone) for site in having]
            # Deploying discards the runs that are already scheduled, so it is done only on a change.
            if wanted != self._schedules.get(job.name):
                schedules = [self._schedule(site, job) for site in having]
                await self._deploy(job.name, job.flow, schedules=schedules, triggers=[*job.triggers])
                self._schedules[job.name] = wanted
        if set_back:
            await self._make_up()

    async def _take_files(self) -> None:
        for site_name, files in (await asyncio.to_thread(self._inboxes.ready, datetime.now(UTC))).items():
            await self._start("inbox", site=site_name, files=list(files.items()))

    async def _pull(self) -> None:
        for site_name in self._pulls.due(datetime.now(UTC)):
            await self._start("pull", site=site_name)

    async def _make_up(self) -> None:
        for job in JOBS:
            for site in self._having(job, all_sites(self._workspace)):
                if was_missed(self._workspace, site, job.name, datetime.now(UTC)):
                    deployed.log(self._workspace, site.name, Message("running.making_up", job=job.name))
                    await self._start(job.name, site=site.name)

    def _having(self, job: Job, sites: list[Site]) -> list[Site]:
        return [site for site in sites if cron_of(site, job.name) and job.applies(self._workspace, site)]

    def _schedule(self, site: Site, job: Job) -> Any:
        """All sites share a deployment, so what Prefect refuses of one must not reach it."""
        cron, zone, setting = cron_of(site, job.name), site.settings.timezone, f"{job.name}_cron"
        if refused := refused_crons(site).get(setting):
            news = Message("running.cron_refused", setting=setting, cron=refused, site=site.name)
            deployed.log(self._workspace, site.name, news)
        try:
            CronSchedule(cron=cron, timezone=zone)
        except ValueError:
            deployed.log(self._workspace, site.name, Message("running.zone_refused", zone=zone))
            zone = "UTC"
        return Cron(cron, timezone=zone, parameters={"site": site.name}, slug=f"site-{site.id}")

    async def _deploy(self, name: str, flow: Any, **options: Any) -> None:
        options["entrypoint_type"] = EntrypointType.MODULE_PATH
        # An inbox is on this machine's disk, and a LIMS on its network, so their runs stay here.
        if name not in ("inbox", "pull") and self._workspace.settings.uses_pool:
            self._deployments[name] = await deploy_to_pool(flow, name, **options)
        else:
            here = {"workspace": str(self._workspace.root)}
            self._deployments[name] = await self._runner.aadd_flow(flow, name, parameters=here, **options)

    async def _start(self, deployment: str, **parameters: Any) -> None:
        async with get_client() as client:
            await client.create_flow_run_from_deployment(self._deployments[deployment], parameters=parameters)
