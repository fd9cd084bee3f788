import json
import subprocess
import sys
from datetime import datetime

import pandas as pd
import pytest

from day28.domain.errors import InputError
from day28.domain.messages import Message, verbatim
from day28.domain.progress import silent
from day28.models.concrete import uci_concrete
from day28.studies.catalogue import experiments
from day28.studies.files import read_study
from day28.studies.fits import Fits
from day28.studies.plan import BUDGETS, Experiment, Finding, Job, Plan, Study, StudyFiles
from day28.studies.run import folder_name, run_study
from day28.validation.options import ReadOptions
from tests.refusals import refused
from tests.studies.running import QUICK, at_once

TRIALS = uci_concrete().query("fly_ash_kg_m3 > 0").head(20).reset_index(drop=True)
FIRST = Job("first", lambda: pd.DataFrame({"value": [1]}))
SECOND = Job("second", lambda first: first + 1, [FIRST])


def test_an_interrupted_study_resumes(tmp_path):
    def interrupted(name, work):
        if name == "second":
            raise KeyboardInterrupt
        return at_once(name, work)

    with pytest.raises(KeyboardInterrupt):
        Fits(tmp_path, [SECOND]).run(interrupted, silent)
    fits, said = Fits(tmp_path, [SECOND]), []
    fits.run(at_once, said.append)
    assert said == [
        Message("studies.resuming", done=1, total=2),
        Message("studies.fit_done", done=2, total=2, job="second"),
    ]
    assert fits.result(SECOND)["value"].item() == 2


def test_a_failed_fit_costs_only_the_experiments_that_need_it(workspace):
    def needing(job):
        plan = Plan(lambda table: Finding(tables={"Values": table}), [[job]])
        return Experiment(job.name, "", "", lambda _study: plan)

    after_failure = Job("after", lambda table: table, [Job("broken", lambda: 1 / 0)])
    picked = [needing(after_failure), needing(SECOND)]
    outcomes = run_study(
        workspace, Study("concrete", "", TRIALS), picked, lambda fits: fits.run(at_once, silent)
    )
    assert [(each.status, each.reason) for each in outcomes] == [
        ("failed", verbatim("ZeroDivisionError: division by zero")),
        ("done", None),
    ]


def test_other_data_seed_or_budget_never_meets_old_results():
    studies = [
        Study("concrete", "lab", TRIALS),
        Study("concrete", "lab", TRIALS[1:]),
        Study("concrete", "lab", TRIALS, seed=1),
        Study("concrete", "lab", TRIALS, budget=BUDGETS["full"]),
        Study("concrete", "lab", TRIALS, source=TRIALS),
        Study("concrete", "lab", TRIALS, external=TRIALS),
    ]
    assert len(set(map(folder_name, studies))) == len(studies)


def test_an_unknown_experiment_is_refused_with_the_choices():
    with refused("studies.unknown_experiment", InputError, name="nois") as caught:
        experiments("cement", ["nois"])
    assert caught.value.message.params["known"][0] == "extraction"


def read(files, **options):
    return read_study("concrete", files, ReadOptions(**options), 42, QUICK, datetime(2026, 1, 1))


def test_impossible_values_are_left_out(tmp_path):
    typed = TRIALS.assign(oven=1.0)
    typed.loc[0, "strength_mpa"], typed.loc[1, "fly_ash_kg_m3"] = 4100, 9000
    typed.to_csv(path := tmp_path / "lab.csv", index=False)
    study, notes = read(StudyFiles([path]), mapping={"oven": "input"})
    assert study.table["strength_mpa"].tolist() == TRIALS["strength_mpa"][2:].tolist()
    assert "oven" in study.table
    assert Message("studies.impossible", count=2) in notes[0].params["remarks"]
    with refused("studies.file_twice", InputError):
        read(StudyFiles([path], external=[path]))
    with refused("studies.other_kind", InputError, kind="concrete"):
        read_study("cement", StudyFiles([path]), ReadOptions(), 42, QUICK, datetime(2026, 1, 1))


def test_the_command_runs_on_prefect_quietly(tmp_path):
    TRIALS.to_csv(tmp_path / "lab.csv", index=False)
    command = [
        sys.executable,
        "-c",
        "from day28.cli.main import main; main()",
        "study",
        "concrete",
        "lab.csv",
    ]
    options = ["--quick", "--only", "bootstrap,external-transfer", "--workers", "1", "--json"]
    # Capturing waits for every process that holds the pipes, so a worker left behind would time out.
    done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert [each["status"] for each in result["experiments"]] == ["skipped", "done"]
    assert done.stderr.splitlines()[-1].startswith("12/12 ") and len(done.stderr.splitlines()) == 13
    assert result["report"].startswith(str(tmp_path.resolve() / "day28-workspace" / "studies"))
    assert pd.read_csv(result["tables"]["bootstrap"])["real_rmse_mpa"].gt(0).all()


@pytest.mark.parametrize("budget", ["default", "full"])
def test_the_larger_budgets_reach_the_papers_settings(budget):
    study = Study("concrete", "lab", TRIALS, budget=BUDGETS[budget])
    picked = experiments("concrete", ["weights", "bootstrap", "target-size"])
    names = {job.name for each in picked for job in each.plan(study).jobs[0]}
    assert {f"{case}, mixes 4" for case in ("β = 2, γ = 3", "β = 2, γ = 0", "× 100", "15 samples")} <= names
