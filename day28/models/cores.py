"""Independent pieces of work on all cores, with the same results as on one."""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count

Piece = TypeVar("Piece")
Result = TypeVar("Result")

# Beyond this the threads mostly wait for the interpreter's lock.
_MAX_THREADS = 4


def on_all_cores(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """`work` should spend its time in a library that runs on one thread and releases the interpreter.

    Unlike those libraries' own threads, these sleep while they wait, so a busy computer does not stall
    them. A worker process keeps to one core, since its fellows have the others.
    """
    if len(pieces) < 2 or multiprocessing.parent_process():
        return [work(piece) for piece in pieces]
    with ThreadPoolExecutor(min(cpu_count(), _MAX_THREADS)) as threads:
        return list(threads.map(work, pieces))
