"""Reads each sample's kind: from a column of labels, or from its sheet's name or title."""

from collections import Counter

import numpy as np
import pandas as pd

from day28.domain.columns import CEMENT_TYPE, SAMPLE_KIND
from day28.domain.messages import Message
from day28.domain.reading import Reading
from day28.domain.sample_kinds import CLINKER, SAMPLE_KINDS, SPOT
from day28.validation import names, rows, shapes, sheets
from day28.validation.drafts import UNMAPPED, Draft, Field
from day28.validation.headers import MAPPED, WEAK, Meaning
from day28.validation.texts import as_text
from day28.validation.vocabulary import meanings

_MOST_LABELS = 50


def find_column(draft: Draft, reading: Reading) -> None:
    """Under any header, such as "Sample type" or "Type", the column whose cells are kinds."""
    for each in draft.fields if not draft.named(SAMPLE_KIND) else ():
        if each.rank >= MAPPED or not (each.use == UNMAPPED or each.name == CEMENT_TYPE):
            continue
        if each.earlier_column(reading) == SAMPLE_KIND or _holds_kinds(each):
            each.meaning = Meaning(SAMPLE_KIND, rank=WEAK)
            each.become(SAMPLE_KIND, draft.kind)
            return


def _holds_kinds(each: Field) -> bool:
    counts = pd.Series(each.sample()).map(as_text).value_counts()
    if not 0 < len(counts) <= _MOST_LABELS or any(names.designation(text, "cement") for text in counts.index):
        return False
    kinds = counts.index.map(names.sample_kind)
    told = kinds.notna() | counts.index.map(names.other_material).notna()
    if not set(kinds.dropna()) - {CLINKER} or (each.name == CEMENT_TYPE and not told.all()):
        return False
    if meanings(each.header, "long") - {"filler"} == {"material"}:
        return True
    # A few remarks may mention a spot, too.
    return bool(counts[told].sum() >= 0.8 * counts.sum() and (each.cells != "").mean() >= 0.5)


def is_clinker(draft: Draft, tested: list[Draft]) -> bool:
    """Whether a whole table is of clinker."""
    named = any(names.sample_kind(text) == CLINKER for text in (draft.sheet_name, *draft.block.title))
    return named and sheets.is_other_material(draft, tested)


def label_samples(drafts: list[Draft], reading: Reading) -> None:
    """Gives `sample_kind` to the rows that the column leaves without one."""
    tested = [draft for draft in drafts if draft.strengths]
    for draft in list(drafts):
        said = sheets.mapped_as(draft, reading)
        kind = said if said in SAMPLE_KINDS else None if said else _kind_of_sheet(draft, tested)
        if kind == CLINKER and draft.obstacles and len(drafts) > 1:
            # The cement's results must not wait for the kiln's sheet.
            drafts.remove(draft)
            reason = draft.obstacles[0].message
            drafts[0].told.append(Message("reading.sheet_left_out", sheet=draft.sheet_name, reason=reason))
            continue
        kinds = np.where(rows.of_clinker(draft, reading), CLINKER, np.array(kind, dtype=object))
        if column := draft.named(SAMPLE_KIND):
            column.values = np.where(pd.isna(column.values) | (kinds == CLINKER), kinds, column.values)
        elif pd.notna(kinds).any():
            sheets.add_column(draft, SAMPLE_KIND, kinds)
        if kind:
            draft.told.append(Message("mill_samples.kind_from_sheet", kind=kind))


def _kind_of_sheet(draft: Draft, tested: list[Draft]) -> str | None:
    if is_clinker(draft, tested):
        return CLINKER
    found = (names.sample_kind(text, plain_only=True) for text in (draft.sheet_name, *draft.block.title))
    kind = next((each for each in found if each not in (None, CLINKER)), None)
    # EN 197-1 calls the samples that it judges spot samples.
    broken = np.any([each.values > 0 for each in draft.strengths], axis=0)
    return None if kind == SPOT and np.mean(broken) >= 0.5 else kind


def without_clinker(draft: Draft, frames: shapes.Frames) -> shapes.Frames:
    """For a file whose every row is to be forecast."""
    if not draft.named(SAMPLE_KIND) or not (clinker := frames.values[SAMPLE_KIND] == CLINKER).any():
        return frames
    draft.left_out = Message(
        "reading.rows_left_out", labels=rows.commonest(Counter({CLINKER: clinker.sum()}))
    )
    draft.told.append(draft.left_out)
    return frames.only(~clinker)


def kept_apart(tables: list[shapes.Frames]) -> list[list[shapes.Frames]]:
    """In groups, so that no table of spots or of clinker is joined to the tested samples of its days."""
    groups: dict[str, list[shapes.Frames]] = {"": [], SPOT: [], CLINKER: []}
    for table in tables:
        kinds = set(table.values.get(SAMPLE_KIND, [""]))
        groups[next((kind for kind in (SPOT, CLINKER) if kinds == {kind}), "")].append(table)
    return [group for group in groups.values() if group]
