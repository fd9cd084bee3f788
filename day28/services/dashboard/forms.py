"""The base of every form's model. A route takes one as `form: Annotated[ItsForm, Form()]`."""

from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, model_validator

from day28.domain.errors import InputError
from day28.domain.requests import first_fault


class PageForm(BaseModel):
    """Texts are trimmed, and an empty field counts as not sent.

    Controls named `value.so3_pct`, `value.blaine_m2_kg` and so on arrive together in a field
    `value: dict[str, str]`, the empty ones too.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _tidied(cls, sent: dict[str, Any]) -> dict[str, Any]:
        single: dict[str, Any] = {}
        groups: dict[str, dict[str, Any]] = {}
        for name, value in sent.items():
            value = value.replace("\0", "").strip() if isinstance(value, str) else value
            group, dot, member = name.partition(".")
            if dot:
                groups.setdefault(group, {})[member] = value
            elif value != "":
                single[name] = value
        return single | groups


def form_error(error: RequestValidationError) -> InputError:
    """A validator's own message is whole. Any other fault names its field."""
    fault = first_fault(error)
    return InputError(fault.cause if fault.type == "value_error" else fault.about(str(fault.place[-1])))
