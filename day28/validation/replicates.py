"""Several specimens of one test: those that share a heading, and their mean."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from day28.domain.columns import SPECIFIED, Kind
from day28.validation import numbers
from day28.validation.headers import STRENGTH_WORDS, meaning_of, names_age
from day28.validation.layout import Block
from day28.validation.vocabulary import meanings

_ALIKE = 0.25


def headers_of(block: Block, kind: Kind, mapping: Mapping[str, str]) -> list[tuple[str, ...]]:
    """A strength's heading reaches over the unnamed columns of like values to its right, and their mean."""
    found: list[tuple[str, ...]] = []
    heading: tuple[str, ...] = ()
    first, test, specimens = 0, "", 0
    for position, parts in enumerate(block.headers):
        if heading and not parts:
            specimens += 1
            parts = heading if _are_alike(block.cells[:, first], block.cells[:, position]) else ()
        elif specimens > 1 and _is_their_mean(" ".join(parts), " ".join(heading), kind):
            # As one part, so that mapping "AVG." cannot pool the means of two ages.
            parts, heading, specimens = (" ".join(heading + parts[-1:]),), (), 0
        else:
            meaning = meaning_of(parts, kind, mapping) if parts else None
            if (
                meaning
                and meaning.column.endswith("_mpa")
                and meaning.column != SPECIFIED
                and not meaning.mean
            ):
                same = meaning.column == test or not names_age(" ".join(parts), kind)
                heading, first, test, specimens = parts, position, meaning.column, specimens * same + 1
            else:
                heading, specimens = (), 0
        found.append(parts)
    return found


def _is_their_mean(header: str, heading: str, kind: Kind) -> bool:
    """Whether a header says "mean", and needs the heading before it to say of what."""
    words = meanings(header, kind) - {"filler"}
    return words - STRENGTH_WORDS == {"mean"} and (words == {"mean"} or names_age(heading, kind))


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
