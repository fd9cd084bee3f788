"""Reads a lab file, or a frame in the product's columns, into a `LabTable`."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from day28.domain.columns import (
    AGE,
    CEMENT_TYPE,
    DATE,
    SAMPLE_ID,
    WATER,
    Kind,
    components,
    describe,
    usual_names,
)
from day28.domain.errors import InputError
from day28.domain.standards.designations import recognise
from day28.validation import headers, layout, mapping, shapes, values
from day28.validation.formats import Sheet, read_sheets, sheet_of
from day28.validation.layout import Block, Header
from day28.validation.mapping import Field
from day28.validation.options import Reading, ReadOptions, UnsettledError
from day28.validation.table import LabTable
from day28.validation.texts import is_designation, one_spelling
from day28.validation.vocabulary import header_key, tokens

_FEWEST_ABOVE_A_FOOTER = 3
_ROWS_SEARCHED = 30
_KINDS: tuple[Kind, ...] = ("cement", "concrete")


@dataclass(frozen=True)
class Context:
    """What is known of the site. A new one has no kind yet."""

    kind: Kind | None
    reading: Reading
    timezone: str
    own_inputs: tuple[str, ...] = ()

    def require_headers(self, options: ReadOptions) -> None:
        """A --map for a header that the site has never seen is a typing error."""
        for header in options.mapping:
            if not any(
                f" {' '.join(tokens(header))} " in f" {' '.join(tokens(seen))} " for seen in self.reading.seen
            ):
                close = get_close_matches(header_key(header), self.reading.seen, 1)
                remedy = f"did you mean {close[0]!r}?" if close else "spell it as the file does"
                raise InputError(f"--map names {header!r}, but no column has that header; {remedy}")


def with_options(reading: Reading, options: ReadOptions) -> Reading:
    said = {header_key(header): target for header, target in options.mapping.items()}
    return Reading(
        {**reading.mapping, **said},
        options.dates or reading.dates,
        options.decimal or reading.decimal,
        dict(reading.seen),
        dict(reading.spellings),
        dict(reading.labels),
    )


def read_table(
    name: str, content: bytes, options: ReadOptions, context: Context, what_if: bool = False
) -> LabTable:
    """A `what_if` file keeps one row a mix, and needs no result."""
    try:
        sheets = _chosen(read_sheets(content, options.encoding), options.sheets)
        return _read(sheets, replace(context, reading=with_options(context.reading, options)), what_if)
    except InputError as error:
        error.args = (f"{name}: {error}",)
        raise


def _chosen(sheets: list[Sheet], names: tuple[str, ...]) -> list[Sheet]:
    present = {sheet.name.casefold(): sheet for sheet in sheets if sheet.name}
    if not names or not present:
        return sheets
    for name in names:
        if name.casefold() not in present:
            there = ", ".join(str(sheet.name) for sheet in sheets)
            raise InputError(f"there is no sheet {name!r}; its sheets are {there}")
    return [replace(present[name], hidden=False) for name in dict.fromkeys(map(str.casefold, names))]


def _read(sheets: list[Sheet], context: Context, what_if: bool) -> LabTable:
    reading = context.reading
    shown = [sheet for sheet in sheets if not sheet.hidden]
    kind, found = _find_headers(shown, context)
    tables = [
        (block, mapping.assign(block, kind, reading, context.own_inputs))
        for sheet, header in zip(shown, found, strict=True)
        if header.score >= 0.7
        for block in layout.blocks(sheet, header, kind, reading.mapping)
    ]
    tables = _with_samples(tables, kind, found)

    parts, waiting = [], []
    sources: list[tuple[str | None, str | None]] = []
    # A sheet whose dates or numbers can be read in two ways may be settled by a later one.
    for block, fields in tables:
        try:
            _read_block(block, fields, kind, context)
        except UnsettledError:
            waiting.append(block)
    for block, fields in tables:
        if any(block is other for other in waiting):
            fields[:] = mapping.assign(block, kind, reading, context.own_inputs)
            _read_block(block, fields, kind, context)
        frames = _samples(block, fields, kind, len(sources))
        sources += [(block.sheet.name, each.letter) for each in fields]
        if kind == "concrete" and not what_if:
            frames = shapes.one_row_a_test(frames)
            _require_age(frames.values, fields, known_site=context.kind is not None)
        parts += [frames] if len(frames.values) else []
    if not parts:
        raise InputError("there are headers but no rows with results; fill some in and save again")
    mapped = list(dict.fromkeys(each.shown() for _, fields in tables for each in fields))
    frames = shapes.joined([_spelled(part, reading) for part in parts], kind)
    notes = _layout_notes(sheets, [block for block, _ in tables])
    if kind == "concrete" and all(seen["column"] != WATER for seen in reading.seen.values()):
        notes.append(
            "No column gives the water, so these tests count for conformity but get no forecast; "
            f"--map HEADER={WATER} names one."
        )
    return LabTable(kind, *frames.all(), sources, reading, mapped, notes)


def _find_headers(sheets: list[Sheet], context: Context) -> tuple[Kind, list[Header]]:
    """The kind of site whose words explain most columns, and each sheet's header in those words."""
    said = context.reading.mapping
    found = {kind: [layout.find_header(sheet.cells, kind, said) for sheet in sheets] for kind in _KINDS}
    scores = {kind: max((header.score for header in found[kind]), default=0) for kind in _KINDS}
    # Class, date and strength could head either kind of table; then the classes themselves tell.
    lead = scores["concrete"] - scores["cement"]
    kind: Kind = "concrete" if lead > 0.25 or (lead > -1.5 and _names_concrete(sheets)) else "cement"
    if context.kind and scores[kind] >= scores[context.kind] + 2:
        raise InputError(f"this is a {kind} file, and the site is for {context.kind}; choose another --site")
    kind = context.kind or kind
    for target in said.values():
        headers.parse_target(target, kind)
    return kind, found[kind]


def _names_concrete(sheets: list[Sheet]) -> bool:
    texts = {cell for sheet in sheets for cell in sheet.cells[:_ROWS_SEARCHED].flat if isinstance(cell, str)}
    return {found.standard.kind for found in map(recognise, texts) if found} == {"concrete"}


def _with_samples(
    tables: list[tuple[Block, list[Field]]], kind: Kind, found: list[Header]
) -> list[tuple[Block, list[Field]]]:
    """Leaves out tables with nothing measured, and summaries: those that lack the others' dates and ids."""
    tables = [table for table in tables if any(each.measured and each.column for each in table[1])]
    if not tables:
        parts = max(found, key=lambda header: header.score).parts if found else []
        names = tuple(" ".join(header) for header in parts if header)
        if not names:
            raise InputError("no row of headers was found; put the columns' names above the first row")
        raise UnsettledError(
            f"no column of results was recognised among {', '.join(names[:12])[:300]}; keep one row a "
            "sample, and name the columns with --map HEADER=COLUMN or start from day28 template",
            "map",
            headers=names,
        )
    keys = (SAMPLE_ID, DATE[kind], WATER)
    return [table for table in tables if any(each.name in keys for each in table[1])] or tables


def _layout_notes(sheets: list[Sheet], blocks: list[Block]) -> list[str]:
    used = {block.sheet.name for block in blocks}
    notes = []
    if unused := [str(sheet.name) for sheet in sheets if sheet.name not in used]:
        notes.append(
            f"Sheets left out as hidden or holding no samples (--sheet names one): {', '.join(unused)}"
        )
    if sheets[0].encoding:
        notes.append(f"The text was read as {sheets[0].encoding}; --encoding names another.")
    if labels := Counter(label for block in blocks for label in block.summaries):
        listed = ", ".join(f"{label} ({count})" for label, count in labels.most_common(8))
        notes.append(f"Rows left out as means, totals or limits: {listed}")
    return notes


def _read_block(block: Block, fields: list[Field], kind: Kind, context: Context) -> None:
    reading = context.reading
    _require_straight_rows(block)
    values.read_values(fields, reading, context.timezone, block.sheet.separator, exact=False)
    if kind == "concrete":
        shapes.find_totals(fields, reading)
        named = {each.name: each for each in fields}
        tested = next(
            (each for each in fields if each.meaning and each.meaning.column == headers.TESTED), None
        )
        if tested and DATE[kind] in named and AGE not in named:
            values.age_from_dates(named[DATE[kind]], tested, reading, context.timezone)
    for each in fields:
        unit = {"unit": each.unit} if each.unit and each.column else {}
        reading.seen[header_key(each.header)] = {"column": each.name, **unit}
        if each.name and not each.column:
            reading.labels[each.name] = each.header


def _require_straight_rows(block: Block) -> None:
    """In a text file, cells beyond the last header mean that an unquoted separator has shifted the row."""
    width = max(position for position, parts in enumerate(block.headers) if parts) + 1
    beyond = (block.cells[:, width:] != "").any(axis=1) & (block.cells[:, :width] != "").any(axis=1)
    if block.sheet.separator and beyond.any():
        raise InputError(
            f"row {block.rows[beyond][0]} has more cells than there are headers; "
            f"put quotes around cells that hold {block.sheet.separator!r}, or give the last column a header"
        )


def _samples(block: Block, fields: list[Field], kind: Kind, first_source: int) -> shapes.Frames:
    """Rows with nothing measured are empty days, remarks or signatures, unless they have an id and a date."""
    frames = shapes.frames_of(fields, block.rows, first_source)
    measured = [each for each in fields if each.measured]
    kept = np.any([np.nan_to_num(each.values) != 0 for each in measured], axis=0)
    for _, written in frames.written.items():  # a mistyped number, as against a word
        kept |= written.str.match(r"\d[^-/:]*$").eq(True).to_numpy() if written.notna().any() else False
    if SAMPLE_ID in frames.values and DATE[kind] in frames.values:
        kept |= frames.values[[SAMPLE_ID, DATE[kind]]].notna().all(axis="columns").to_numpy()
    for each in fields:
        if each.name == DATE[kind]:
            values.require_dates(each, kept)
            footer = _footer(frames, kept, each.name) if kind == "cement" else kept[:0].astype(int)
            block.summaries.extend(f"row {row}" for row in block.rows[footer])
            kept[footer] = False
    if kind == "cement" and CEMENT_TYPE not in frames.values and is_designation(block.sheet.name or ""):
        frames.values[CEMENT_TYPE], frames.places[CEMENT_TYPE] = block.sheet.name, frames.places.iloc[:, 0]
    return (
        frames if kept.all() else shapes.Frames(*(each[kept].reset_index(drop=True) for each in frames.all()))
    )


def _footer(frames: shapes.Frames, kept: np.ndarray, date: str) -> np.ndarray:
    """Last rows with no date and no numbered id, under rows that all have a date, are figures about those."""
    rows = np.flatnonzero(kept)
    dated = frames.values[date].notna().to_numpy()[rows]
    if dated.sum() < _FEWEST_ABOVE_A_FOOTER or not dated[: dated.sum()].all():
        return rows[:0]
    labels = [
        side[name] for side, name in ((frames.values, SAMPLE_ID), (frames.written, date)) if name in side
    ]
    last = [row for row in rows[~dated] if not any(re.search(r"\d", str(label[row])) for label in labels)]
    return np.array(last, dtype=int)


def _require_age(table: pd.DataFrame, fields: list[Field], known_site: bool) -> None:
    """Results for tests that are on record need only their ids."""
    if known_site and SAMPLE_ID in table and not components(table):
        return
    if AGE not in table:
        unmapped = tuple(each.header for each in fields if each.use == mapping.UNMAPPED)
        among = f" among {', '.join(unmapped)[:200]}" if unmapped else ""
        remedy = f"name it with --map HEADER={AGE}, or a strength's with --map HEADER=strength_28d_mpa"
        raise UnsettledError(f"no column{among} gives {AGE}; {remedy}", "map", headers=unmapped)


def _spelled(frames: shapes.Frames, reading: Reading) -> shapes.Frames:
    if CEMENT_TYPE in frames.values:
        frames.values[CEMENT_TYPE] = one_spelling(frames.values[CEMENT_TYPE], reading.spellings)
    return frames


def read_frame(origin: str, table: pd.DataFrame, context: Context) -> LabTable:
    """Nothing is inferred here: a name that is not the product's or the site's own is an error."""
    cells, reading = sheet_of(table).cells, with_options(context.reading, ReadOptions())
    kind = context.kind or max(_KINDS, key=lambda kind: sum(bool(describe(name, kind)) for name in cells[0]))
    stored = {seen["column"] for seen in reading.seen.values()}
    if table.columns.has_duplicates:
        raise InputError(f"{origin}: a column occurs twice; keep one")
    fields = []
    for name, column in zip(cells[0], cells[1:].T, strict=True):
        if not (describe(name, kind) or name in context.own_inputs or (name and name in stored)):
            close = get_close_matches(name, [*usual_names(kind), *context.own_inputs], 1)
            remedy = f"did you mean {close[0]}?" if close else "leave it out"
            raise InputError(f"{origin}: a {kind} site has no column {name!r}; {remedy}")
        fields.append(each := Field(name, None, column, None))
        each.become(name, kind)
        each.use = headers.INPUT if name in context.own_inputs else each.use
    values.read_values(fields, replace(reading, seen={}), context.timezone, None, exact=True)
    frames = shapes.frames_of(fields, np.arange(1, len(cells)), 0)
    kept = frames.values.notna().any(axis="columns") | frames.written.notna().any(axis="columns")
    if not kept.any():
        raise InputError(f"{origin}: there are no values; fill some in")
    frames = _spelled(shapes.Frames(*(each[kept].reset_index(drop=True) for each in frames.all())), reading)
    return LabTable(kind, *frames.all(), [(None, None)] * len(fields), reading)
