"""A date, or a whole mix, that is written once and holds for the rows under it."""

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, CEMENT_TYPE, FRESH_TESTS, SAMPLE_ID, SPECIFIED, SPECIFIED_AGE
from day28.domain.messages import Message
from day28.domain.reading import Reading
from day28.validation.drafts import Draft, Field
from day28.validation.vocabulary import says

_DITTO_MARKS = ('"', "''", "〃", "”", "»", "-//-", '-"-', "„", ",,")
_FEW = 0.1


def carry_down(draft: Draft, reading: Reading) -> None:
    """Never over an empty row or a row of means, and not where a date was merely forgotten."""
    for each in draft.fields:
        if each.name in (CEMENT_TYPE, "mill", "product"):
            ditto = _dittos(*pd.factorize(each.cells))
            each.cells = each.cells[np.maximum.accumulate(np.where(ditto, 0, np.arange(len(ditto))))]
    lead = draft.date
    if not lead and draft.named(AGE):
        lead = draft.named("mix_name") or draft.named(SAMPLE_ID)
    if not lead:
        return
    codes, distinct = pd.factorize(lead.cells)
    blank = np.isin(codes, [code for code, text in _short(distinct) if not text])
    ditto = _dittos(codes, distinct)
    if not (blank | ditto).any():
        return
    positions = np.arange(len(codes))
    head = np.maximum.accumulate(np.where(blank | ditto, 0, positions))
    under = (draft.block.rows - draft.block.rows[head] == positions - head) & ~(blank | ditto)[head]
    blank &= under & _are_samples(draft, blank)
    if blank.any() and not _is_habit(lead, codes, blank, head, reading):
        blank[:] = False
    if not (rows := blank | (ditto & under)).any():
        return
    for each in [lead, *_written_with(draft, lead, rows)]:
        each.cells = np.where(rows, each.cells[head], each.cells)
    for each in draft.fields:
        if each.name == AGE or each in draft.test_dates:  # for each specimen of a set
            above = np.maximum.accumulate(np.where(rows & (each.cells == ""), 0, positions))
            each.cells = each.cells[above]
    draft.carried = lead
    draft.told.append(Message("reading.carried_down", header=lead.header))


def _short(distinct: np.ndarray) -> list[tuple[int, str]]:
    """Marks are short, and testing each of many dates would be slow."""
    return [
        (code, cell.strip()) for code, cell in enumerate(distinct) if isinstance(cell, str) and len(cell) < 6
    ]


def _dittos(codes: np.ndarray, distinct: np.ndarray) -> np.ndarray:
    return np.isin(
        codes, [code for code, text in _short(distinct) if text in _DITTO_MARKS or says(text, "ditto")]
    )


def _are_samples(draft: Draft, rows: np.ndarray) -> np.ndarray:
    """As against signatures and remarks, which hold no number."""
    found = np.zeros(len(rows), dtype=bool)
    for each in draft.fields:
        if each.measured or each.name == SAMPLE_ID:
            left = np.flatnonzero(rows & ~found)
            found[left] = [any(map(str.isdigit, str(cell))) for cell in each.cells[left]]
    return found


def _is_habit(lead: Field, codes: np.ndarray, blank: np.ndarray, head: np.ndarray, reading: Reading) -> bool:
    """A lab that writes each date once leaves gaps under many of them, and repeats hardly any."""
    written = codes[lead.cells != ""]
    repeats, runs = int((np.diff(written) == 0).sum()), len(np.unique(head[blank]))
    if lead.was_written_once(reading) or runs == len(written):
        return True
    return runs >= 2 and repeats < runs and (not repeats or runs >= _FEW * len(written))


def _written_with(draft: Draft, lead: Field, rows: np.ndarray) -> list[Field]:
    """The columns that describe a sample, and are empty wherever the leading one is."""

    def is_empty(each: Field) -> bool:
        return all(str(cell).strip() in ("", *_DITTO_MARKS) for cell in each.cells[rows])

    # A concrete's tests at several ages share an id, but two cement samples do not.
    shared = draft.named(AGE) is not None
    texts = [
        each for each in draft.fields if each.column and each.column.holds == "text" and each is not lead
    ]
    masses = [each for each in draft.fields if each.is_mass]
    of_pour = [each for each in draft.fields if each.name in (SPECIFIED, SPECIFIED_AGE, *FRESH_TESTS)]
    return [
        *(each for each in of_pour if shared and is_empty(each)),
        *(each for each in texts if (shared or each.name != SAMPLE_ID) and is_empty(each)),
        *(masses if all(map(is_empty, masses)) else []),
    ]
