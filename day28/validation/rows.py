"""Which rows of a table are samples, and which cells of those cannot be known."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, CEMENT_TYPE, SAMPLE_ID, WATER
from day28.domain.messages import Message
from day28.domain.reading import Reading
from day28.domain.sample_kinds import CLINKER
from day28.validation import names, values
from day28.validation.drafts import UNMAPPED, Answer, Draft, Field
from day28.validation.headers import IGNORE, SAMPLES, SHAPES
from day28.validation.kinds import DATE_COLUMNS
from day28.validation.marks import UNCOMPUTED
from day28.validation.shapes import Frames, frames_of
from day28.validation.texts import as_text
from day28.validation.vocabulary import header_key, meanings

CheckLabels = Callable[[Draft, Field, Mapping[str, str | None], np.ndarray], list[tuple[np.ndarray, str]]]

MIX_NAMES = ("mix_name", "product")

_MOST_COUNTED = 8
_FEWEST_ABOVE_A_FOOTER = 3
_MOST_LABELS = 50
_RAW_MEAL_LOI_PCT = (30, 45)
_RAW_MEAL_CAO_PCT = (35, 55)


def mark_uncomputed(draft: Draft) -> None:
    """Formulas without values are unknown, in rows that hold anything else."""
    if not draft.block.sheet.has_uncomputed:
        return
    formulas = draft.block.cells == UNCOMPUTED
    in_use = (~formulas & (draft.block.cells != "")).any(axis=1)
    for each in draft.fields:
        if each.name and (unknown := (each.cells == UNCOMPUTED) & in_use).any():
            each.unknown = unknown
            if each.use != UNMAPPED and (each.column or each.measured):
                draft.uncomputed[each] = each.rows[unknown]


def ranges(each: Field, rows: np.ndarray) -> Iterator[str]:
    """Such as F12:F31."""
    for _, pairs in groupby(enumerate(sorted(rows.tolist())), lambda pair: pair[1] - pair[0]):
        first, *rest = (f"{each.letter}{row}" for _, row in pairs)
        yield f"{first}:{rest[-1]}" if rest else first


def commonest(labels: Counter[Any]) -> list[Message]:
    """Of rows that were left out, with their counts. A row with no label goes by its number."""
    return [
        Message(
            "reading.counted",
            label=Message("lab_files.row", row=label) if isinstance(label, int) else label,
            count=count,
        )
        for label, count in labels.most_common(_MOST_COUNTED)
    ]


def samples(
    draft: Draft, reading: Reading, first_source: int, check_labels: CheckLabels, what_if: bool = False
) -> Frames:
    """Rows with nothing measured are empty days, remarks or signatures, unless they have an id and a date.

    A `what_if` may ask about a mix by its name alone.
    """
    left_out = _labelled_out(draft, reading, check_labels)
    frames, date = frames_of(draft.fields, first_source), draft.date_column
    measured = [each for each in draft.fields if each.measured]
    kept = np.any([np.nan_to_num(each.values) != 0 for each in measured], axis=0)
    for _, written in frames.written.items():  # a mistyped number, as against a word
        kept |= written.str.match(r"\d[^-/:]*$").eq(True).to_numpy() if written.notna().any() else False
    if SAMPLE_ID in frames.values and date in frames.values:
        kept |= frames.values[[SAMPLE_ID, date]].notna().all(axis="columns").to_numpy()
    if what_if:
        kept |= frames.values.filter(MIX_NAMES).notna().any(axis="columns").to_numpy()
    kept &= ~left_out
    if draft.set_means is not None:
        kept &= ~_further_specimens(frames, draft.set_means)
    for each in draft.uncomputed:
        if each.unknown is not None and each.name in (SAMPLE_ID, date, CEMENT_TYPE, AGE):
            kept &= ~each.unknown  # such a row could not be told from another
    if dates := draft.named(date):
        values.require_dates(draft, dates, kept)
        footer = _footer(frames, kept, date)
        draft.footer = dates.rows[footer].tolist()
        kept[footer] = False
    if draft.queries or draft.uncomputed:
        kept &= frames.values.notna().any(axis="columns").to_numpy()
    return frames.only(kept)


def _further_specimens(frames: Frames, means: np.ndarray) -> np.ndarray:
    """A set with a stated mean is one test. Its other rows lack the mean, or repeat it."""
    naming = [
        name for name in (*DATE_COLUMNS, "mix_name", "product", CEMENT_TYPE, AGE) if name in frames.values
    ]
    sets = pd.util.hash_pandas_object(frames.values[naming].ffill().assign(_=0), index=False)
    stated = pd.Series(means > 0)
    repeated = sets.eq(sets.shift()) & (np.diff(means, prepend=0) == 0)
    return (repeated | (~stated & stated.groupby(sets).transform("any"))).to_numpy()


def _footer(frames: Frames, kept: np.ndarray, date: str) -> np.ndarray:
    """Last rows with no date and no numbered id, under rows that all have a date, are figures about those."""
    rows = np.flatnonzero(kept)
    dated = frames.values[date].notna().to_numpy()[rows]
    if dated.all() or dated.sum() < _FEWEST_ABOVE_A_FOOTER or not dated[: dated.sum()].all():
        return rows[:0]
    labels = [
        side[name] for side, name in ((frames.values, SAMPLE_ID), (frames.written, date)) if name in side
    ]
    # A trial mix may well have no date yet.
    mixes = frames.values.filter(["mix_name", WATER]).notna().any(axis="columns").to_numpy()[rows]
    last = [
        row for row in rows[~dated & ~mixes] if not any(re.search(r"\d", str(label[row])) for label in labels)
    ]
    return np.array(last, dtype=int)


def _about(label: object) -> str:
    """How --map names the rows with a label."""
    return f"rows {as_text(label)}"


def _labelled_out(draft: Draft, reading: Reading, check_labels: CheckLabels) -> np.ndarray:
    """The rows that the user has set aside, and those of raw meal and the like."""
    reasons = np.full(len(draft.block.rows), "", dtype=object)
    wanted = np.zeros(len(reasons), dtype=bool)
    untested = _untested(draft)
    for each in _labelling(draft):
        labels = _labels(each, untested)
        said = {label: reading.mapping.get(header_key(_about(label))) for label in labels}
        found = {label: np.asarray(each.cells == label) for label in labels if said[label]}
        for label, rows in found.items():
            wanted |= rows & (said[label] == SAMPLES)
            reasons[rows & (said[label] == IGNORE)] = label
        for rows, label in check_labels(draft, each, said, untested):
            reasons[rows] = label
    if (loi := draft.named("loi_pct")) and len(reasons):
        cao = draft.named("cao_pct")
        raw = pd.Series(loi.values).between(*_RAW_MEAL_LOI_PCT).to_numpy() & untested & (reasons == "")
        raw &= pd.Series(cao.values).between(*_RAW_MEAL_CAO_PCT).to_numpy() if cao else raw.mean() > 0.5
        reasons[raw] = Message("reading.raw_meal")
    reasons[wanted] = ""
    if (left_out := reasons != "").any():
        draft.left_out = Message("reading.rows_left_out", labels=commonest(Counter(reasons[left_out])))
        draft.told.append(draft.left_out)
    return left_out


def of_clinker(draft: Draft, reading: Reading) -> np.ndarray:
    """The rows that a column labels as clinker, unless the user has said what they are."""
    untested = _untested(draft)
    found = np.zeros(len(untested), dtype=bool)
    for each in _labelling(draft):
        labels = [text for text in _labels(each, untested) if header_key(_about(text)) not in reading.mapping]
        for rows, label in of_other_materials(each, labels, untested):
            found |= rows & (names.sample_kind(label) == CLINKER)
    return found


def _untested(draft: Draft) -> np.ndarray:
    none = np.zeros(len(draft.block.rows), dtype=bool)
    return ~np.any([each.values > 0 for each in draft.strengths] or [none], axis=0)


def _labelling(draft: Draft) -> list[Field]:
    return [
        each
        for each in draft.fields
        if each.header and not each.measured and not (each.column and each.column.holds == "time")
    ]


def _labels(each: Field, untested: np.ndarray) -> list[str]:
    """A column's few distinct words. Among ids, only those of rows with no strength can name a material."""
    if each.name == SAMPLE_ID:
        texts = [cell for cell in pd.unique(each.cells[untested]) if isinstance(cell, str)]
        stems = {text: text.rstrip("0123456789-/._ ") for text in texts}
        named = {stem for stem in list({*stems.values()})[: 20 * _MOST_LABELS] if names.other_material(stem)}
        return [text for text in texts if stems[text] in named]
    if len(pd.unique(each.sample())) > _MOST_LABELS:
        return []
    texts = [cell for cell in pd.unique(each.cells) if isinstance(cell, str) and any(map(str.isalpha, cell))]
    return texts[: 20 * _MOST_LABELS]


def of_other_materials(each: Field, labels: list[str], untested: np.ndarray) -> list[tuple[np.ndarray, str]]:
    """The rows that a column labels as clinker, raw meal and the like, with the label less its number."""
    found = []
    for label in labels if _says_material(each, labels) else ():
        if material := names.other_material(label):
            plain = material == names.PROCESS and each.name != SAMPLE_ID
            found.append(((each.cells == label) & (untested | plain), re.sub(r"[\W\d]+$", "", label)))
    return found


def _says_material(each: Field, labels: list[str]) -> bool:
    """A remark may mention clinker, too."""
    if each.column or meanings(each.header, "long") - {"filler"} == {"material"}:
        return True
    return any(names.designation(label, "cement") or names.is_only_kind(label, "cement") for label in labels)


def question_shapes(draft: Draft, each: Field, labels: list[str]) -> None:
    """Cubes and cylinders are never pooled."""
    if each.column or any(other.in_doubt for other in draft.strengths):
        return
    shaped = {shape: [label for label in labels if shape in meanings(label, "concrete")] for shape in SHAPES}
    if all(shaped.values()) and draft.strengths:
        by_count = sorted(shaped, key=lambda shape: -pd.Series(each.cells).isin(shaped[shape]).sum())
        answers = [
            Answer(
                f"{shape}s",
                Message("doubts.use_shape", shape=shape),
                {_about(label): IGNORE for label in shaped[other]},
            )
            for shape, other in (by_count, by_count[::-1])
        ]
        draft.ask(
            "shape", Message("doubts.two_shapes_by_label", header=each.header), draft.strengths, answers
        )
