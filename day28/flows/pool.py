"""The work pool from which a fleet's machines take the scheduled runs."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.exceptions import ObjectAlreadyExists
from prefect.settings import temporary_settings
from prefect.workers.process import ProcessWorker

from day28.storage.fleet_settings import WORK_POOL


async def deploy_to_pool(flow: Any, name: str, **options: Any) -> UUID:
    """The runs name no folder, since each worker has its own."""
    await _create_pool()
    deployment = await flow.ato_deployment(
        name, parameters={"workspace": ""}, work_pool_name=WORK_POOL, **options
    )
    return await deployment.aapply()


def work(runs_at_once: int, health_port: int | None, started: Callable[[], None]) -> None:
    """Until Ctrl+C or SIGTERM. Each run is a process of its own."""

    async def take_runs() -> None:
        await _create_pool()
        worker = ProcessWorker(WORK_POOL, prefetch_seconds=0, limit=runs_at_once)
        started()
        await worker.start(with_healthcheck=bool(health_port), printer=lambda *_: None)

    # A script's background job inherits an ignored SIGINT, and could then not be stopped.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    health = {"PREFECT_WORKER_WEBSERVER_HOST": "127.0.0.1", "PREFECT_WORKER_WEBSERVER_PORT": health_port or 0}
    with suppress(KeyboardInterrupt), temporary_settings({**health, "PREFECT_WORKER_QUERY_SECONDS": 3}):
        asyncio.run(take_runs())


async def _create_pool() -> None:
    template = ProcessWorker.get_default_base_job_template()
    async with get_client() as client:
        with suppress(ObjectAlreadyExists):
            await client.create_work_pool(
                WorkPoolCreate(name=WORK_POOL, type=ProcessWorker.type, base_job_template=template)
            )
