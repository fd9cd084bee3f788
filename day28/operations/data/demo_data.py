"""The demo's lab files: a cement plant and a ready-mix lab, both simulated, and real trial mixes."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, SAMPLE_ID, SPECIFIED
from day28.domain.kinds import CONCRETE
from day28.domain.messages import Message
from day28.domain.mixes import mix_ids
from day28.evaluation.mill_samples import with_additions, with_spots
from day28.evaluation.ready_mix import PourShift, log_on, simulate_lab
from day28.evaluation.simulator import Shift, simulate_plant, workbook_on
from day28.models.concrete.source import uci_concrete
from day28.storage.files import replace_atomically
from day28.storage.workspace import Workspace

_PLANT_DAYS, _SPOT_DAYS = 400, 14
_READY_MIX_DAYS = 180
_FINISHED_MIXES, _OPEN_MIXES = 16, 4


@dataclass(frozen=True)
class DemoSite:
    name: str
    about: Message
    file: Path
    settings: dict[str, str]
    is_source: bool = False


def demo_sites(workspace: Workspace, today: date) -> tuple[DemoSite, ...]:
    """The cement plant, the concrete source, and the two labs. Files from an earlier demo are kept."""
    folder = workspace.folder("demo")
    uci = uci_concrete()
    has_fly_ash = uci["fly_ash_kg_m3"] > 0
    tables = {
        "simulated-cement.csv": _plant(today),
        "uci-without-fly-ash.csv": uci[~has_fly_ash],
        "uci-fly-ash-trials.csv": _trials(uci[has_fly_ash]),
        "simulated-pours.csv": _pours(today),
    }
    for name, table in tables.items():
        if not (folder / name).exists():
            with replace_atomically(folder / name) as draft:
                table.to_csv(draft, index=False)
    cement, source, trials, pours = (folder / name for name in tables)
    return (
        DemoSite("demo-cement", Message("demo_sites.cement"), cement, {"simulated": "true"}),
        DemoSite("demo-source", Message("demo_sites.source"), source, {}, is_source=True),
        DemoSite("demo-concrete", Message("demo_sites.trials"), trials, {"sources": "demo-source"}),
        DemoSite(
            "demo-ready-mix",
            Message("demo_sites.pours"),
            pours,
            {"simulated": "true", "specimen": "cylinder"},
        ),
    )


def _plant(today: date) -> pd.DataFrame:
    """Its strength has been falling for three weeks, and one cell holds a typing error."""
    drop = Shift("every_age", day=_PLANT_DAYS - 21, size=-3.0)
    plant = simulate_plant(
        _PLANT_DAYS, start=today - timedelta(_PLANT_DAYS), samples_per_day=2, shifts=[drop]
    )
    workbook = workbook_on(with_additions(plant), today)
    spots = with_spots(workbook, _SPOT_DAYS)
    mistyped = workbook.loc[workbook["so3_pct"].dropna().index[-8], SAMPLE_ID]
    spots.loc[spots[SAMPLE_ID] == mistyped, "so3_pct"] *= 100
    return spots


def _pours(today: date) -> pd.DataFrame:
    """As saved last night, so today's sets are still to break. Strength has been low for 25 days."""
    drop = PourShift("every_age", day=_READY_MIX_DAYS - 25, size=-1.5)
    start = today - timedelta(_READY_MIX_DAYS)
    lab = simulate_lab(_READY_MIX_DAYS, start=start, mixes=4, recipes=True, shifts=[drop])
    return log_on(lab, today - timedelta(1)).drop(columns="product").rename(columns={SPECIFIED: "f'c (MPa)"})


def _trials(tests: pd.DataFrame) -> pd.DataFrame:
    """A few mixes that were tested at several ages; the last of them have not reached 28 days yet."""
    mix = pd.Series(mix_ids(tests), tests.index)
    early = tests[AGE] < CONCRETE.target.age_days
    tested_early = mix[early].unique()
    chosen = np.random.default_rng(0).permutation(tested_early)[: _FINISHED_MIXES + _OPEN_MIXES]
    young = mix.isin(chosen[_FINISHED_MIXES:]) & early
    return pd.concat([tests[mix.isin(chosen[:_FINISHED_MIXES])], tests[young]])
