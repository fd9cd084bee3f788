"""How each kind of study takes its files: cement as plants in time order, concrete as pools of mixes."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from day28.domain.columns import STRENGTH, Kind, components
from day28.domain.errors import InputError
from day28.domain.kinds import CEMENT, CONCRETE
from day28.domain.messages import Message
from day28.domain.mixes import can_be_modelled, mix_ids
from day28.evaluation.folds import in_time_order
from day28.studies.plan import StudyFiles

Read = Callable[[Sequence[Path]], pd.DataFrame]


class CementStudy:
    site = CEMENT

    def tables(self, files: StudyFiles, read: Read) -> dict[str, Any]:
        if files.source or files.external:
            raise InputError("studies.concrete_options")
        table = read(files.main[:1])
        # Plants' files often share a name and differ in their folder.
        plants = {f"{path.stem} ({number})": read([path]) for number, path in enumerate(files.main[1:], 2)}
        return {"table": table, "plants": plants}

    def without_spoilt(self, values: pd.DataFrame, _faults: pd.DataFrame) -> pd.DataFrame:
        return values

    def usable(self, values: pd.DataFrame, inputs: list[str]) -> pd.DataFrame:
        return values.reindex(columns=[*inputs, CEMENT.target.column, CEMENT.date_column])

    def remarks(self, table: pd.DataFrame) -> list[Message]:
        return [Message("studies.undated")] if table[CEMENT.date_column].isna().all() else []

    def within_budget(self, table: pd.DataFrame, rows: int, _seed: int) -> pd.DataFrame:
        return in_time_order(table).tail(rows)

    def budget_note(self, file: str, kept: int, rows: int) -> Message:
        return Message("studies.newest_rows", file=file, kept=kept, rows=rows)


class ConcreteStudy:
    site = CONCRETE

    def tables(self, files: StudyFiles, read: Read) -> dict[str, Any]:
        parts = {"table": files.main, "source": files.source, "external": files.external}
        return {name: read(paths) for name, paths in parts.items() if paths}

    def without_spoilt(self, values: pd.DataFrame, faults: pd.DataFrame) -> pd.DataFrame:
        """An empty component counts as zero, so a mix whose mass was impossible cannot be used at all."""
        values = values.copy()
        values.loc[faults["key"][faults["name"].isin(components(values))], STRENGTH] = np.nan
        return values

    def usable(self, values: pd.DataFrame, inputs: list[str]) -> pd.DataFrame:
        table = values.reindex(columns=[*inputs, STRENGTH])
        return table[can_be_modelled(table) & table[STRENGTH].notna()]

    def remarks(self, _table: pd.DataFrame) -> list[Message]:
        return []

    def within_budget(self, table: pd.DataFrame, rows: int, seed: int) -> pd.DataFrame:
        mixes = mix_ids(table)
        turn = np.random.default_rng(seed).permutation(mixes.max() + 1)[mixes]
        return table.iloc[np.sort(np.argsort(turn, kind="stable")[:rows])]

    def budget_note(self, file: str, kept: int, rows: int) -> Message:
        return Message("studies.drawn_mixes", file=file, kept=kept, rows=rows)


KINDS: dict[Kind, CementStudy | ConcreteStudy] = {"cement": CementStudy(), "concrete": ConcreteStudy()}
