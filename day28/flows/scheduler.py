"""Keeps the deployments, their schedules and the inboxes in step with the sites, and runs what falls due."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.events import DeploymentEventTrigger
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from day28.domain.errors import cause_of
from day28.domain.messages import Message
from day28.flows import deployed
from day28.flows.pool import deploy_to_pool
from day28.operations.data.inbox import Inboxes
from day28.operations.running.schedules import Job, cron_of, was_missed
from day28.storage.sites import Site, all_sites
from day28.storage.workspace import Workspace

_LOOK_EVERY_SECONDS = 2
_RUNS_AT_ONCE = 2
_FLOWS: dict[Job, Any] = {"monitor": deployed.monitor, "retrain": deployed.retrain}


class Scheduler:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._runner = Runner(
            "day28", query_seconds=3, prefetch_seconds=0, limit=_RUNS_AT_ONCE, pause_on_shutdown=False
        )
        self._inboxes = Inboxes(workspace)
        self._deployments: dict[str, UUID] = {}
        self._schedules: dict[Job, list[tuple[str, str, str]]] = {}

    async def run(self, started: Callable[[], None], going_on: Callable[[], bool]) -> None:
        """Until `going_on` says no. Runs that are under way are then cancelled."""
        await self._deploy("inbox", deployed.inbox)
        await self._look()
        await self._make_up()
        running = asyncio.create_task(self._runner.start())
        while not (self._runner.started or running.done()):
            await asyncio.sleep(0.1)
        started()
        try:
            while going_on() and not running.done():
                await asyncio.wait([running], timeout=_LOOK_EVERY_SECONDS)
                try:
                    await self._look()
                except Exception as error:  # A share that is away or a busy database will be back.
                    deployed.log(
                        self._workspace, "day28", Message("running.could_not_look", cause=cause_of(error))
                    )
        finally:
            with suppress(RuntimeError):
                await self._runner.astop()
            await running

    async def _look(self) -> None:
        now, sites = datetime.now(UTC), all_sites(self._workspace)
        for job, flow in _FLOWS.items():
            wanted = [(site.name, cron_of(site, job), site.settings.timezone) for site in sites]
            # Deploying discards the runs that are already scheduled, so it is done only on a change.
            if wanted != self._schedules.get(job):
                schedules = [_schedule(site, job) for site in sites]
                await self._deploy(job, flow, schedules=schedules, triggers=_triggers(job))
                self._schedules[job] = wanted
        for site_name, files in (await asyncio.to_thread(self._inboxes.ready, now)).items():
            await self._start("inbox", site=site_name, files=list(files.items()))

    async def _make_up(self) -> None:
        for site in all_sites(self._workspace):
            for job in reversed(_FLOWS):
                if was_missed(self._workspace, site, job, datetime.now(UTC)):
                    deployed.log(self._workspace, site.name, Message("running.making_up", job=job))
                    await self._start(job, site=site.name)

    async def _deploy(self, name: str, flow: Any, **options: Any) -> None:
        options["entrypoint_type"] = EntrypointType.MODULE_PATH
        # An inbox is on this machine's disk, so its runs stay here.
        if name in _FLOWS and self._workspace.settings.uses_pool:
            self._deployments[name] = await deploy_to_pool(flow, name, **options)
        else:
            here = {"workspace": str(self._workspace.root)}
            self._deployments[name] = await self._runner.aadd_flow(flow, name, parameters=here, **options)

    async def _start(self, deployment: str, **parameters: Any) -> None:
        async with get_client() as client:
            await client.create_flow_run_from_deployment(self._deployments[deployment], parameters=parameters)


def _schedule(site: Site, job: Job) -> Any:
    zone, slug = site.settings.timezone, f"site-{site.id}"
    return Cron(cron_of(site, job), timezone=zone, parameters={"site": site.name}, slug=slug)


def _triggers(job: Job) -> list[Any]:
    if job != "retrain":
        return []
    on_drift = DeploymentEventTrigger(
        name="retrain on drift",
        expect={deployed.DRIFT_EVENT},
        for_each={"prefect.resource.id"},
        parameters={"site": "{{ event.payload.site }}"},
    )
    return [on_drift]
