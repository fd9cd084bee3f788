"""A part of a file that has two readings. The reader leaves it out or stops, and a person chooses."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from day28.domain.errors import InputError
from day28.domain.messages import Message
from day28.validation.options import CHOICES, ReadOptions
from day28.validation.vocabulary import unit_named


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


class UnsettledError(InputError):
    """A file that an option would make readable. A prompt or a form can ask for that option.

    `option` is kind, dates, decimal, map or doubt. For map, `headers` are the columns in question.
    `questions` are all that the `file` leaves open, of which this is the first.
    """

    def __init__(
        self,
        cause: Message,
        remedy: Message,
        option: str,
        choices: tuple[str, ...] = (),
        headers: tuple[str, ...] = (),
        doubt: Doubt | None = None,
    ) -> None:
        super().__init__("doubts.unsettled", cause=cause, remedy=remedy)
        self.cause, self.remedy = cause, remedy
        self.option, self.choices, self.headers = option, choices or CHOICES.get(option, ()), headers
        self.doubt, self.questions = doubt, [self]
        self.file = ""

    @classmethod
    def of_all(cls, message: Message, questions: list["UnsettledError"]) -> Self:
        first = questions[0]
        error = cls(first.cause, first.remedy, first.option, first.choices, first.headers, first.doubt)
        error.questions = questions
        reword(error, message)
        return error

    def as_doubt(self) -> Doubt:
        """For a question that waits in the record, or a form."""
        if self.doubt:
            return self.doubt
        choices = (
            Choice(name, self._label(name), self.settled_by(name, ReadOptions())) for name in self.choices
        )
        key = " ".join([self.option, *self.headers])
        return Doubt(key, Message("doubts.stated", cause=self.cause), (), tuple(choices))

    def _label(self, choice: str) -> Message:
        if self.option == "map":
            return Message("doubts.in_unit", unit=unit_named(choice.partition(":")[2]))
        return Message("doubts.option", choice=choice)

    def settled_by(self, choice: str, options: ReadOptions) -> ReadOptions:
        """The options with one of the `choices` added."""
        if self.doubt:
            mapping = next(each.options.mapping for each in self.doubt.choices if each.name == choice)
        elif self.option == "map":
            mapping = {self.headers[0]: choice}
        else:
            said: dict[str, Any] = {self.option: choice}
            return replace(options, **said)
        return replace(options, mapping={**options.mapping, **mapping})


def reword(error: InputError, message: Message) -> None:
    """Gives an error another message, and keeps its class and what it asks."""
    error.message, error.args = message, (message,)


def choose_mapping(mappings: list[Mapping[str, str]]) -> Message:
    """The remedy where any one of these mappings would do."""
    flags = [
        [Message("doubts.map_flag", header=header, target=target) for header, target in mapping.items()]
        for mapping in mappings
    ]
    return Message("doubts.choose_mapping", choices=[Message("doubts.flags", flags=each) for each in flags])
