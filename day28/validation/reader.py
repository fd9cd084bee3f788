"""Reads a lab file, or a frame in the product's columns, into a `LabTable`."""

from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from day28.domain.columns import (
    CEMENT_TYPE,
    Kind,
    describe,
    usual_names,
)
from day28.domain.errors import InputError
from day28.domain.reading import Reading, SeenHeader
from day28.validation import (
    clocks,
    findings,
    headers,
    kinds,
    layout,
    long_tables,
    mapping,
    needs,
    recipes,
    rows,
    shapes,
    sheets,
    values,
    written_once,
)
from day28.validation.drafts import Draft, Field
from day28.validation.formats import read_sheets, sheet_of
from day28.validation.layout import Block
from day28.validation.options import ReadOptions
from day28.validation.table import LabTable
from day28.validation.texts import one_spelling
from day28.validation.vocabulary import header_key, tokens


@dataclass(frozen=True)
class Context:
    """What is known of the site. A new one has no kind yet."""

    kind: Kind | None
    reading: Reading
    timezone: str
    own_inputs: tuple[str, ...] = ()

    def require_headers(self, options: ReadOptions) -> None:
        """A --map for a header that the site has never seen is a typing error."""
        for header, target in options.mapping.items():
            if not headers.is_about_rows(header, target) and not any(
                f" {' '.join(tokens(header))} " in f" {' '.join(tokens(seen))} " for seen in self.reading.seen
            ):
                close = get_close_matches(header_key(header), self.reading.seen, 1)
                remedy = f"did you mean {close[0]!r}?" if close else "spell it as the file does"
                raise InputError(f"--map names {header!r}, but no column has that header; {remedy}")


def with_options(reading: Reading, options: ReadOptions) -> Reading:
    said = {header_key(header): target for header, target in options.mapping.items()}
    return Reading(
        mapping={**reading.mapping, **said},
        dates=options.dates or reading.dates,
        decimal=options.decimal or reading.decimal,
        seen=dict(reading.seen),
        spellings=dict(reading.spellings),
        labels=dict(reading.labels),
    )


def read_table(
    name: str, content: bytes, options: ReadOptions, context: Context, what_if: bool = False
) -> LabTable:
    """A `what_if` file keeps one row a mix, needs no result, and can leave nothing in doubt."""
    try:
        found = read_sheets(content, options.encoding, options.sheets)
        context = replace(context, reading=with_options(context.reading, options))
        return _read(kinds.survey(found, context.reading, context.kind, options.kind), context, what_if)
    except InputError as error:
        error.args = (f"{name}: {error}",)
        raise


def _read(survey: kinds.Survey, context: Context, what_if: bool) -> LabTable:
    reading, kind = context.reading, survey.kind
    knows_strength = any(name.endswith("_mpa") for name in reading.columns)
    drafts, left_out = _drafts(survey, context)
    # A sheet whose dates can be read in two ways may be settled by a later one.
    waiting = [position for position, draft in enumerate(drafts) if not _read_values(draft, context)]
    for position in waiting if len(drafts) > 1 else []:
        drafts[position] = mapping.assign(drafts[position].block, kind, reading, context.own_inputs)
        _read_values(drafts[position], context)
    sheets.question_untested(drafts, reading)
    sheets.question_shapes(drafts, reading)
    sheets.name_products(drafts, reading)

    parts: dict[Draft, shapes.Frames] = {}
    sources: list[tuple[str | None, str | None]] = []
    for draft in drafts:
        parts[draft] = rows.samples(draft, reading, len(sources))
        sources += [(draft.block.sheet.name, each.letter) for each in draft.fields]
    counts = {draft: len(frames.values) for draft, frames in parts.items()}
    doubts = findings.doubts_of(
        [draft for draft in drafts if counts[draft] or draft.uncomputed or _is_all_in_doubt(draft)]
    )
    obstacles = [each for draft in drafts for each in draft.obstacles]
    if survey.question:  # of the others, only dates and decimal marks are the same for either kind
        obstacles = [survey.question, *(each for each in obstacles if findings.has_own_option(each))]
    else:
        if not what_if:
            obstacles += needs.lacking(drafts, knows_strength, known_site=context.kind is not None)
        if what_if or all(_is_all_in_doubt(draft) or not counts[draft] for draft in drafts):
            obstacles += map(findings.as_obstacle, doubts)
    findings.refuse(obstacles)

    notes = findings.notes_of(drafts, counts, left_out)
    tables = [_spelled(frames, reading) for frames in parts.values() if len(frames.values)]
    if not tables:
        told = "".join(f" ({each})" for draft in drafts for each in draft.told if each.startswith("left out"))
        raise InputError(f"there are headers but no rows with results{told}; fill some in and save again")
    if kind == "concrete" and not what_if:
        tables = [shapes.one_row_a_test(frames) for frames in tables]
    notes += [] if what_if else needs.cautions(drafts, reading, knows_strength)
    mapped = list(dict.fromkeys(each.shown() for draft in drafts for each in draft.fields if each.header))
    return LabTable(kind, *shapes.joined(tables, kind).finished(), sources, reading, mapped, notes, doubts)


def _drafts(survey: kinds.Survey, context: Context) -> tuple[list[Draft], dict[str, str]]:
    """The tables that hold samples, and why each of the other sheets is left out."""
    reading, kind, drafts = context.reading, survey.kind, []
    for sheet, found in survey.sheets:
        header = found[kind]
        if (
            kind == "cement"
            and (wide := long_tables.ages_as_columns(sheet, found["concrete"], reading)) is not sheet
        ):
            sheet, header = wide, layout.find_header(wide.cells, kind, reading.mapping)
        for block in layout.blocks(sheet, header, kind, reading.mapping) if header.score >= 0.7 else ():
            drafts.append(mapping.assign(block, kind, reading, context.own_inputs))
    if not (
        measured := [draft for draft in drafts if any(each.measured and each.column for each in draft.fields)]
    ):
        raise needs.nothing_recognised(survey)
    kept, reasons = sheets.with_samples(measured, reading)
    if not kept:
        name, reason = next(iter(reasons.items()))
        raise InputError(f'the table is left out ({reason}); to read it, add --map "sheet {name}=samples"')
    unread = {sheet.name: "no samples" for sheet, _ in survey.sheets if sheet.name}
    used = {draft.sheet_name for draft in kept}
    left_out = {name: why for name, why in (unread | survey.left_out).items() if name not in used}
    return kept, left_out | {
        f"part of {name or 'the file'}" if name in used else name: why for name, why in reasons.items()
    }


def _read_values(draft: Draft, context: Context) -> bool:
    """Returns whether nothing stood in the way. The reading learns what the columns showed."""
    reading = context.reading
    if draft.block.sheet.origins is None:
        needs.require_straight_rows(draft)
    else:
        draft.told.append("each put together from the rows of one sample")
    written_once.carry_down(draft, reading)
    rows.mark_uncomputed(draft)
    values.read_values(draft, reading, context.timezone)
    clocks.add_time_of_day(draft)
    if draft.kind == "concrete":
        recipes.complete_recipes(draft, reading)
        values.age_from_dates(draft, reading, context.timezone)
    for each in draft.fields:
        unit = each.earlier_unit(reading) if each.in_doubt else each.unit
        reading.seen[header_key(each.header)] = SeenHeader(
            column=each.name,
            unit=unit if unit and each.column else None,
            written="once" if each is draft.carried or each.was_written_once(reading) else None,
        )
        if each.name and not each.column:
            reading.labels[each.name] = each.header
    return not draft.obstacles


def _is_all_in_doubt(draft: Draft) -> bool:
    """Whether nothing is left that could tell the rows apart when the answer comes."""
    known = [each for each in draft.fields if each.column and each.header and not each.in_doubt]
    return bool(draft.queries and not known)


def _spelled(frames: shapes.Frames, reading: Reading) -> shapes.Frames:
    if CEMENT_TYPE in frames.values:
        frames.values[CEMENT_TYPE] = one_spelling(frames.values[CEMENT_TYPE], reading.spellings)
    return frames


def read_frame(origin: str, table: pd.DataFrame, context: Context) -> LabTable:
    """Nothing is inferred here: a name that is not the product's or the site's own is an error."""
    sheet, reading = sheet_of(table), with_options(context.reading, ReadOptions())
    cells, numbers = sheet.cells, np.arange(1, len(sheet.cells))
    kind = context.kind or max(
        kinds.KINDS, key=lambda kind: sum(bool(describe(name, kind)) for name in cells[0])
    )
    if table.columns.has_duplicates:
        raise InputError(f"{origin}: a column occurs twice; keep one")
    fields = []
    for name, column in zip(cells[0], cells[1:].T, strict=True):
        if not (describe(name, kind) or name in context.own_inputs or name in reading.columns):
            close = get_close_matches(name, [*usual_names(kind), *context.own_inputs], 1)
            remedy = f"did you mean {close[0]}?" if close else "leave it out"
            raise InputError(f"{origin}: a {kind} site has no column {name!r}; {remedy}")
        fields.append(each := Field(name, None, column, numbers, None))
        each.become(name, kind)
        each.use = headers.INPUT if name in context.own_inputs else each.use
    draft = Draft(Block(sheet, [], cells[1:], numbers, []), kind, fields)
    values.read_values(draft, reading.model_copy(update={"seen": {}}), context.timezone, exact=True)
    findings.refuse(draft.obstacles)
    if not fields:
        raise InputError(f"{origin}: there are no values; fill some in")
    frames = shapes.frames_of(fields, 0)
    kept = frames.values.notna().any(axis="columns") | frames.written.notna().any(axis="columns")
    if not kept.any():
        raise InputError(f"{origin}: there are no values; fill some in")
    frames = _spelled(frames.only(kept), reading)
    return LabTable(kind, *frames.all(), [(None, None)] * len(fields), reading)
