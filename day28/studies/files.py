"""Reads a study's files as a site's would be read. Impossible values are left out, and nothing is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import pandas as pd

from day28.domain.columns import Kind, is_input
from day28.domain.errors import InputError
from day28.domain.messages import Message
from day28.domain.reading import Reading, SeenHeader
from day28.domain.sample_kinds import judged_samples
from day28.studies.kinds import KINDS
from day28.studies.plan import Budget, Study, StudyFiles
from day28.validation.checks import check_table
from day28.validation.doubts import UnsettledError
from day28.validation.findings import as_obstacle
from day28.validation.formats import file_content
from day28.validation.options import ReadOptions
from day28.validation.reader import Context, read_table
from day28.validation.table import LabTable


def read_study(
    kind: Kind, files: StudyFiles, options: ReadOptions, seed: int, budget: Budget, now: datetime
) -> tuple[Study, list[Message]]:
    """The study, and what its reader should know about the data."""
    paths = [path.resolve() for path in (*files.main, *files.source, *files.external)]
    for path in paths:
        if paths.count(path) > 1:
            raise InputError("studies.file_twice", file=path.name)
    reader = _Reader(kind, options, budget.most_rows, seed, now)
    study = Study(
        kind, files.main[0].stem, seed=seed, budget=budget, **KINDS[kind].tables(files, reader.table)
    )
    Context(kind, Reading(seen=reader.seen), "").require_headers(options)
    return study, reader.notes


@dataclass
class _Reader:
    kind: Kind
    options: ReadOptions
    most_rows: int
    seed: int
    now: datetime
    notes: list[Message] = field(default_factory=list)
    seen: dict[str, SeenHeader] = field(default_factory=dict)

    def table(self, paths: Sequence[Path]) -> pd.DataFrame:
        """Inputs in a fixed order and the target; cement in time order, with its dates."""
        table = pd.concat([self._usable(path) for path in paths], ignore_index=True)
        table = table.dropna(axis="columns", how="all").sort_index(axis="columns")
        rules = KINDS[self.kind]
        kept = rules.within_budget(table, self.most_rows, self.seed)
        if len(kept) < len(table):
            self.notes.append(rules.budget_note(paths[0].name, len(kept), len(table)))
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
            raise InputError(
                "studies.file_in_doubt", file=path.name, doubt=as_obstacle(read.doubts[0]).message
            )
        return read

    def _usable(self, path: Path) -> pd.DataFrame:
        kind, rules = self.kind, KINDS[self.kind]
        target = rules.site.target.column
        read = self._read(path)
        if read.kind != kind:
            raise InputError("studies.other_kind", file=path.name, kind=read.kind)
        self.seen |= read.reading.seen
        values, impossible = self._possible(read)
        values = judged_samples(values)
        own = {each.column for each in read.mapping if each.use == "input"}
        names = [name for name in values if name in own or is_input(name, kind)]
        table = rules.usable(values, names)
        if not table[target].count():
            raise InputError("studies.no_results", file=path.name, column=target)
        said = [Message("studies.results", count=table[target].count())]
        if impossible:
            said.append(Message("studies.impossible", count=impossible))
        if len(table) < len(values):
            said.append(Message("studies.incomplete", count=len(values) - len(table)))
        said += rules.remarks(table)
        if unmapped := [each.header for each in read.mapping if each.use == "unmapped"]:
            said.append(Message("studies.unmapped", headers=unmapped))
        self.notes.append(Message("studies.file_read", file=path.name, remarks=said))
        return table

    def _possible(self, read: LabTable) -> tuple[pd.DataFrame, int]:
        values = read.values.reset_index(drop=True)
        faults = check_table(values, self.kind, self.now.replace(tzinfo=None))
        faults = faults[faults["status"] == "quarantined"]
        for name, keys in faults.groupby("name")["key"]:
            values[name] = values[name].mask(values.index.isin(keys))
        return KINDS[self.kind].without_spoilt(values, faults), len(faults)
