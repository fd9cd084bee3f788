"""Which of a workbook's tables hold the site's samples, and what their names say of those."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from day28.domain.columns import SAMPLE_ID, SAMPLE_KIND, WATER
from day28.domain.messages import Message
from day28.domain.reading import Reading
from day28.domain.sample_kinds import CLINKER
from day28.validation import names
from day28.validation.drafts import UNMAPPED, Answer, Draft, Field
from day28.validation.headers import IGNORE, PRODUCT, SAMPLES, SHAPES, WEAK, Meaning
from day28.validation.kinds import DATE_COLUMNS, KINDS
from day28.validation.texts import as_text, spelling_key
from day28.validation.vocabulary import header_key, meanings


def about(draft: Draft) -> str:
    """How --map names a whole sheet."""
    return f"sheet {draft.sheet_name}".strip()


def mapped_as(draft: Draft, reading: Reading) -> str | None:
    """What the user has said that a whole sheet is."""
    return reading.mapping.get(header_key(about(draft)))


def with_samples(
    drafts: list[Draft], reading: Reading, why_no_samples: Callable[[Draft, list[Draft]], Message | None]
) -> tuple[list[Draft], dict[str, Message]]:
    """The tables to read, and why each of the other sheets is left out."""
    _find_shared_ids(drafts)
    keys = (SAMPLE_ID, *DATE_COLUMNS, WATER)
    keyed = any(each.name in keys for draft in drafts for each in draft.fields)
    tested = [draft for draft in drafts if draft.strengths]
    kept, reasons = [], {}
    for draft in drafts:
        if said := mapped_as(draft, reading):
            reason = Message("reading.ignored") if said == IGNORE else None
        elif keyed and not any(each.name in keys for each in draft.fields):
            reason = Message("reading.summary")
        else:
            reason = why_no_samples(draft, tested)
        if reason:
            reasons[draft.sheet_name] = reason
        else:
            kept.append(draft)
    return kept, reasons


def _find_shared_ids(drafts: list[Draft]) -> None:
    """Tables that begin with the same unknown column, with the same labels, are about the same samples."""
    firsts = [draft.fields[0] for draft in drafts]
    if len(drafts) < 2 or any(draft.named(SAMPLE_ID) or draft.date for draft in drafts):
        return
    if any(each.use != UNMAPPED or each.meaning or each.header != firsts[0].header for each in firsts):
        return
    labels = [set(each.cells) for each in firsts]
    distinct = all(len(its) == len(each.cells) for its, each in zip(labels, firsts, strict=True))
    if distinct and 2 * len(set.intersection(*labels)) > min(map(len, labels)):
        for draft, each in zip(drafts, firsts, strict=True):
            each.meaning = Meaning(SAMPLE_ID, rank=WEAK)
            each.become(SAMPLE_ID, draft.kind)
            each.notes.append(Message("headers.shared_ids"))


def is_other_material(draft: Draft, tested: list[Draft]) -> bool:
    named = names.other_material(draft.sheet_name)
    titled = any(names.other_material(text) == names.PROCESS for text in draft.block.title)
    if named == names.PROCESS and not draft.named("clinker_pct"):
        return True
    return bool(named or titled) and not draft.strengths and not _shares_ids(draft, tested)


def _shares_ids(draft: Draft, others: list[Draft]) -> bool:
    ids = draft.named(SAMPLE_ID)
    theirs = [each for other in others if other is not draft and (each := other.named(SAMPLE_ID))]
    return bool(
        ids and {*map(as_text, ids.cells)} & {as_text(cell) for each in theirs for cell in each.cells} - {""}
    )


def question_clinkers(drafts: list[Draft], reading: Reading) -> None:
    """A table with no strength, no fineness and the analysis of a clinker may be one."""
    for draft in drafts:
        if draft.strengths or mapped_as(draft, reading) or draft.named(SAMPLE_KIND):
            continue
        medians = {
            each.name: np.median(each.values[each.values > 0])
            for each in draft.fields
            if each.column and each.measured and (each.values > 0).any()
        }
        ground = any(name.startswith(("blaine", "initial_set")) for name in medians)
        clinker = medians.get("so3_pct", 0) < 1.6 and medians.get("cao_pct", 0) > 64
        clinker |= "so3_pct" not in medians and "free_lime_pct" in medians and "loi_pct" not in medians
        if clinker and not ground and not _shares_ids(draft, drafts):
            answers = [
                Answer("leave-out", Message("doubts.no_cement"), {about(draft): IGNORE}),
                Answer("cement", Message("doubts.is_cement"), {about(draft): SAMPLES}),
                Answer(CLINKER, Message("mill_samples.is_clinker"), {about(draft): CLINKER}),
            ]
            draft.ask(
                "material",
                Message("doubts.like_clinker"),
                [each for each in draft.fields if each.name],
                answers,
            )


def question_shapes(drafts: list[Draft], reading: Reading) -> None:
    """A sheet of cubes and a sheet of cylinders are never pooled."""
    tested = [each for each in drafts if each.strengths and not mapped_as(each, reading)]
    shaped = {shape: [each for each in tested if _shapes(each) == {shape}] for shape in SHAPES}
    if not all(shaped.values()) or len({each.sheet_name for each in tested}) < 2:
        return
    answers = [
        Answer(
            f"{shape}s",
            Message("doubts.use_shape", shape=shape),
            {about(each): IGNORE for each in shaped[other]},
        )
        for shape, other in (SHAPES, SHAPES[::-1])
    ]
    for draft in (each for its in shaped.values() for each in its):
        draft.ask("shape", Message("doubts.two_shapes_by_sheet"), draft.strengths, answers)


def _shapes(draft: Draft) -> set[str]:
    headed = {each.meaning.shape for each in draft.strengths if each.meaning and each.meaning.shape}
    return headed or {*SHAPES} & meanings(draft.sheet_name, "concrete")


def name_mills(drafts: list[Draft], reading: Reading) -> None:
    """A table with no column for its mill takes it from its sheet's name."""
    for draft in drafts:
        name = draft.sheet_name.strip()
        if names.names_a_mill(name) and not draft.named("mill") and not mapped_as(draft, reading):
            _fill(draft, "mill", name, Message("reading.mill_from_sheet", name=name))


def name_products(drafts: list[Draft], reading: Reading) -> None:
    """A table with no column for its product takes it from its sheet's name, or from its title."""
    drafts = [draft for draft in drafts if not _is_all_clinker(draft)]
    for draft in drafts:
        name, product = draft.sheet_name.strip(), KINDS[draft.kind].product_column
        said = mapped_as(draft, reading)
        column = draft.named(product)
        if said == SAMPLES or (column and column.sample().size):
            continue
        titled = {
            found for text in draft.block.title if (found := names.designation_in_title(text, draft.kind))
        }
        if said == PRODUCT or (name and spelling_key(name) in reading.spellings):
            _fill(draft, product, name)
        elif found := names.designation(name, draft.kind):
            _fill(draft, product, found)
        elif len(titled) == 1:
            (title,) = titled
            _fill(draft, product, title, Message("reading.product_from_title", name=title))
        elif _runs_beside_another(draft, drafts):
            _fill(draft, product, name)


def _is_all_clinker(draft: Draft) -> bool:
    kinds = draft.named(SAMPLE_KIND)
    return bool(kinds and (kinds.values == CLINKER).all())


def _runs_beside_another(draft: Draft, drafts: list[Draft]) -> bool:
    """Sheets with the same strengths for the same days are no periods, so their names tell them apart."""
    name = draft.sheet_name
    if names.says_nothing(name) or names.names_a_mill(name) or names.names_a_period(name):
        return False
    if draft.named("mix_name") or draft.named(WATER) or {*SHAPES} & meanings(name, "concrete"):
        return False
    ours = {each.name for each in draft.strengths}
    for other in drafts:
        if other.sheet_name != name and ours & {each.name for each in other.strengths}:
            spans = [_span(draft), _span(other)]
            if None in spans or max(span[0] for span in spans if span) <= min(
                span[1] for span in spans if span
            ):
                return True
    return False


def _span(draft: Draft) -> tuple[pd.Timestamp, pd.Timestamp] | None:
    """Of most of the dates, so that a mistyped one does not stretch it."""
    date = draft.date
    days = pd.Series(date.values if date else []).dropna()
    return (days.quantile(0.1, "nearest"), days.quantile(0.9, "nearest")) if len(days) else None


def _fill(draft: Draft, name: str, text: str, told: Message | None = None) -> None:
    add_column(draft, name, np.full(len(draft.fields[0].cells), text, dtype=object))
    draft.told.append(told or Message("reading.product_from_sheet", name=text))


def add_column(draft: Draft, name: str, cells: np.ndarray) -> None:
    """Texts that no column of the file holds."""
    first = draft.fields[0]
    made: Field = draft.named(name) or replace(first, header="", meaning=None, notes=[], in_doubt=False)
    made.cells, made.values, made.written, made.unknown, made.unit = cells, cells, None, None, None
    made.become(name, draft.kind)
    draft.fields += [] if made in draft.fields else [made]
