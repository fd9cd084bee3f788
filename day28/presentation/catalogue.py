"""The English for each message. The code `sites.unknown` is the entry `unknown` in `words/sites.toml`."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

Interface = Literal["cli", "api", "page"]

WORDS = Path(__file__).parent / "words"


@dataclass(frozen=True)
class Entry:
    """The `text` says what happened, and the `remedy` what to do about it.

    An interface may have a remedy of its own: a flag, a field or a button. `only` marks what one alone meets.
    """

    text: str
    remedy: str = ""
    cli: str | None = None
    api: str | None = None
    page: str | None = None
    only: Interface | None = None

    def remedy_for(self, interface: Interface) -> str:
        own = getattr(self, interface)
        return self.remedy if own is None else own


def entry(code: str) -> Entry:
    area, _, name = code.partition(".")
    return entries(area)[name]


@cache
def entries(area: str) -> dict[str, Entry]:
    with (WORDS / f"{area}.toml").open("rb") as file:
        read = tomllib.load(file)
    return {name: Entry(**each) if isinstance(each, dict) else Entry(each) for name, each in read.items()}
