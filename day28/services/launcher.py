"""Starts and stops the service, as a child process that ends when its parent does."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from day28.domain.errors import InputError, WorkspaceError
from day28.domain.hosts import is_loopback
from day28.domain.messages import Message
from day28.operations.access.credentials import list_credentials
from day28.services import children
from day28.storage.workspace import Workspace


@dataclass(frozen=True)
class Listening:
    """Port 0 takes any free one. With a certificate, and its key, the service speaks HTTPS."""

    host: str = "127.0.0.1"
    port: int = 8028
    workers: int = 1
    certificate: str | None = None
    key: str | None = None


@dataclass(frozen=True)
class RunningService:
    url: str
    process: subprocess.Popen[bytes]
    log: Path

    def wait(self) -> None:
        """Until the service ends, which it does of itself only by a fault."""
        if children.exit_code(self.process) != 0:
            raise WorkspaceError("serving.stopped", log=self.log)


@contextmanager
def running_service(workspace: Workspace, listening: Listening) -> Iterator[RunningService]:
    """Serve the workspace for the block, which is entered once requests are answered."""
    if not list_credentials(workspace) and not is_loopback(listening.host):
        raise InputError("serving.needs_credentials", host=listening.host)
    log = workspace.folder("logs") / "service.log"
    # Uploads and the workers' counters pass through here.
    scratch = tempfile.mkdtemp(prefix="service-", dir=workspace.folder("cache"))
    environment = {
        **os.environ,
        "DAY28_WORKSPACE": str(workspace.root),
        "DAY28_LISTENING": json.dumps(asdict(listening)),
        "PROMETHEUS_MULTIPROC_DIR": scratch,
    }
    command = [sys.executable, "-P", "-m", "day28.services.server"]
    pipe = subprocess.PIPE
    try:
        with (
            log.open("ab") as errors,
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, env=environment) as process,
        ):
            try:
                yield RunningService(_url(listening, _port_once_ready(process, listening, log)), process, log)
            finally:
                children.stop(process)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _port_once_ready(process: subprocess.Popen[bytes], listening: Listening, log: Path) -> int:
    seconds = children.START_SECONDS
    try:
        bound = json.loads(children.next_line(process, seconds) or "{}")
        if "refused" in bound:
            raise InputError(Message.from_stored(bound["refused"]))
        if not all(children.next_line(process, seconds) for _ in range(listening.workers)):
            raise WorkspaceError("serving.did_not_start", log=log)
    except TimeoutError:
        raise WorkspaceError("serving.start_timed_out", seconds=seconds, log=log) from None
    return int(bound["port"])


def _url(listening: Listening, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(listening.host, listening.host)
    return f"http{'s' if listening.certificate else ''}://{f'[{host}]' if ':' in host else host}:{port}"
