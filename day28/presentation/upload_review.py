"""The form on which a person confirms how an upload is read, and answers what it leaves open."""

import json
from dataclasses import dataclass, field

from day28.domain.columns import Kind, in_order, usual_names
from day28.domain.messages import Message
from day28.domain.units import units_of
from day28.operations.data.uploads import ReadColumn, Review
from day28.presentation.file_kinds import FILE_KINDS
from day28.presentation.formats import shown
from day28.validation.doubts import Choice, Doubt, UnsettledError
from day28.validation.headers import entry, strength_age
from day28.validation.options import CHOICES

_LONGEST_EXAMPLE = 24


@dataclass(frozen=True)
class Radio:
    name: str
    value: str
    label: Message
    suggested: bool = False


@dataclass(frozen=True)
class Prompt:
    """One that `needs_columns` is answered in the table of headers."""

    text: Message
    evidence: tuple[Message, ...] = ()
    radios: list[Radio] = field(default_factory=list)
    needs_columns: bool = False

    @property
    def codes(self) -> str:
        return " ".join(sorted(self.text.codes()))


@dataclass(frozen=True)
class OfferedColumn:
    name: str
    label: str
    units: list[str]


@dataclass(frozen=True)
class HeaderRow:
    """`was` is the target as the form would send it unchanged. `units` are those that its column can have."""

    read: ReadColumn
    was: str
    units: list[str]
    examples: str

    @property
    def has_unlisted_unit(self) -> bool:
        return bool(self.units) and self.read.unit not in self.units

    @property
    def is_empty(self) -> bool:
        return not self.examples and self.read.is_recognised and not self.read.note

    @property
    def is_unrecognised(self) -> bool:
        return not self.read.is_recognised and self.read.is_new and not self.read.note


@dataclass(frozen=True)
class ReviewForm:
    """The `questions` must be answered, and `doubts` may wait. `asked` are the options among the former."""

    questions: list[Prompt]
    doubts: list[Prompt]
    asked: list[str]
    rows: list[HeaderRow]
    offered: list[OfferedColumn]


def review_form(kind: Kind, review: Review) -> ReviewForm:
    offered = _offered(kind, review.columns)
    units = {each.name: each.units for each in offered}
    return ReviewForm(
        [_question(each, number) for number, each in enumerate(review.questions, 1)],
        [_doubt(each, number) for number, each in enumerate(review.doubts, 1)],
        [each.option for each in review.questions],
        [_row(kind, each, units.get(each.target, [])) for each in review.columns],
        offered,
    )


def _question(error: UnsettledError, number: int) -> Prompt:
    if error.doubt:
        return _doubt(error.doubt, number)
    asked = error.as_doubt()
    if error.option in CHOICES:
        return Prompt(
            asked.text, radios=[Radio(error.option, each.name, each.label) for each in asked.choices]
        )
    return Prompt(asked.text, (), [_answer(each, number) for each in asked.choices], not asked.choices)


def _doubt(doubt: Doubt, number: int) -> Prompt:
    choices = [each for each in doubt.choices if each.options.mapping]
    return Prompt(doubt.text, doubt.evidence, [_answer(each, number, each is choices[0]) for each in choices])


def _answer(choice: Choice, number: int, suggested: bool = False) -> Radio:
    return Radio(f"answer.{number}", json.dumps(dict(choice.options.mapping)), choice.label, suggested)


def _row(kind: Kind, read: ReadColumn, units: list[str]) -> HeaderRow:
    examples = ", ".join(shown(value)[:_LONGEST_EXAMPLE] for value in read.examples)
    if examples and (column := entry(read.target, kind)):
        examples = f"{examples} {column.unit}"
    return HeaderRow(
        read, f"{read.target}:{read.unit}" if units and read.unit else read.target, units, examples
    )


def _offered(kind: Kind, read: list[ReadColumn]) -> list[OfferedColumn]:
    """The columns that a header can be given."""
    names = {*usual_names(kind), *FILE_KINDS[kind].further_columns, *(each.target for each in read)}
    ordered = sorted(in_order(names, kind), key=lambda name: strength_age(name) or 0)
    return [
        OfferedColumn(
            name,
            f"{age:g}-day strength" if (age := strength_age(name)) else column.label,
            [*units_of(column)],
        )
        for name in ordered
        if (column := entry(name, kind))
    ]
