"""Ends a child process when its parent ends, even one that was killed."""

import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

_LOOK_SECONDS = 0.2


def _at_once() -> None:
    # Every change is one transaction, so none is left half made.
    os._exit(0)


def end_with_input(end: Callable[[], None] = _at_once) -> None:
    """For a subprocess: its parent holds the other end of standard input, which closes however that ends."""
    _after(_wait_for_end_of_input, end)


def end_with_process(pid: int, end: Callable[[], None] = _at_once) -> None:
    """For a subprocess that is told its parent's id."""
    import psutil

    def wait() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            if sys.platform == "win32":
                parent.wait()
                return
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_LOOK_SECONDS)

    _after(wait, end)


def end_with_spawner(end: Callable[[], None] = _at_once) -> None:
    """For a process that multiprocessing started. Any other goes on."""
    if parent := multiprocessing.parent_process():
        _after(parent.join, end)


def _wait_for_end_of_input() -> None:
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        # A waiting read would hang any library that looks at standard input as it loads, as SciPy's do.
        pipe = ctypes.c_void_p(msvcrt.get_osfhandle(0))
        while ctypes.windll.kernel32.PeekNamedPipe(pipe, None, 0, None, None, None):
            time.sleep(_LOOK_SECONDS)
    else:
        os.read(0, 1)


def _after(wait: Callable[[], object], end: Callable[[], None]) -> None:
    def watch() -> None:
        wait()
        end()

    threading.Thread(target=watch, daemon=True).start()
