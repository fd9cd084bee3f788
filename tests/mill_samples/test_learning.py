"""No model learns from spots or from clinker's strength, so none is withdrawn with them."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from day28 import CementRegressor
from day28.evaluation.mill_samples import with_spots
from day28.evaluation.simulator import simulate_plant
from day28.operations.data.ingest import ingest_table
from day28.operations.data.undo import undo
from day28.operations.data.withdrawals import withdraw
from day28.operations.sites.recall import every_sample
from day28.operations.training.train import train
from day28.storage.sites import get_site
from tests.labs import NOW

LATE = "compressive_28d_mpa"
DAILY = simulate_plant(70, start=NOW.date() - timedelta(100), types=["P.O 42.5"])
BOTH = with_spots(DAILY, days=6)
CLINKER = DAILY[["sampled_at"]].assign(
    sample_id=[f"K{number}" for number in DAILY.index],
    sample_kind="clinker",
    so3_pct=0.7 + DAILY.index % 5 / 10,
    **{LATE: 62.0 + DAILY.index % 3},
)


@pytest.mark.parametrize("as_given", [lambda table: table, lambda table: table.to_dict("records")])
def test_fit_learns_from_neither_clinker_nor_spots(as_given):
    tested = BOTH[BOTH["sample_kind"] != "spot"]
    mixed = pd.concat([BOTH, CLINKER.assign(sample_kind=" Clinker", c3s_pct=60.0)])
    mixed.loc[mixed["sample_kind"] == "spot", LATE] = 30.0
    found = CementRegressor().fit(as_given(mixed), mixed[LATE])
    wanted = CementRegressor().fit(tested, tested[LATE])
    np.testing.assert_allclose(found.predict_interval(DAILY), wanted.predict_interval(DAILY))


def trained(workspace, *tables):
    for number, table in enumerate(tables):
        ingest_table(
            workspace, "lab", table.reset_index(drop=True), NOW, f"book{number}", {"timezone": "UTC"}
        )
    train(workspace, "lab", NOW, only=["auto"])
    return get_site(workspace, "lab")


def survives(workspace, sample_id, column):
    site = get_site(workspace, "lab")
    every = every_sample(workspace, site)
    key = int(every.index[every["sample_id"] == sample_id][0])
    withdraw(workspace, site, key, column, "wrong", NOW + timedelta(hours=1), "qa")
    return get_site(workspace, "lab").champion == site.champion is not None


@pytest.mark.parametrize("stated", [True, False])
def test_a_model_outlives_a_spot_but_not_a_composite(workspace, stated):
    trained(workspace, BOTH if stated else BOTH.drop(columns="sample_kind"))
    spots = BOTH.loc[BOTH["sample_kind"] == "spot", "sample_id"]
    assert survives(workspace, spots.iloc[-5], "blaine_m2_kg")
    assert survives(workspace, spots.iloc[-6], None)
    assert not survives(workspace, DAILY["sample_id"].iloc[-2], None)


def test_a_model_outlives_undone_spots_and_clinkers_strength_but_not_its_analysis(workspace):
    is_spot = BOTH["sample_kind"] == "spot"
    site = trained(workspace, pd.concat([BOTH[~is_spot], CLINKER]), BOTH[is_spot])
    undo(workspace, site, None, NOW + timedelta(minutes=1))
    assert not every_sample(workspace, site)["sample_kind"].eq("spot").any()
    assert get_site(workspace, "lab").champion == site.champion
    assert survives(workspace, "K20", LATE)
    assert not survives(workspace, "K20", "so3_pct")
