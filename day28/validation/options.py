"""What a user can say about how a file is read, and the error that asks for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from day28.domain.errors import InputError
from day28.domain.messages import Message
from day28.domain.reading import Reading as Reading
from day28.validation.vocabulary import unit_named

if TYPE_CHECKING:
    from day28.validation.doubts import Doubt

CHOICES = {"dates": ("dmy", "mdy", "ymd"), "decimal": ("point", "comma"), "kind": ("cement", "concrete")}


@dataclass(frozen=True)
class ReadOptions:
    """`mapping` takes a header to COLUMN, COLUMN:UNIT, input, keep or ignore.

    "SHEET!HEADER" is a header on one sheet. "sheet NAME" and "rows LABEL" can be ignore or samples, and a
    sheet's name can be its product.

    `dates` and `decimal` settle the columns that can be read in two ways, and `kind` a new site
    whose file does not show whether it is cement or concrete.
    """

    mapping: Mapping[str, str] = field(default_factory=dict)
    dates: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheets: tuple[str, ...] = ()
    kind: str | None = None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (given := getattr(self, name)) not in (None, *choices):
                raise InputError("reading.unknown_choice", option=name, given=given, choices=choices)


class UnsettledError(InputError):
    """A file that an option would make readable. A prompt or a form can ask for that option.

    `option` is kind, dates, decimal, map or doubt. For map, `headers` are the columns in question.
    `questions` are all that the file leaves open, of which this is the first.
    """

    def __init__(
        self,
        cause: Message,
        remedy: Message,
        option: str,
        choices: tuple[str, ...] = (),
        headers: tuple[str, ...] = (),
        doubt: "Doubt | None" = None,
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

    def as_doubt(self) -> "Doubt":
        """For a question that waits in the record, or a form."""
        from day28.validation.doubts import Choice, Doubt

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
