"""A site's connection to its LIMS."""

from pydantic import BaseModel, ConfigDict, Field

ORIGIN = "LIMS query"
"""Stands in place of a file's name in the loads that a pull makes."""
EVERY_MINUTES, TIMEOUT_SECONDS = 15, 300


class Source(BaseModel):
    """`url` has no password in it, and may be shown. `changed` names the column with the time of change.

    With `every_minutes` 0 nothing is scheduled. The last three are the options that a file can have.
    """

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    url: str
    password: str | None = Field(default=None, repr=False)
    query: str
    changed: str | None = None
    every_minutes: int = EVERY_MINUTES
    timeout_seconds: int = TIMEOUT_SECONDS
    mapping: dict[str, str] = Field(default_factory=dict)
    dates: str | None = None
    decimal: str | None = None

    def shown(self) -> dict[str, object]:
        return self.model_dump(exclude={"password"})
