import json
import os
from datetime import date

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from day28.cli.main import app
from day28.domain.errors import InputError, NotEnoughDataError, NotFoundError
from day28.evaluation.simulator import Shift
from day28.operations.data.ingest import ReadOptions, ingest_table, read_files
from day28.operations.forecasting.champion import load_champion
from day28.operations.running.loop import keep_up
from day28.operations.running.replay import replay
from day28.operations.training.adapt import adapt
from day28.operations.training.train import train
from day28.presentation.reports.adapt import write_adaptation_report
from day28.presentation.reports.replay import write_replay
from day28.storage.sites import all_sites, get_site
from tests.plants import QUICK, day, plant, save, trial_mixes
from tests.refusals import refused

TARGET = "compressive_28d_mpa"


def test_a_new_plant_is_served_on_its_first_day_and_moves_to_its_own_model_when_that_wins(workspace):
    for number in (1, 2):
        save(workspace, plant(170, plant=number), 170, site=f"old{number}")
    done = adapt(workspace, "new", ["old1", "old2"], day(170), QUICK)
    assert done.model == "v1-adapted"
    assert [row["plant"] for row in done.leave_one_plant_out] == ["old1", "old2"]
    curve = pd.DataFrame(done.learning_curve).groupby(["method", "own_results"])["rmse_mpa"].mean()
    assert curve["adapted", 20] < min(curve["adapted", 0], curve["own results alone", 20])
    assert "Simulated data" in write_adaptation_report(workspace, done).read_text()
    assert keep_up(workspace, "new", day(170)).why_not

    # Its strength follows loss on ignition far more steeply than the sources', and the other way.
    own = plant(340, plant=3, types=["P.O 42.5"])
    own[TARGET] += 8 * (own["loi_pct"] - own["loi_pct"].mean()).fillna(0)
    own = own[own["sampled_at"] > str(day(170).date())]
    save(workspace, own, 205, site="new")
    keep_up(workspace, "new", day(205))
    champion = load_champion(workspace, get_site(workspace, "new")).version
    assert (champion.method, champion.provisional) == ("adapted", True)
    assert 0 < champion.trained_on < 10
    save(workspace, own, 340, site="new")
    assert train(workspace, "new", day(340)).champion in ("v3-auto", "v3-tf-xgboost")


def test_a_concrete_site_can_learn_from_another(workspace):
    tests = trial_mixes(6)
    ingest_table(workspace, "old", tests, day(0), "trials")
    adapt(workspace, "new", ["old"], day(0), {})
    forecasts = load_champion(workspace, get_site(workspace, "new")).model.predict(tests)
    assert np.abs(forecasts - tests["strength_mpa"]).mean() < 4


def test_a_site_is_not_scored_as_unseen_on_a_copy_of_its_own_results(workspace):
    for name in ("old", "copy"):
        ingest_table(workspace, name, trial_mixes(3), day(0), "trials")
    assert adapt(workspace, "new", ["old", "copy"], day(0), {"method": "auto"}).leave_one_plant_out == []


@pytest.mark.parametrize(
    ("name", "sources", "error"),
    [
        ("new", ["absent"], NotFoundError),
        ("young", ["young"], InputError),
        ("new", ["young"], NotEnoughDataError),
    ],
)
def test_an_unusable_source_creates_no_site(workspace, name, sources, error):
    save(workspace, plant(35), 35, site="young")
    with pytest.raises(error):
        adapt(workspace, name, sources, day(35), {})
    assert [(site.name, site.settings.sources) for site in all_sites(workspace)] == [("young", ())]


def replayed(workspace, samples, tmp_path, **options):
    samples.to_csv(tmp_path / "lab.csv", index=False)

    def read(scratch, site):
        return read_files(scratch, site, [tmp_path / "lab.csv"], ReadOptions())

    return replay(workspace, read, day(1000), QUICK, **options)


def test_a_replay_reports_the_drop_and_beats_a_model_that_is_never_retrained(
    workspace, tmp_path, monkeypatch
):
    monkeypatch.setattr(os, "environ", os.environ.copy())  # The command confines the frameworks.
    plant(230, seed=2, types=["P.O 42.5"], shifts=[Shift("every_age", 160, -5)]).to_csv(
        tmp_path / "lab.csv", index=False
    )
    options = ["--start", "2025-06-01", "--workspace", str(workspace.root), "--json"]
    done = json.loads(CliRunner().invoke(app, ["replay", str(tmp_path / "lab.csv"), *options]).stdout)
    alert = done["alerts"][0]
    assert alert["code"] == "drift.episode"
    assert alert["column"].endswith("_3d_mpa")
    assert "2025-06-13" < alert["raised_at"] < "2025-06-25"
    errors = {row["method"]: row["rmse_mpa"] for row in done["accuracy"]}
    assert errors["day28"] < errors["never retrained"]
    assert len(done["promotions"]) > 10
    left = {path.name for path in workspace.root.rglob("*") if path.is_file()}
    assert left == {"lab.html", "lab-forecasts.csv"}


def test_later_results_change_no_replayed_forecast(workspace, tmp_path):
    samples = plant(90)
    other = samples.copy()
    for name, age in (("compressive_3d_mpa", 3), (TARGET, 28)):
        other.loc[other["sampled_at"] + pd.Timedelta(days=age) > "2025-04-01", name] += 5
    first, second = (
        pd.read_csv(
            write_replay(
                replayed(workspace, each, tmp_path, start=date(2025, 3, 22)), tmp_path
            ).forecasts_file
        )
        .drop(columns="measured_mpa")
        .sort_values(["issued_at", "sample_id"], ignore_index=True)
        for each in (samples, other)
    )
    early = first["issued_at"] < "2025-04-01"
    assert early.sum() > 40
    pd.testing.assert_frame_equal(first[early], second[second["issued_at"] < "2025-04-01"])
    assert first["forecast_mpa"].iloc[-1] != second["forecast_mpa"].iloc[-1]


def test_a_file_without_dates_cannot_be_replayed(workspace, tmp_path):
    with refused("replay.no_dates", InputError, column="sampled_at"):
        replayed(workspace, plant(60).drop(columns="sampled_at"), tmp_path)
