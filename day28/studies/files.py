"""Reads a study's files as a site's would be read. Impossible values are left out, and nothing is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from day28.domain.columns import DATE, TARGET, Kind, components, is_input
from day28.domain.errors import InputError
from day28.domain.mixes import can_be_modelled, mix_ids
from day28.domain.wording import counted
from day28.evaluation.folds import in_time_order
from day28.studies.plan import Budget, Study
from day28.validation.checks import check_table
from day28.validation.findings import as_obstacle
from day28.validation.formats import file_content
from day28.validation.options import Reading, ReadOptions, UnsettledError
from day28.validation.reader import Context, read_table
from day28.validation.table import LabTable


@dataclass(frozen=True)
class StudyFiles:
    """Cement takes one file a plant, the first being the one studied. Concrete pools each list."""

    main: Sequence[Path]
    source: Sequence[Path] = ()
    external: Sequence[Path] = ()


def read_study(
    kind: Kind, files: StudyFiles, options: ReadOptions, seed: int, budget: Budget, now: datetime
) -> tuple[Study, list[str]]:
    """The study, and what its reader should know about the data."""
    if kind == "cement" and (files.source or files.external):
        raise InputError("--source and --external belong to concrete; give cement one file for each plant")
    paths = [path.resolve() for path in (*files.main, *files.source, *files.external)]
    for path in paths:
        if paths.count(path) > 1:
            raise InputError(f"{path.name} is given twice, so its test rows would be learned; give it once")
    reader = _Reader(kind, options, budget.most_rows, seed, now)
    name = files.main[0].stem
    if kind == "cement":
        table, *others = (reader.table([path]) for path in files.main)
        # Plants' files often share a name and differ in their folder.
        plants = {
            f"{path.stem} ({number})": other
            for number, (path, other) in enumerate(zip(files.main[1:], others, strict=True), 2)
        }
        study = Study(kind, name, table, seed, budget, plants)
    else:
        table = reader.table(files.main)
        source, external = (reader.table(part) if part else None for part in (files.source, files.external))
        study = Study(kind, name, table, seed, budget, source=source, external=external)
    Context(kind, Reading(seen=reader.seen), "").require_headers(options)
    return study, reader.notes


@dataclass
class _Reader:
    kind: Kind
    options: ReadOptions
    most_rows: int
    seed: int
    now: datetime
    notes: list[str] = field(default_factory=list)
    seen: dict[str, dict[str, str]] = field(default_factory=dict)

    def table(self, paths: Sequence[Path]) -> pd.DataFrame:
        """Inputs in a fixed order and the target; cement in time order, with its dates."""
        table = pd.concat([self._usable(path) for path in paths], ignore_index=True)
        table = table.dropna(axis="columns", how="all").sort_index(axis="columns")
        if self.kind == "cement":
            kept = in_time_order(table).tail(self.most_rows)
        else:
            mixes = mix_ids(table)
            turn = np.random.default_rng(self.seed).permutation(mixes.max() + 1)[mixes]
            kept = table.iloc[np.sort(np.argsort(turn, kind="stable")[: self.most_rows])]
        if len(kept) < len(table):
            which = "the newest" if self.kind == "cement" else "randomly drawn mixes with"
            self.notes.append(f"{paths[0].name}: this budget takes {which} {len(kept)} of {len(table)} rows.")
        return kept.reset_index(drop=True)

    def _read(self, path: Path) -> LabTable:
        """A file that does not show its kind is of the study's. A study cannot wait for an answer."""
        content, context = file_content(path), Context(None, Reading(), "UTC")
        try:
            read = read_table(path.name, content, self.options, context)
        except UnsettledError as error:
            if error.option != "kind":
                raise
            read = read_table(path.name, content, replace(self.options, kind=self.kind), context)
        if read.doubts:
            raise InputError(f"{path.name}: {as_obstacle(read.doubts[0])}")
        return read

    def _usable(self, path: Path) -> pd.DataFrame:
        kind, target = self.kind, TARGET[self.kind]
        read = self._read(path)
        if read.kind != kind:
            raise InputError(f"{path.name} is a {read.kind} file; run day28 study {read.kind} on it")
        self.seen |= read.reading.seen
        values, impossible = self._possible(read)
        own = {each.column for each in read.mapping if each.use == "input"}
        names = [name for name in values if name in own or is_input(name, kind)]
        table = values.reindex(columns=[*names, target, *([DATE[kind]] if kind == "cement" else [])])
        if kind == "concrete":
            table = table[
                can_be_modelled(table) & table.reindex(columns=[TARGET["concrete"]]).notna().all(axis=1)
            ]
        if not table[target].count():
            raise InputError(f"{path.name} has no usable {target}; add results, or name them with --map")
        said = [counted(table[target].count(), "result")]
        if impossible:
            said.append(f"{counted(impossible, 'impossible value')} left out")
        if len(table) < len(values):
            said.append(
                f"{counted(len(values) - len(table), 'row')} without strength, age, water or binder left out"
            )
        if kind == "cement" and table[DATE[kind]].isna().all():
            said.append("no dates, so the order of the rows stands for time")
        if unmapped := [each.header for each in read.mapping if each.use == "unmapped"]:
            said.append(f"not used: {', '.join(unmapped)} (--map HEADER=input makes a column an input)")
        self.notes.append(f"{path.name}: {'; '.join(said)}.")
        return table

    def _possible(self, read: LabTable) -> tuple[pd.DataFrame, int]:
        values = read.values.reset_index(drop=True)
        faults = check_table(values, self.kind, self.now.replace(tzinfo=None))
        faults = faults[faults["status"] == "quarantined"]
        for name, keys in faults.groupby("name")["key"]:
            values[name] = values[name].mask(values.index.isin(keys))
        if self.kind == "concrete":
            # An empty component counts as zero, so a mix whose mass was impossible cannot be used at all.
            values.loc[faults["key"][faults["name"].isin(components(values))], TARGET["concrete"]] = np.nan
        return values, len(faults)
