"""Several specimens of one test: those that share a heading, and their mean."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from day28.domain.columns import Kind
from day28.validation import numbers
from day28.validation.headers import entry, meaning_of
from day28.validation.layout import Block
from day28.validation.vocabulary import is_unit, phrases

_LETTERED = re.compile(r"(.*\s)?([A-F]|I{2,3}|I?V|VI|I)")
_ALIKE = 0.25


def headers_of(block: Block, kind: Kind, mapping: Mapping[str, str]) -> list[tuple[str, ...]]:
    """A strength's heading reaches over the unnamed columns of like values to its right, and their mean."""
    found: list[tuple[str, ...]] = []
    heading: tuple[str, ...] = ()
    first = 0
    for position, parts in enumerate(block.headers):
        parts = _numbered(parts, kind, mapping)
        if heading and _is_mean(parts, kind):
            # As one part, so that mapping "AVG." cannot pool the means of two ages.
            parts, heading = (" ".join(heading[:-1] + parts[-1:] if heading[1:] else heading + parts),), ()
        elif heading and not parts:
            if _are_alike(block.cells[:, first], block.cells[:, position]):
                parts = heading
        else:
            heading, first = parts if _is_strength(parts, kind, mapping) else (), position
        found.append(parts)
    return found


def _is_strength(parts: tuple[str, ...], kind: Kind, mapping: Mapping[str, str]) -> bool:
    meaning = meaning_of(parts, kind, mapping) if parts else None
    column = entry(meaning.column, kind) if meaning and not meaning.mean else None
    return column is not None and column.unit == "MPa"


def _numbered(parts: tuple[str, ...], kind: Kind, mapping: Mapping[str, str]) -> tuple[str, ...]:
    """Specimens A, B and C, or I, II and III, as 1, 2 and 3."""
    if not parts or not (match := _LETTERED.fullmatch(parts[-1])) or _is_strength(parts, kind, mapping):
        return parts
    number = ("A", "B", "C", "D", "E", "F", "I", "II", "III", "IV", "V", "VI").index(match[2]) % 6 + 1
    numbered = (*parts[:-1], f"{match[1] or ''}#{number}")
    return numbered if len(" ".join(parts)) > 3 and _is_strength(numbered, kind, {}) else parts


def _is_mean(parts: tuple[str, ...], kind: Kind) -> bool:
    words = {word for word, _, _ in phrases(" ".join(parts), kind) if not is_unit(word) or word == "days"}
    return words - {"filler"} == {"mean"}


def _are_alike(first: np.ndarray, other: np.ndarray) -> bool:
    ours, theirs = (
        (scanned := numbers.scan(cells)).under(scanned.own_mark() or numbers.POINT)[scanned.codes]
        for cells in (first, other)
    )
    both = (ours > 0) & (theirs > 0)
    return bool(both.any() and np.median(np.abs(theirs[both] / ours[both] - 1)) < _ALIKE)


def mean_of(specimens: pd.DataFrame, name: str) -> pd.Series:
    """Of six mortar halves, one that is over 10% from the mean is dropped; with another, the set is void."""
    if not name.startswith("compressive_") or specimens.shape[1] != 6:
        return specimens.mean(axis="columns")

    def strays(values: pd.DataFrame) -> pd.DataFrame:
        return (values.div(values.mean(axis="columns"), axis="index") - 1).abs() > 0.1 + 1e-9

    first = strays(specimens)
    rest = specimens.mask(first)
    void = (first.sum(axis="columns") > 1) | strays(rest).any(axis="columns")
    return rest.mean(axis="columns").mask(void)
