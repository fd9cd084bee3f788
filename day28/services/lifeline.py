"""Ends a child process when its parent ends, even one that was killed."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress


def _at_once() -> None:
    # Every change is one transaction, so none is left half made.
    os._exit(0)


def end_with_input(end: Callable[[], None] = _at_once) -> None:
    """For a subprocess: its parent holds the other end of standard input, which closes however that ends."""
    _after(lambda: os.read(0, 1), end)


def end_with_process(pid: int, end: Callable[[], None] = _at_once) -> None:
    """For a subprocess that is told its parent's id. Unlike a read of standard input, it blocks no import."""
    import psutil

    def wait() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)

    _after(wait, end)


def end_with_spawner(end: Callable[[], None] = _at_once) -> None:
    """For a process that multiprocessing started. Any other goes on."""
    if parent := multiprocessing.parent_process():
        _after(parent.join, end)


def _after(wait: Callable[[], object], end: Callable[[], None]) -> None:
    def watch() -> None:
        wait()
        end()

    threading.Thread(target=watch, daemon=True).start()
