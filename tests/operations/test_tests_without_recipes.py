"""A ready-mix lab may record no recipes at all, and any lab leaves a cell empty now and then."""

from datetime import date, timedelta

import numpy as np
import pytest

from day28.decisions.design.request import DesignRequest
from day28.domain.errors import NotEnoughDataError
from day28.domain.messages import Message
from day28.domain.standards.request import ConformityRequest
from day28.operations.decisions.conformity import site_conformity
from day28.operations.decisions.design import site_design
from day28.operations.forecasting.forecast import issue_forecasts
from day28.operations.monitoring.monitor import monitor
from day28.operations.monitoring.trends import site_trends
from day28.operations.running.loop import keep_up
from day28.operations.training.recipes import learning_table
from day28.operations.training.train import train
from day28.presentation.reports.run import write_run_report
from day28.services.dashboard.navigation import sections
from day28.storage.sites import get_site
from tests.dashboard.visitor import Visitor
from tests.labs import NOW, load, read
from tests.refusals import refused


def cubes(days):
    """The class changes halfway, which is no drift."""
    noise = np.random.default_rng(0).normal(0, 1.5, 200).round(1)
    rows = [
        [date(2026, 1, 1) + timedelta(day), *(("C40/50", 28, 60) if day < 60 else ("C20/25", 28, 33))]
        for day in range(days)
    ]
    return [["Date", "Strength class", "Age", "Strength"]] + [
        [*row[:3], row[3] + error] for row, error in zip(rows, noise, strict=False)
    ]


def test_they_are_stored_judged_and_charted_by_class_and_forecast_as_pours(workspace):
    assert not load(workspace, cubes(119)).notes
    report = load(workspace, cubes(120))
    assert (report.kind, report.samples, report.new_samples) == ("concrete", 120, 1)
    found = site_conformity(workspace, get_site(workspace, "lab"), ConformityRequest.checked(specimen="cube"))
    assert {each.product: each.status for each in found.products} == {
        "C40/50": "conforms",
        "C20/25": "conforms",
    }
    assert not monitor(workspace, "lab", NOW).episodes
    assert train(workspace, "lab", NOW).versions[0].trained_on == 120
    with refused("training.no_recipes", NotEnoughDataError):
        site_design(workspace, get_site(workspace, "lab"), DesignRequest.checked(strengths={28: 30}))


def test_the_dashboard_lists_and_plots_them(workspace):
    load(workspace, cubes(70))
    visitor = Visitor(workspace)
    for path in [*(path for section in sections("concrete") for path in section.pages), "/samples/1"]:
        visitor.read(f"/sites/lab{path}")
    trends = site_trends(workspace, get_site(workspace, "lab"), "strength_mpa", 0)
    assert {each.product: each.rows["measured"].count() for each in trends} == {"C40/50": 60, "C20/25": 10}


@pytest.mark.parametrize(("name", "kind"), [("C30/37", "concrete"), ("CEM I 42.5 N", "cement")])
def test_the_classes_tell_concrete_from_cement_where_the_headers_do_not(name, kind):
    assert read(f"Date,Strength class,7 d,28 d\n2026-03-25,{name},31,45\n").kind == kind


def test_a_few_incomplete_rows_do_not_stop_the_main_job(workspace):
    rows = [
        "300,150,1900,28,38",
        "350,160,1850,28,45",
        "350,,1850,28,44",
        "320,170,1850,,37",
        ",170,1850,28,30",
    ]
    load(workspace, "\n".join(["cement,water,sand,age,strength", *rows]))
    said = []
    summary = write_run_report(workspace, "lab", keep_up(workspace, "lab", NOW, "", said.append), NOW)
    assert Message("training.leaving_out_incomplete", count=3) in said
    assert Message("training.fitting", recipe="auto", count=2) in said
    assert summary.samples == 5


@pytest.mark.parametrize("typed", ["10000", "1OO"])
def test_a_quarantined_mass_is_not_taken_for_zero(workspace, typed):
    rows = ["300,0,150,28,38", "250,80,160,28,35", "260,{},165,28,36", "270,{},170,28,", "280,60,170,28,"]
    sheet = "\n".join(["cement_kg_m3,fly_ash_kg_m3,water_kg_m3,age_days,strength_mpa", *rows])
    assert load(workspace, sheet.format(typed, typed)).quarantined == 2
    assert train(workspace, "lab", NOW, only=["auto"]).versions[0].trained_on == 2
    assert issue_forecasts(workspace, "lab", NOW) == 1
    assert learning_table(workspace, get_site(workspace, "lab"))["strength_mpa"].count() == 2
    load(workspace, sheet.format(100, 100))
    assert train(workspace, "lab", NOW, only=["auto"]).versions[0].trained_on == 3
    assert issue_forecasts(workspace, "lab", NOW) == 2
