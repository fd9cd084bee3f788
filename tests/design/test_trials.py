import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist
from typer.testing import CliRunner

from day28 import next_trials
from day28.cli.main import app
from day28.domain.errors import InputError
from tests.design import lab
from tests.refusals import refused


def masses(trials):
    return trials.table()[list(lab.DENSITY)]


@pytest.mark.parametrize("strengths", [None, {28: 35}])
def test_trials_are_new_and_distinct(strengths):
    first = masses(next_trials(lab.model(), 6, strengths, materials=lab.CO2))
    later = masses(next_trials(lab.model(), 2, strengths, materials=lab.CO2, pending=first))
    assert len(first) == 6 and pdist(first, "chebyshev").min() > 15
    assert cdist(later, first, "chebyshev").min() > 15
    assert cdist(first, lab.mixes(20), "chebyshev").min() > 1


def test_one_tested_mix_is_enough_to_begin():
    assert len(masses(next_trials(lab.fitted(lab.mixes(1)), 4)).drop_duplicates()) == 4


def test_proposals_find_a_lean_mix_long_before_chance_would():
    offered = lab.mixes(150, seed=3)
    co2 = offered @ [0.762, 0.085, 0.01, 0, 3.19, 0.0035, 0.0035]
    passes = lab.strength(offered.assign(age_days=28)) >= 35
    answers = set(offered.index[passes & (co2 <= 1.05 * co2[passes].min())])
    known = [each for each in offered.index if each not in answers][:4]
    for _ in range(6):
        model = lab.fitted(offered.loc[known])
        known += next_trials(model, 1, {28: 35}, candidates=offered, materials=lab.CO2).positions
    assert len(answers) < 5 and answers & set(known) and len(set(known)) == 10


def test_candidates_keep_the_limits_and_may_run_out():
    offered = lab.mixes(30, seed=4)
    found = next_trials(lab.model(), 50, candidates=offered, ranges={"slag": (120, None)})
    assert sorted(found.positions) == offered.index[offered["slag_kg_m3"] >= 120].tolist()
    with refused("design.no_candidate", InputError) as error:
        next_trials(lab.model(), 1, candidates=offered, ranges={"slag": (900, None)})
    assert error.value.binding == ["slag at least 900 kg/m³"]


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_the_sheet_loads_back_once_its_strengths_are_filled_in(tmp_path, suffix):
    def day28(*arguments):
        common = ["--site", "lab", "--workspace", str(tmp_path / "workspace"), "--json"]
        done = CliRunner().invoke(app, [*map(str, arguments), *common], catch_exceptions=False)
        return json.loads(done.stdout)

    lab.results(lab.mixes(6)).assign(moist_cured=1).to_csv(tmp_path / "lab.csv", index=False)
    day28("ingest", tmp_path / "lab.csv", "--map", "moist_cured=input")
    day28("materials", "--co2", "phosphogypsum=0.01")
    path = tmp_path / f"trials.{suffix}"
    proposed = day28("design", "--next", 3, "--strength", 30, "-o", path)["mixes"]
    with refused("design.sheet_exists", InputError):
        day28("design", "--next", 3, "-o", path)

    day28("ingest", path)
    sheet = pd.read_csv(path) if suffix == "csv" else pd.read_excel(path)
    sheet["strength_mpa"] = lab.strength(sheet).round(1)
    (sheet.to_csv if suffix == "csv" else sheet.to_excel)(path, index=False)
    day28("ingest", path)
    stored = pd.DataFrame(day28("export", "samples")).dropna(subset="mix_name")
    columns = [*lab.DENSITY, "moist_cured", "age_days", "strength_mpa"]
    np.testing.assert_allclose(stored[columns], sheet[columns])
    assert stored[list(lab.DENSITY)].to_dict("records") == [mix["masses_kg_m3"] for mix in proposed]

    assert day28("design", "--next", 1)["mixes"][0]["name"] == "Trial 4"
    designed = day28("design", "--strength", "28=25", "--water-binder", ":0.5")
    assert designed["mixes"][0]["water_binder"] <= 0.5 and designed["mixes"][0]["conditions"] == {
        "moist_cured": 1
    }
    assert "Trade-off" in Path(designed["report"]).read_text(encoding="utf-8")
    with refused("materials.not_in_any_mix", InputError, name="cemnt"):
        day28("materials", "--price", "cemnt=100")
    listed = day28("materials", "--co2", "phosphogypsum=none")["materials"]
    assert [each["component"] for each in listed if each["co2_kg_per_kg"] is None] == ["phosphogypsum_kg_m3"]
