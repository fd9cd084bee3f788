"""Starts the Prefect server, the service and the scheduler together, and stops them together."""

import asyncio
import json
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from day28.domain.errors import WorkspaceError
from day28.flows.engine import using_prefect
from day28.services.launcher import Listening, running_service
from day28.storage.disks import make_private
from day28.storage.files import replace_atomically
from day28.storage.workspace import Workspace


def run_unattended(workspace: Workspace, listening: Listening, started: Callable[[str], None]) -> None:
    """Until Ctrl+C or SIGTERM. `started` is given the service's URL once everything runs."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The runs are processes of their own, and their scratch files hold lab data.
    os.environ["TMPDIR"] = str(workspace.folder("cache", "scratch"))
    with (
        _alone(workspace),
        running_service(workspace, listening) as service,
        using_prefect(workspace, scheduling=True) as server,
        _published(workspace),
    ):
        from day28.flows.scheduler import Scheduler

        stop = threading.Event()

        def begin() -> None:
            # Only now, since Prefect's runner sets a handler of its own as it starts.
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: stop.set())
            started(service.url)

        def going_on() -> bool:
            return not stop.is_set() and all(
                part.poll() is None for part in (server, service.process) if part
            )

        asyncio.run(Scheduler(workspace).run(begin, going_on))
        if not stop.is_set():
            server_log = workspace.folder("prefect", "up") / "server.log"
            log = server_log if server and server.poll() is not None else service.log
            raise WorkspaceError("running.part_stopped", log=log)


@contextmanager
def _alone(workspace: Workspace) -> Iterator[None]:
    try:
        held = FileLock(workspace.folder("locks") / "day28.up.lock").acquire(timeout=0)
    except Timeout:
        raise WorkspaceError("running.already_up", workspace=workspace.root) from None
    with held:
        yield


@contextmanager
def _published(workspace: Workspace) -> Iterator[None]:
    """The server's address and password, for its owner's `prefect` command."""
    path = workspace.folder("prefect", "up") / "client.json"
    names = ("PREFECT_API_URL", "PREFECT_API_AUTH_STRING")
    with replace_atomically(path) as draft:
        make_private(draft)
        draft.write_text(json.dumps({name: os.environ.get(name) for name in names}), encoding="utf-8")
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
