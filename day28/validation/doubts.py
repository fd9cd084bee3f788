"""A part of a file that has two readings. The reader leaves it out, and a person chooses."""

from dataclasses import dataclass

from day28.domain.messages import Message
from day28.validation.options import ReadOptions


@dataclass(frozen=True)
class Choice:
    """`name` is what is typed to choose it. The file is then read again with these `options`."""

    name: str
    label: Message
    options: ReadOptions


@dataclass(frozen=True)
class Doubt:
    """`key` is the same in every save that has this doubt. The first choice is the suggested one.

    `columns` are the product's columns that lack values until it is settled.
    """

    key: str
    text: Message
    evidence: tuple[Message, ...]
    choices: tuple[Choice, ...]
    columns: tuple[str, ...] = ()
