import re
from datetime import date, timedelta

import pytest

from day28.operations.data.ingest import ReadOptions, ingest, read_contents
from day28.operations.data.site_units import site_units
from day28.operations.data.undo import undo
from day28.operations.sites.recall import current_samples
from day28.storage.sites import get_site
from tests.plants import day

STRENGTHS = {"MPa": (48.1, 49.5, 47.2), "psi": (6900, 7100, 7000)}


def load(workspace, month, header, unit):
    rows = [f"S{month}{at},2024-0{month}-1{at},{value}" for at, value in enumerate(STRENGTHS[unit])]
    content = "\n".join([f"sample_id,sampled_at,{header}", *rows]).encode()
    options = ReadOptions({} if "mpa" in header.lower() else {header: f"compressive_28d_mpa:{unit}"})
    files = read_contents(workspace, "lab", [(f"{month}.csv", content)], options)
    ingest(workspace, "lab", files, day(month))
    return site_units(workspace, get_site(workspace, "lab")).strength_unit


@pytest.mark.parametrize("units", [("MPa", "psi", "MPa"), ("psi", "MPa", "psi")])
@pytest.mark.parametrize(
    "headers",
    [
        {"MPa": "compressive_28d_mpa", "psi": "28-day strength (psi)"},
        {"MPa": "28-day strength (MPa)", "psi": "28-day strength (psi)"},
        {"MPa": "28-day strength", "psi": "28-day strength"},
    ],
)
def test_a_site_keeps_the_units_of_its_first_file(workspace, headers, units):
    shown = [load(workspace, month, headers[unit], unit) for month, unit in enumerate(units, 1)]
    assert shown == [units[0]] * 3


def test_a_first_file_that_is_undone_settles_nothing(workspace):
    load(workspace, 1, "28-day strength (psi)", "psi")
    undo(workspace, get_site(workspace, "lab"), None, day(2))
    assert load(workspace, 3, "28-day strength (MPa)", "MPa") == "MPa"


def test_a_form_that_was_opened_earlier_stores_what_its_label_said(visitor, workspace):
    site = visitor.add_site()
    form = visitor.client.get(f"{site}/enter").text
    assert "28-day compressive strength, MPa" in form
    assert load(workspace, 1, "28-day strength (psi)", "psi") == "psi"
    typed = {"value.sample_id": "T", "value.sampled_at": "2024-03-01", "value.compressive_28d_mpa": "40"}
    visitor.send(f"{site}/samples", typed, units=re.search('name="units" value="(.*?)"', form)[1])
    assert current_samples(workspace, get_site(workspace, "lab"))["compressive_28d_mpa"].iloc[-1] == 40
    visitor.send(f"{site}/samples", typed, status=422, units="stone")


@pytest.mark.parametrize("later", [False, True])
def test_a_held_value_is_named_as_it_was_typed_and_links_its_question(visitor, workspace, later):
    site, column = visitor.add_site(), "compressive_28d_mpa"
    load(workspace, 1, "28-day strength (psi)", "psi")
    typed = {"value.sample_id": "T", "value.sampled_at": str(date.today() - timedelta(days=40))}
    units = re.search('name="units" value="(.*?)"', visitor.client.get(f"{site}/enter").text)[1]
    page = visitor.send(f"{site}/samples", typed | ({} if later else {f"value.{column}": "490"}), units=units)
    if later:
        page = visitor.send(f"{site}/results", key=4, column=column, value="490", units=units)
    banner = re.search(r'<div class="message (\w+)" role="status">.*?</div>', page.text, re.DOTALL)
    assert banner[1] == "attention" and "490 psi" in banner[0] and "#question-1" in banner[0]
    asked = visitor.read(f"{site}/quarantine")
    assert set(re.findall(r"([\d.]+) psi", asked)) == {"490", "4900"}
