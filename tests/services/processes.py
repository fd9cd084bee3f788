"""Servers as real processes on loopback."""

import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx
import psutil

from tests.waiting import wait_until

BIN = Path(sys.executable).parent
PATIENCE = 120


@contextmanager
def started(*command, **options):
    with psutil.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                family = process.children(recursive=True)
                process.terminate()
                for left in psutil.wait_procs([process, *family], 20)[1]:
                    left.kill()


def reach(url):
    return httpx.Client(base_url=url, trust_env=False, timeout=PATIENCE, headers={"Connection": "close"})


def listeners(process):
    family = [process, *process.children(recursive=True)]
    return {each.laddr.ip for one in family for each in one.net_connections() if each.status == "LISTEN"}


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


until = partial(wait_until, seconds=PATIENCE)
