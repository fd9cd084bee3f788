"""Printing: results on standard output, progress and errors on standard error."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from day28.domain.messages import Message

# Text from a lab's file must not be able to steer the terminal.
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def at_terminal() -> bool:
    """Whether a person is there to be asked."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def say(text: str | Message = "") -> None:
    print(_CONTROL.sub(" ", str(text)))


def progress(text: str | Message) -> None:
    print(_CONTROL.sub(" ", str(text)), file=sys.stderr, flush=True)


def fail(message: str) -> None:
    progress("day28: " + " ".join(message.splitlines()))


def say_json(result: Any) -> None:
    """Dataclasses, messages, times and paths are understood; NaN becomes null."""
    from day28.presentation.voice import PLAIN

    print(json.dumps(PLAIN.as_json(result), indent=2))


def say_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Columns of text, aligned whatever the script."""
    from rich.cells import cell_len, set_cell_size

    lines = [header, *rows]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        say("  ".join(map(set_cell_size, line, widths)).rstrip())
