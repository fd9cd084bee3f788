"""A result under its risk limit, where that takes more than comparing two numbers."""

from dataclasses import replace
from datetime import date

from day28.operations.monitoring.shortfalls import shortfalls
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from tests.labs import load


def test_a_result_written_as_more_than_a_figure_is_no_shortfall(tmp_path):
    workspace = Workspace(tmp_path)
    load(
        workspace,
        "id,date,type,so3,2d\nA,2026-04-01,CEM I 42.5 R,2.8,>19\nB,2026-04-02,CEM I 42.5 R,2.8,19\n",
    )
    (found,) = shortfalls(workspace, get_site(workspace, "lab"), date(2026, 4, 10))
    assert (found.line.params["sample"], found.target.age_days) == ("B", 2)


def test_concrete_falls_short_by_the_mean_of_its_batch(tmp_path):
    workspace = Workspace(tmp_path)
    rows = [("A", 1, 7, 20), ("A", 1, 28, 28), ("B", 2, 28, 33), ("C", 3, 28, 20)]
    text = "".join(
        f"{name},2026-03-0{day},C30/37,{300 + day},180,{age},{mpa}\n" for name, day, age, mpa in rows
    )
    load(workspace, "id,date,class,cement,water,age,strength\n" + text)
    site = get_site(workspace, "lab")
    site = replace(site, settings=site.settings.model_copy(update={"specimen": "cylinder"}))
    found = shortfalls(workspace, site, date(2026, 4, 10))
    assert [each.line.params["measured"].value for each in found] == [28]
