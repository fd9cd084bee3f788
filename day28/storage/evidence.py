"""What a training found, as it is stored with each of its model versions."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, PlainSerializer, model_validator
from typing_extensions import TypedDict

from day28.domain.columns import Kind
from day28.domain.messages import Message, verbatim
from day28.domain.production import Practice, practice

EVIDENCE_FORMAT = 2

# Left to the `fallback` of whoever dumps it: the database takes its code, and a reader its words.
_Finding = Annotated[Message, PlainSerializer(lambda message: message, return_type=Any)]


class Score(TypedDict):
    """One method on unseen results. A simple rival has no interval."""

    method: str
    tested: int
    rmse_mpa: float | None
    bias_mpa: float | None
    coverage: float | None
    width_mpa: float | None


class DayScore(Score):
    day: int | float


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class ModelSettings(_Frozen):
    """Those of a site that decide its models."""

    method: str
    swarm: str
    sources: list[str]
    inputs: list[str]


class Basis(_Frozen):
    """What a training rests on. `early_targets` are the keys of the early strengths that need a model."""

    values: int
    results: int
    undone: int
    settings: ModelSettings
    in_question: list[float] = []
    early_targets: list[str] = []
    pours: bool = False

    def practice(self, kind: Kind) -> Practice:
        return practice(kind, self.pours)


class Tuning(_Frozen):
    """A swarm's settings, with the training that found them and its count of results."""

    settings: dict[str, int | float]
    run: int
    results: int


class LoadsSeen(_Frozen):
    """A site's newest load and its undone ones, when a model learned from it."""

    newest: int
    undone: list[int]


class Evidence(_Frozen):
    """`run` counts a target's trainings. `fault` is what the sanity check found wrong with this version.

    `tuning` is by recipe, and `learned_from` by site; format 1 did not keep the latter.
    """

    format: int = EVIDENCE_FORMAT
    run: int
    basis: Basis
    learned_from: dict[str, LoadsSeen | None] | None = None
    tuning: dict[str, Tuning]
    winner: str
    overall: list[Score]
    by_day: list[DayScore]
    transfer: _Finding | None
    fault: _Finding | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        """It has no `format`, and holds sentences."""
        if not isinstance(stored, dict):
            return stored
        sentences = [name for name in ("transfer", "fault") if isinstance(stored.get(name), str)]
        return stored | {name: verbatim(stored[name]) for name in sentences}

    def stored(self) -> dict[str, Any]:
        """As JSON values."""
        return self.model_dump(mode="json", fallback=Message.stored)

    def score_of(self, method: str) -> Score | None:
        return next((score for score in self.overall if score["method"] == method), None)

    @property
    def ranked(self) -> list[Score]:
        """The least error first."""
        return sorted(self.overall, key=lambda score: (score["rmse_mpa"] is None, score["rmse_mpa"]))
