"""The steps of reading that differ between cement and concrete, in the order in which they are taken."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from day28.domain.columns import AGE, WATER, Kind
from day28.domain.errors import InputError
from day28.domain.kinds import CEMENT, CONCRETE
from day28.domain.messages import Message
from day28.domain.reading import Reading
from day28.domain.sample_kinds import CLINKER
from day28.validation import (
    ages,
    bearing,
    layout,
    long_tables,
    names,
    needs,
    pour_columns,
    recipes,
    rivals,
    rows,
    sample_labels,
    shapes,
    sheets,
)
from day28.validation.drafts import Draft, Field
from day28.validation.formats import Sheet
from day28.validation.headers import IGNORE
from day28.validation.layout import Header
from day28.validation.new_materials import find_new_materials
from day28.validation.shapes import Frames


class Steps(ABC):
    @abstractmethod
    def arrange(self, sheet: Sheet, found: Mapping[Kind, Header], reading: Reading) -> tuple[Sheet, Header]:
        """The sheet as it is to be read, and its header. `found` has the header in each kind's words."""

    @abstractmethod
    def check_headers(self, draft: Draft, reading: Reading) -> None:
        """Gives another meaning, or none, to a header that the rest of the table does not bear out."""

    def complete_columns(self, draft: Draft, reading: Reading) -> None:  # noqa: B027
        """Follows the choice between headers for the same column."""

    @abstractmethod
    def why_no_samples(self, draft: Draft, tested: list[Draft]) -> Message | None:
        """Why a table is left out, beside the `tested` ones that have strengths."""

    def complete_values(self, draft: Draft, reading: Reading, zone: str) -> None:  # noqa: B027
        """Works out the columns that follow from others."""

    @abstractmethod
    def check_sheets(self, drafts: list[Draft], reading: Reading) -> None:
        """Judges the tables by their values and their sheets' names."""

    @abstractmethod
    def check_labels(
        self, draft: Draft, each: Field, said: Mapping[str, str | None], untested: np.ndarray
    ) -> list[tuple[np.ndarray, str]]:
        """The rows that a column's labels leave out, and as what. `said` has how each label is mapped."""

    @abstractmethod
    def lacking(self, drafts: list[Draft], knows_strength: bool, known_site: bool) -> InputError | None:
        """What the file cannot be used without."""

    def cautions(self, reading: Reading) -> list[Message]:
        return []

    @abstractmethod
    def joined(self, tables: list[Frames], what_if: bool) -> Frames:
        """The file's tables as one."""


class _Cement(Steps):
    def arrange(self, sheet: Sheet, found: Mapping[Kind, Header], reading: Reading) -> tuple[Sheet, Header]:
        # Only concrete's words know a column for the age.
        wide = long_tables.ages_as_columns(sheet, found["concrete"], reading)
        if wide is sheet:
            return sheet, found["cement"]
        return wide, layout.find_header(wide.cells, "cement", reading.mapping)

    def check_headers(self, draft: Draft, reading: Reading) -> None:
        bearing.find_day_90(draft)
        bearing.find_sampling_date(draft, reading)
        sample_labels.find_column(draft, reading)

    def why_no_samples(self, draft: Draft, tested: list[Draft]) -> Message | None:
        other = sheets.is_other_material(draft, tested) and not sample_labels.is_clinker(draft, tested)
        return Message("reading.no_cement") if other else None

    def check_sheets(self, drafts: list[Draft], reading: Reading) -> None:
        sample_labels.label_samples(drafts, reading)
        sheets.question_clinkers(drafts, reading)
        sheets.name_mills(drafts, reading)

    def check_labels(
        self, draft: Draft, each: Field, said: Mapping[str, str | None], untested: np.ndarray
    ) -> list[tuple[np.ndarray, str]]:
        found = rows.of_other_materials(each, list(said), untested)
        return [(its, label) for its, label in found if names.sample_kind(label) != CLINKER]

    def lacking(self, drafts: list[Draft], knows_strength: bool, known_site: bool) -> InputError | None:
        if knows_strength or any(draft.strengths for draft in drafts):
            return None
        return needs.no_strength(drafts, CEMENT.target.column) if needs.mentions_strength(drafts) else None

    def joined(self, tables: list[Frames], what_if: bool) -> Frames:
        parts = [
            shapes.joined(group, CEMENT.date_column, by_date=shapes.are_complementary(group))
            for group in sample_labels.kept_apart(tables)
        ]
        return Frames.stacked(parts) if len(parts) > 1 else parts[0]


class _Concrete(Steps):
    def arrange(self, sheet: Sheet, found: Mapping[Kind, Header], reading: Reading) -> tuple[Sheet, Header]:
        return sheet, found["concrete"]

    def check_headers(self, draft: Draft, reading: Reading) -> None:
        bearing.find_day_90(draft)
        bearing.set_aside_shares(draft, reading)
        bearing.find_specified_strengths(draft, reading)
        pour_columns.drop_early_requirements(draft)
        pour_columns.find_specimens(draft, reading)
        pour_columns.find_concrete_temperature(draft, reading)
        pour_columns.assume_us_units(draft, reading)
        ages.settle_ages(draft)

    def complete_columns(self, draft: Draft, reading: Reading) -> None:
        find_new_materials(draft.fields, reading)
        rivals.settle_waters(draft)

    def why_no_samples(self, draft: Draft, tested: list[Draft]) -> Message | None:
        untested = tested and not draft.strengths and not draft.named(AGE)
        return Message("reading.no_strengths") if untested else None

    def complete_values(self, draft: Draft, reading: Reading, zone: str) -> None:
        recipes.complete_recipes(draft, reading)
        ages.age_from_dates(draft, reading, zone)
        pour_columns.specified_age_from_header(draft)

    def check_sheets(self, drafts: list[Draft], reading: Reading) -> None:
        sheets.question_shapes(drafts, reading)

    def check_labels(
        self, draft: Draft, each: Field, said: Mapping[str, str | None], untested: np.ndarray
    ) -> list[tuple[np.ndarray, str]]:
        rows.question_shapes(draft, each, [label for label in said if said[label] != IGNORE])
        return []

    def lacking(self, drafts: list[Draft], knows_strength: bool, known_site: bool) -> InputError | None:
        ageless, at_target_age = (
            needs.ageless(drafts, known_site),
            f"strength_{CONCRETE.target.age_days}d_mpa",
        )
        if any(draft.strengths for draft in drafts):
            return needs.no_age(drafts, ageless[0], at_target_age) if ageless else None
        if ageless or (not knows_strength and needs.unknown_figures(drafts)):
            return needs.no_strength(drafts, at_target_age if ageless else CONCRETE.target.column)
        return None

    def cautions(self, reading: Reading) -> list[Message]:
        # Dated pours are forecast from their own early results.
        return (
            []
            if {WATER, CONCRETE.date_column} & reading.columns
            else [Message("reading.no_water", column=WATER)]
        )

    def joined(self, tables: list[Frames], what_if: bool) -> Frames:
        if not what_if:
            tables = [shapes.one_row_a_test(frames, CONCRETE.target.age_days) for frames in tables]
        return shapes.joined(tables, CONCRETE.date_column)


STEPS: dict[Kind, Steps] = {"cement": _Cement(), "concrete": _Concrete()}
