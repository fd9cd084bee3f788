"""How a site's files are read: what the user said, and what earlier files showed."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from day28.domain.errors import InputError
from day28.domain.reading import Reading as Reading

if TYPE_CHECKING:
    from day28.validation.doubts import Doubt

_CHOICES = {"dates": ("dmy", "mdy", "ymd"), "decimal": ("point", "comma"), "kind": ("cement", "concrete")}


class UnsettledError(InputError):
    """A file that an option would make readable. A prompt or a form can ask for that option.

    `option` is kind, dates, decimal, map or doubt. For map, `headers` are the columns in question.
    `questions` are all that the file leaves open, of which this is the first.
    """

    def __init__(
        self,
        message: str,
        option: str,
        choices: tuple[str, ...] = (),
        headers: tuple[str, ...] = (),
        doubt: "Doubt | None" = None,
    ) -> None:
        super().__init__(message)
        self.option, self.choices, self.headers = option, choices or _CHOICES.get(option, ()), headers
        self.doubt, self.questions = doubt, [self]

    @classmethod
    def of_all(cls, message: str, questions: list["UnsettledError"]) -> Self:
        first = questions[0]
        error = cls(message, first.option, first.choices, first.headers, first.doubt)
        error.questions = questions
        return error

    def settled_by(self, choice: str, options: "ReadOptions") -> "ReadOptions":
        """The options with one of the `choices` added."""
        if self.doubt:
            mapping = next(each.options.mapping for each in self.doubt.choices if each.name == choice)
        elif self.option == "map":
            mapping = {self.headers[0]: choice}
        else:
            said: dict[str, Any] = {self.option: choice}
            return replace(options, **said)
        return replace(options, mapping={**options.mapping, **mapping})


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
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise InputError(f"--{name} cannot be {getattr(self, name)!r}; use {' or '.join(choices)}")
