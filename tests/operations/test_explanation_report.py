import numpy as np

from day28.operations.training.train import train
from day28.presentation.reports.explain import write_explanation
from day28.storage.sites import get_site
from tests.plants import day, plant, save


def test_the_report_warns_of_a_dead_cement_and_of_a_new_product(workspace):
    samples = plant(100)
    usual, dead, new = samples.index[samples["sampled_at"] < str(day(85).date())][-3:]
    samples.loc[dead, ["compressive_3d_mpa", "flexural_3d_mpa"]] = 12.0, np.nan
    samples.loc[new, "cement_type"] = "CEM II/B-L 32.5 N"
    save(workspace, samples, 90, method="auto")
    train(workspace, "plant", day(90), only=["auto"])

    def report(row):
        done = write_explanation(workspace, get_site(workspace, "plant"), samples["sample_id"][row])
        return done, done.report.read_text(encoding="utf-8")

    done, page = report(dead)
    assert 'data-code="forecasts.unfamiliar"' in page and "compressive_3d_mpa" in done.outside_range
    greatest = done.sample.reasons("cement")[0].params["effects"][0].params
    assert greatest["column"].name == "compressive_3d_mpa" and greatest["effect"].value < 0
    assert 'data-code="forecasts.new_' in report(new)[1]
    assert 'data-code="forecasts.new_' not in report(usual)[1]
