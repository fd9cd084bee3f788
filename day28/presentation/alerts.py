"""An alert as programs get it, from the API and the command line."""

from datetime import date, datetime
from typing import Literal, Self

from pydantic import BaseModel, Field

from day28.presentation.voice import Voice
from day28.storage.alerts import Alert, AlertKind, State


class WordedAlert(BaseModel, title="Alert"):
    id: int
    key: str
    raised_at: datetime
    column: str
    product: str | None
    direction: Literal["up", "down"]
    since: date
    shift_mpa: float | None
    sentence: str
    code: str = Field(description="Names the sentence, and stays the same when its wording changes.")
    state: State
    historic: bool
    action: str
    answered_at: datetime | None
    acknowledged_at: datetime | None
    acknowledged_by: str | None
    kind: AlertKind

    @classmethod
    def of(cls, alert: Alert, voice: Voice) -> Self:
        worded = {
            "sentence": voice.say(alert.sentence),
            "action": voice.say(alert.action) if alert.action else "",
            "code": alert.sentence.code,
        }
        return cls.model_validate(vars(alert) | worded)
