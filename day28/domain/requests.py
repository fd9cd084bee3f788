"""What a person enters: checked strictly, and refused in one line.

`first_fault` is the one place where pydantic's errors become messages. A validator refuses a value by
raising `InputError`, whose message is passed on.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Protocol, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from day28.domain.errors import Day28Error, InputError
from day28.domain.messages import Message, verbatim

_LONGEST_QUOTE = 100


class Invalid(Protocol):
    """Pydantic's ValidationError, or FastAPI's."""

    def errors(self) -> Sequence[Any]: ...


@dataclass(frozen=True)
class Fault:
    """`type` is pydantic's name for it, and `cause` does not name the field."""

    place: tuple[str | int, ...]
    given: Any
    type: str
    cause: Message

    def about(self, name: str, secret: bool = False) -> Message:
        """The whole refusal, for the field as its user knows it. A secret is not quoted."""
        if self.type == "missing":
            return Message("fields.named_missing", name=name)
        if secret or not isinstance(self.given, str | int | float):
            return Message("fields.cannot_be_that", name=name, cause=self.cause)
        given = self.given[:_LONGEST_QUOTE] if isinstance(self.given, str) else self.given
        return Message("fields.cannot_be", name=name, given=given, cause=self.cause)


def first_fault(error: Invalid) -> Fault:
    first = error.errors()[0]
    return Fault(tuple(first["loc"]), first.get("input"), first["type"], _cause(first))


def _cause(fault: Mapping[str, Any]) -> Message:
    context = fault.get("ctx", {})
    match fault["type"]:
        case "value_error":
            raised = context["error"]
            return raised.message if isinstance(raised, Day28Error) else verbatim(str(raised))
        case "missing":
            return Message("fields.missing")
        case "extra_forbidden":
            return Message("fields.unknown")
        case "json_invalid":
            return Message("fields.not_json")
        case "greater_than" | "greater_than_equal" | "less_than" | "less_than_equal":
            ((side, bound),) = context.items()
            return Message("fields.out_of_bounds", side=side, bound=bound)
        case "literal_error" | "enum":
            # Pydantic gives the choices only as their reprs, joined.
            choices = re.findall(r"'(.*?)'", context["expected"]) or re.findall(r"\d+", context["expected"])
            return Message("fields.not_a_choice", choices=choices)
        case "string_too_long":
            return Message("fields.text_too_long", most=context["max_length"])
        case "string_too_short":
            return Message("fields.text_too_short", least=context["min_length"])
        case "too_long":
            return Message("fields.too_many", most=context["max_length"])
        case "too_short":
            return Message("fields.too_few", least=context["min_length"])
        case "string_pattern_mismatch":
            return Message("fields.wrong_form", pattern=context["pattern"])
        case "finite_number":
            return Message("fields.wrong_type", expected="float")
    # The other types begin with what was expected: int_parsing, list_type, date_from_datetime_parsing.
    match fault["type"].partition("_")[0]:
        case "int" | "float" | "bool" | "string" | "date" | "datetime" | "list" | "dict" as expected:
            return Message("fields.wrong_type", expected=expected)
        case "tuple" | "set" | "frozen":
            return Message("fields.wrong_type", expected="list")
        case "model" | "dataclass":
            return Message("fields.wrong_type", expected="dict")
    return verbatim(fault["msg"])


def unknown_setting(name: str, known: Sequence[str]) -> Message:
    if close := get_close_matches(name, known, 1):
        return Message("setting_values.misspelt", name=name, close=close[0])
    return Message("setting_values.unknown", name=name, known=known)


class Entered(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def checked(cls, **fields: Any) -> Self:
        """As the constructor, but a mistake is an InputError."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            fault = first_fault(error)
        # Each entry of `values` has a name of its own.
        is_entry = fault.place[:1] == ("values",) and len(fault.place) > 1
        name = " ".join(map(str, fault.place[1:] if is_entry else fault.place))
        if fault.type == "extra_forbidden":
            raise InputError("fields.named_unknown", name=name, known=list(cls.model_fields))
        if fault.type != "value_error":
            raise InputError(fault.about(name))
        # A validator's message stands alone, unless it is about one entry of many.
        if len(fault.place) > 1:
            raise InputError("fields.at", field=name, cause=fault.cause)
        raise InputError(fault.cause)
