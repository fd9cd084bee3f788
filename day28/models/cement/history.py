"""A plant's samples in order of time, and how other plants' samples are put before them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from day28.domain.columns import age_when_known
from day28.domain.kinds import CEMENT
from day28.domain.targets import Target
from day28.models.table import Table

TEXTS = ("cement_type", "mill")
KEPT_RESULTS = 1000
_MIN_TO_ALIGN = 3
_LONGEST_GAP_DAYS = 180
# The share of a column's variance by which a plant's own level drifts from month to month.
_DRIFT_SHARE = 0.15


@dataclass(frozen=True)
class History:
    """Samples, oldest first. The first `source_rows` rows are other plants'.

    `days` count back from 0 along the plants laid end to end; `calendar` is the true date, in days from 1970.
    """

    names: list[str]
    values: np.ndarray
    texts: list[list[str | None]]
    strength: np.ndarray
    days: np.ndarray
    calendar: np.ndarray
    target: Target
    source_rows: int = 0

    @classmethod
    def of(
        cls, table: Table, strength: np.ndarray, inputs: Sequence[str], target: Target = CEMENT.target
    ) -> Self:
        """An undated table is a sample a day in row order. Undated rows among dated ones are the oldest."""
        names = sorted(set(inputs) - set(TEXTS), key=lambda name: (age_when_known(name), name))
        values = table.numbers(names)
        times = table.columns.get(CEMENT.date_column, np.full(table.size, "NaT", dtype="datetime64[s]"))
        calendar = (times - np.datetime64(0, "s")) / np.timedelta64(1, "D")
        undated = np.isnan(calendar).all()
        days = np.arange(table.size, dtype=float) if undated else np.fmax(calendar, np.nanmin(calendar))
        # Ties are broken by content, so that the order of the rows changes nothing.
        order = np.lexsort((np.nansum(values, axis=1), strength, days))
        texts = [table.columns.get(name, np.full(table.size, None)).tolist() for name in TEXTS]
        history = cls(names, values, texts, strength, days, calendar, target).take(order)
        # A long stop, or a mistyped year, must not make everything before it count for nothing.
        days = np.minimum(np.diff(history.days, prepend=history.days[:1]), _LONGEST_GAP_DAYS).cumsum()
        return replace(history, days=days - days.max(initial=0))

    @property
    def measured(self) -> np.ndarray:
        return ~np.isnan(self.strength)

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            values=self.values[rows],
            texts=[np.array(column, dtype=object)[rows].tolist() for column in self.texts],
            strength=self.strength[rows],
            days=self.days[rows],
            calendar=self.calendar[rows],
            source_rows=int((rows < self.source_rows).sum()),
        )

    def table(self) -> Table:
        columns = dict(zip(self.names, self.values.T, strict=True))
        columns |= {
            name: np.array(texts, dtype=object) for name, texts in zip(TEXTS, self.texts, strict=True)
        }
        return Table(columns, len(self.days))

    def latest(self) -> Self:
        """The latest samples with a result: what a model keeps to explain itself and to serve as a source."""
        return self.take(np.flatnonzero(self.measured)[-KEPT_RESULTS:])

    def after(self, sources: Sequence["History"]) -> "History":
        """This history behind the sources', pooled and moved to this plant's level in every column."""
        sources = [source._without(self) for source in sources]
        sources = [source for source in sources if source.days.size]
        if not sources:
            return self
        sources = [replace(source, days=source.days - source.days[-1]) for source in sources]
        pool = _joined(sources, self.names)
        if len(sources) > 1:
            pool = _joined(
                [_joined([source], self.names)._aligned_to(pool) for source in sources], self.names
            )
        own = _joined([self], self.names)
        pool = pool.take(np.lexsort((pool.strength, pool.days)))._aligned_to(own)
        start = self.days.min(initial=0) - (1 if self.days.size else self.target.age_days)
        both = _joined([replace(pool, days=pool.days + start), own], self.names)
        return replace(both, source_rows=len(pool.days))

    def _without(self, other: "History") -> Self:
        """A site's own earlier model may be its source, and a sample must not count twice."""
        names = [name for name in self.names if name in other.names and not age_when_known(name)]

        def fingerprints(history: History) -> np.ndarray:
            return history.strength + 1j * np.nansum(history.table().numbers(names), axis=1)

        return self.take(np.flatnonzero(~np.isin(fingerprints(self), fingerprints(other)))) if names else self

    def _aligned_to(self, other: "History") -> Self:
        """Shift each column to `other`'s level, type by type, as far as the gap is more than chance."""
        ours, theirs = (np.column_stack([part.values, part.strength]) for part in (self, other))
        our_types, their_types = (np.array(part.texts[0], dtype=object) for part in (self, other))
        our_centre, their_centre = (np.tile(medians(ours), (len(part), 1)) for part in (ours, theirs))
        for name in set(self.texts[0]):
            centre = medians(ours[our_types == name])
            our_centre[our_types == name] = their_centre[their_types == name] = centre
        count = (~np.isnan(theirs)).sum(axis=0)
        shift = np.nan_to_num(medians(theirs - their_centre)) * (count >= _MIN_TO_ALIGN)
        sampling_variance = robust_sds(ours - our_centre) ** 2 * (_DRIFT_SHARE + 1.5 / np.maximum(count, 1))
        moved = ours + shift * (1 - sampling_variance / np.maximum(shift**2, sampling_variance))
        return replace(self, values=moved[:, :-1], strength=moved[:, -1])


def _joined(parts: Sequence[History], names: list[str]) -> History:
    return History(
        names,
        np.vstack([part.table().numbers(names) for part in parts]),
        [[text for part in parts for text in part.texts[column]] for column in range(len(TEXTS))],
        np.concatenate([part.strength for part in parts]),
        np.concatenate([part.days for part in parts]),
        np.concatenate([part.calendar for part in parts]),
        parts[0].target,
    )


def _quantiles(values: np.ndarray, level: float) -> np.ndarray:
    """Of each column without its gaps, NaN where it is empty. numpy's own is slower, and warns."""
    if not len(values):
        return np.full(values.shape[1], np.nan)
    ordered, columns = np.sort(values, axis=0), np.arange(values.shape[1])
    position = level * np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0)
    below, above = (
        ordered[np.floor(position).astype(int), columns],
        ordered[np.ceil(position).astype(int), columns],
    )
    return below + (above - below) * (position % 1)


def medians(values: np.ndarray) -> np.ndarray:
    return _quantiles(values, 0.5)


def interdecile_sds(deviations: np.ndarray) -> np.ndarray:
    """Each column's standard deviation from its deciles, which typing errors do not move."""
    return (_quantiles(deviations, 0.9) - _quantiles(deviations, 0.1)) / 2.563


def robust_sds(deviations: np.ndarray) -> np.ndarray:
    """The same, but never zero."""
    sd = interdecile_sds(deviations)
    rms = np.sqrt(np.nansum(deviations**2, axis=0) / np.maximum((~np.isnan(deviations)).sum(axis=0), 1))
    return np.where(sd > 1e-9, sd, np.where(rms > 1e-9, rms, 1.0))
