"""Whether a file is about cement or concrete, by what only one of them has."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from day28.domain.columns import AGE, CEMENT_TYPE, CONSTITUENTS, STRENGTH, Kind, components
from day28.domain.errors import InputError
from day28.domain.kinds import CEMENT
from day28.domain.messages import Message
from day28.domain.reading import Reading
from day28.domain.standards.designations import recognise
from day28.validation import long_tables, names, numbers
from day28.validation.doubts import UnsettledError
from day28.validation.formats import Sheet
from day28.validation.headers import NAMED, Meaning, entry, is_about_rows, meaning_of, parse_target
from day28.validation.kinds import DATE_COLUMNS, KINDS
from day28.validation.layout import Header, find_header
from day28.validation.vocabulary import FINENESS

# By how many signs one kind must lead to make a new site, and to be refused by a site of the other.
_SHOWS, _PROVES = 0.5, 2
_ROWS_SEARCHED = 30
_SHARED_WORDS = (*DATE_COLUMNS, AGE, STRENGTH)

# Which way a lead points.
_SIGN: dict[Kind, int] = {"cement": -1, "concrete": 1}
# The lead from a designation. A concrete's file may well name its cement.
_DESIGNATED: dict[str, float] = {"cement": -0.75, "concrete": 2}

Columns = list[tuple[str, Meaning, np.ndarray]]


@dataclass(frozen=True)
class Survey:
    """A file's sheets, each with its header in either kind's words. With a `question`, `kind` is a guess."""

    kind: Kind
    sheets: list[tuple[Sheet, dict[Kind, Header]]]
    left_out: dict[str, Message]
    question: UnsettledError | None


def survey(sheets: list[Sheet], reading: Reading, site: Kind | None, said: str | None) -> Survey:
    """Each sheet is judged by itself, and those with strengths decide."""
    if site and said and said != site:
        raise InputError("reading.said_other_kind", site=site, said=said)
    shown = [long_tables.tests_as_columns(sheet, reading) for sheet in sheets if not sheet.hidden]
    found = [{kind: find_header(sheet.cells, kind, reading.mapping) for kind in KINDS} for sheet in shown]
    leads = [_lead_of_concrete(*each, reading.mapping) for each in zip(shown, found, strict=True)]
    tested = [lead for lead, its in zip(leads, found, strict=True) if _has_strength(its, reading.mapping)]
    deciding = tested if any(abs(lead) >= _SHOWS for lead in tested) else leads
    signs = [kind for lead in deciding for kind in KINDS if _SIGN[kind] * lead >= _SHOWS]
    given = site or next((kind for kind in KINDS if kind == said), None)
    kind = given or max(KINDS, key=signs.count)

    against = [-_SIGN[kind] * lead >= _PROVES for lead in leads]
    if site and kind not in signs and any(abs(lead) >= _PROVES for lead in deciding):
        raise InputError("reading.other_kind", found=signs[0], site=site)
    if all(against):
        against = [False] * len(against)
    question = None
    if not given and len(set(signs)) != 1:
        cause = Message("doubts.both_kinds" if signs else "doubts.kind_not_shown")
        question = UnsettledError(cause, Message("doubts.choose_kind"), "kind")
    for header, target in reading.mapping.items():
        if not is_about_rows(header, target) and not target.startswith(AGE):  # a cement's rows can have ages
            parse_target(target, kind)
    other = Message("reading.about_other_kind", site=kind)
    left_out = {str(sheet.name): Message("reading.hidden") for sheet in sheets if sheet.hidden}
    left_out |= {str(sheet.name): other for sheet, out in zip(shown, against, strict=True) if out}
    kept = [(sheet, its) for sheet, its, out in zip(shown, found, against, strict=True) if not out]
    return Survey(kind, kept, left_out, question)


def _lead_of_concrete(sheet: Sheet, found: Mapping[Kind, Header], mapping: Mapping[str, str]) -> float:
    """The signs of concrete less those of cement. Strengths and dates alone are a sign of neither."""
    cement, concrete = (_read(sheet, found[kind], kind, mapping) for kind in ("cement", "concrete"))
    masses = {header for header, meaning, _ in concrete if components([meaning.column])}
    constituents = {header for header, meaning, _ in cement if meaning.column in CONSTITUENTS}
    lead = sum(_of_concrete(*each) for each in concrete if each[0] not in constituents)
    lead -= sum(_of_cement(*each, also_a_mass=each[0] in masses) for each in cement)
    if {"compressive_2d_mpa", CEMENT.target.column} <= {meaning.column for _, meaning, _ in cement}:
        lead -= 0.75

    header = max(found.values(), key=lambda each: each.score)
    titles = [sheet.name or "", *header.title]
    cells = sheet.cells[header.end : header.end + _ROWS_SEARCHED].flat
    texts = {*titles, *(cell for cell in cells if isinstance(cell, str) and not cell[:1].isdigit())}
    designated = {each.standard.kind for each in map(recognise, texts) if each}
    types = [cell for _, meaning, cells in cement if meaning.column == CEMENT_TYPE for cell in set(cells)]
    designated |= {"cement" for text in [*titles, *types] if names.designation(str(text), "cement")}
    lead += sum(_DESIGNATED[kind] for kind in designated)
    lead += bool(names.designation(titles[0], "concrete"))
    lead += any(names.names_kind(text, "concrete") for text in [*titles, *map(" ".join, header.parts)])
    return lead - 0.5 * any(names.names_kind(text, "cement") for text in titles)


def _has_strength(found: Mapping[Kind, Header], mapping: Mapping[str, str]) -> bool:
    return any(
        (meaning := _meaning(parts, kind, mapping)) and meaning.column.endswith("_mpa")
        for kind, header in found.items()
        for parts in header.parts
    )


def _meaning(parts: tuple[str, ...], kind: Kind, mapping: Mapping[str, str]) -> Meaning | None:
    try:
        return meaning_of(parts, kind, mapping) if parts else None
    except InputError:  # mapped to a column of the other kind of site
        return None


def _read(sheet: Sheet, header: Header, kind: Kind, mapping: Mapping[str, str]) -> Columns:
    cells = sheet.cells[header.end : header.end + _ROWS_SEARCHED]
    return [
        (" ".join(parts), meaning, cells[:, position])
        for position, parts in enumerate(header.parts)
        if (meaning := _meaning(parts, kind, mapping))
    ]


def _median(cells: np.ndarray) -> float:
    values = numbers.scan(cells).parsed.value
    return float(np.median(values[values > 0])) if (values > 0).any() else 0.0


def _is_own_name(meaning: Meaning, other: Kind) -> bool:
    return meaning.rank >= NAMED and not entry(meaning.column, other) and meaning.column.count("_") > 0


def _of_concrete(header: str, meaning: Meaning, cells: np.ndarray) -> float:
    name = meaning.column
    if _is_own_name(meaning, "cement"):
        return 0.5 if name in _SHARED_WORDS else 1
    if name == "product":
        return any(names.designation(str(cell), "concrete") for cell in set(cells))
    if components([name]):
        return bool(meaning.unit) or _median(cells) > 0
    return (name == "mix_name" or meaning.shape == "cylinder") + 0.5 * (name == AGE and meaning.rank > 0)


def _of_cement(header: str, meaning: Meaning, cells: np.ndarray, also_a_mass: bool) -> float:
    name, column = meaning.column, entry(meaning.column, "cement")
    if _is_own_name(meaning, "concrete"):
        return 0.5 if name in _SHARED_WORDS else 1
    if name in CONSTITUENTS:
        return 0.75 if name == "clinker_pct" and 0 < _median(cells) <= 100 else 0.25 * (not also_a_mass)
    if name == CEMENT_TYPE:
        return 0.75 * (meaning.rank > 0 and names.names_kind(header, "cement"))
    if column and column.unit == "MPa":
        return 0.5 * name.startswith("flexural")
    return name in (FINENESS, "mill") or bool(column and column.possible)
