"""Changes and questions as the API gives them, with each message worded."""

from datetime import datetime

from pydantic import BaseModel


class Change(BaseModel):
    """A value that a load corrected or, where `new` is null, withdrew."""

    key: int
    sample: str
    column: str
    label: str
    old: str
    new: str | None
    reason: str
    place: str


class Option(BaseModel):
    name: str
    label: str


class Question(BaseModel):
    """`suggested` names one of the `choices`. `samples` are the keys of the samples that it is about."""

    id: int
    topic: str
    text: str
    evidence: list[str]
    choices: list[Option]
    suggested: str
    file: str
    load: int
    asked_at: datetime
    samples: list[int]
