"""A k-d tree of a large site's results, whose leaves hold similar mixes. It makes the cost linear."""

from typing import NamedTuple

import numpy as np

MAX_UNSPLIT = 1200
NEIGHBOURHOOD = 400


class Split(NamedTuple):
    """Each side is a further split or the number of a neighbourhood."""

    axis: int
    at: float
    below: "Split | int"
    above: "Split | int"


def divide(locations: np.ndarray) -> Split | int:
    """Halve along the widest axis until the groups are small. A location is never split."""
    return _divide(locations, 1) if len(locations) > MAX_UNSPLIT else 1


def _divide(locations: np.ndarray, number: int) -> Split | int:
    if len(locations) <= NEIGHBOURHOOD or not np.ptp(locations, axis=0).any():
        return number
    axis = int((locations - locations[0]).std(axis=0).argmax())
    values, counts = np.unique(locations[:, axis], return_counts=True)
    last_below = np.abs(counts.cumsum()[:-1] - len(locations) / 2).argmin()
    at = values[last_below : last_below + 2].mean()
    below = locations[:, axis] < at
    if not below.any():
        at, below = values[last_below + 1], locations[:, axis] < values[last_below + 1]
    return Split(
        axis, float(at), _divide(locations[below], 2 * number), _divide(locations[~below], 2 * number + 1)
    )


def members(
    split: Split | int, locations: np.ndarray, rows: np.ndarray | None = None
) -> dict[int, np.ndarray]:
    """The rows of `locations` that fall in each neighbourhood."""
    rows = np.arange(len(locations)) if rows is None else rows
    if isinstance(split, int):
        return {split: rows}
    below = locations[rows, split.axis] < split.at
    found: dict[int, np.ndarray] = {}
    for side, part in ((split.below, rows[below]), (split.above, rows[~below])):
        if len(part):
            found |= members(side, locations, part)
    return found
