"""Stored samples, results, alerts, conformity and mix design through the API."""

import io
from datetime import date

import openpyxl
import pytest

from day28.domain.messages import verbatim
from day28.operations.access.audit import list_changes
from day28.operations.access.credentials import create_token
from day28.operations.running.owed import all_owed
from day28.storage import alerts, loads
from day28.storage.sites import get_site
from tests.plants import day
from tests.services.clients import client_for
from tests.services.served_sites import MIX, SAMPLE, copy_of_trained

PLANT, LAB = "/v1/sites/plant", "/v1/sites/lab"
NEW = {"sample_id": "7/B", "sampled_at": "2025-04-02", "cement_type": "P.O 42.5", **SAMPLE}


@pytest.fixture
def served(tmp_path_factory):
    return copy_of_trained(tmp_path_factory)


@pytest.fixture
def client(served):
    token = create_token(served, "lims", "editor", day(90), "test")
    return client_for(served, headers={"Authorization": f"Bearer {token}"})


def send(client, *rows, site=PLANT):
    return client.post(f"{site}/results", json={"samples": rows})


def issued(client, sample):
    return next(
        row for row in client.get(f"{PLANT}/forecasts").json()["forecasts"] if row["sample"] == sample
    )


def what_if(client, row):
    return client.post("/v1/forecast", json={"site": "plant", "samples": [row]}).json()["forecasts"][0]


def test_results_lead_to_a_fresh_forecast_and_record_their_sender(client, served):
    stored = send(client, NEW).json()
    assert (stored["new_samples"], stored["quarantined"]) == (1, 0)
    first = issued(client, "7/B")
    assert first["forecast_mpa"] == pytest.approx(what_if(client, NEW)["forecast_mpa"])

    assert send(client, {"sample_id": "7/B", "compressive_3d_mpa": 22}).json()["corrections"] == 1
    by_id = client.get(f"{PLANT}/samples/7/B/forecast").json()["forecasts"][0]
    assert by_id == what_if(client, {**NEW, "compressive_3d_mpa": 22})
    assert by_id["forecast_mpa"] == issued(client, "7/B")["forecast_mpa"] < first["forecast_mpa"]
    assert client.get(f"{PLANT}/samples/%23{first['key']}/forecast").json()["forecasts"] == [by_id]
    explained = client.get(f"{PLANT}/samples/7/B/explanation").json()["explanations"][0]
    assert explained["forecast_mpa"] == pytest.approx(by_id["forecast_mpa"])

    again = send(client, {"sample_id": "7/B", "compressive_3d_mpa": 22}).json()
    assert (again["loads"], again["forecasts_issued"]) == ([], 0)
    with served.read() as connection:
        assert "lims" in {load.loaded_by for load in loads.all_loads(connection, get_site(served, "plant"))}


def test_an_impossible_result_is_quarantined_and_the_rest_is_kept(client):
    stored = send(client, {**NEW, "so3_pct": 260}).json()
    assert (stored["new_samples"], stored["quarantined"]) == (1, 1)
    assert "SO3 of 260" in stored["faults"][0]
    expected = what_if(client, {**NEW, "so3_pct": None})["forecast_mpa"]
    assert issued(client, "7/B")["forecast_mpa"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("site", "row", "code", "named"),
    [
        (PLANT, {**NEW, "blain_m2_kg": 360}, "reading.frame_misspelt", "blaine_m2_kg"),
        (PLANT, {**NEW, "so3_pct": {"value": 2}}, "sent_results.not_a_cell", "samples[0].so3_pct"),
        (LAB, {**MIX, "flyash_kg_m3": 20, "strength_mpa": 30}, "sent_results.misspelt", "fly_ash_kg_m3"),
        (LAB, {"strength_mpa": 30}, "sent_results.lacks_mix", "samples[0].water_kg_m3"),
    ],
)
def test_bad_results_are_refused_whole(client, served, site, row, code, named):
    before = client.get(f"{site}/limits").json()
    answer = send(client, row, site=site)
    assert answer.status_code == 422
    assert answer.json()["code"] == code
    assert named in answer.json()["detail"]
    assert client.get(f"{site}/limits").json() == before


def test_a_misspelt_site_or_sample_is_not_found(client):
    assert send(client, NEW, site="/v1/sites/plnt").status_code == 404
    assert len(client.get("/v1/sites").json()["sites"]) == 2
    # The key after the plant's last is the lab's first.
    last = max(row["key"] for row in client.get(f"{PLANT}/forecasts").json()["forecasts"])
    for name in ("nothing", f"%23{last + 1}", f"%23{10**30}", "%00"):
        assert client.get(f"{PLANT}/samples/{name}/forecast").status_code == 404
    assert client.get(f"{LAB}/samples/%23{last + 1}/forecast").status_code == 200


def test_an_alert_is_listed_counted_and_acknowledged_by_name(client, served):
    alert = {"key": "k", "column": "so3_pct", "direction": "up", "state": "ongoing"}
    with served.write() as connection:
        more = {
            "raised_at": day(89),
            "since": date(2025, 3, 1),
            "historic": False,
            "sentence": verbatim("SO3 rose."),
        }
        alerts.add(connection, get_site(served, "plant"), **alert, **more)
    (listed,) = client.get(f"{PLANT}/alerts?open_only=true").json()["alerts"]
    assert 'day28_open_alerts{site="plant"} 1.0' in client.get("/metrics").text
    assert client.post(f"{LAB}/alerts/{listed['id']}/acknowledge").status_code == 404
    assert client.post(f"{PLANT}/alerts/{listed['id']}/acknowledge").json()["acknowledged_by"] == "lims"
    assert client.get(f"{PLANT}/alerts?open_only=true").json() == {"alerts": []}


def test_metrics_name_routes_and_never_samples(client):
    client.get(f"{PLANT}/samples/secret-name/forecast")
    metrics = client.get("/metrics").text
    assert 'route="/v1/sites/{site}/samples/{sample:path}/forecast",status="404"' in metrics
    assert "secret-name" not in metrics


def test_entered_limits_reach_forecasts_and_verdicts_at_once(client):
    def lowest_result(**asked):
        verdicts = client.post(f"{PLANT}/conformity", json={"product": "P.O 42.5", **asked}).json()[
            "verdicts"
        ]
        return next(each for each in verdicts if each["limit_key"] == "compressive_28d_mpa.min")

    assert what_if(client, NEW)["limit_mpa"] == 42.5
    assert lowest_result()["conforms"] is True
    strict = {"values": {"compressive_28d_mpa.min": 60}}
    assert lowest_result(limits=strict)["conforms"] is False
    assert client.put(f"{PLANT}/limits", params={"product": "P.O 42.5"}, json=strict).status_code == 200
    assert what_if(client, NEW)["limit_mpa"] == 60
    assert 60 in {row["limit_mpa"] for row in client.get(f"{PLANT}/forecasts").json()["forecasts"]}
    assert lowest_result()["conforms"] is False
    assert openpyxl.load_workbook(io.BytesIO(client.post(f"{PLANT}/conformity.xlsx").content)).sheetnames
    assert client.post(f"{PLANT}/conformity", json={"months": 0}).json()["field"] == "months"


def test_a_designed_mix_is_forecast_as_promised(client):
    best = client.post(f"{LAB}/design", json={"strengths": {"28": 15}}).json()["design"]["mixes"][0]
    row = {**best["masses_kg_m3"], "age_days": 28}
    asked = {"site": "lab", "samples": [row], "limit_mpa": 15}
    assert client.post("/v1/forecast", json=asked).json()["forecasts"][0]["probability_below"] <= 0.101
    assert client.post(f"{LAB}/design", json={"strengths": {"28": 300}}).status_code == 422
    assert client.post(f"{PLANT}/design", json={"strengths": {"28": 15}}).status_code == 422


def test_proposed_trials_load_back_as_results_and_a_retraining_is_queued(client, served):
    trials = client.post(f"{LAB}/trials?count=2").json()
    assert len(trials["mixes"]) == 2
    broken = [{**row, "strength_mpa": 10 + row["age_days"] / 2} for row in trials["sheet"]]
    assert send(client, *broken, site=LAB).json()["new_samples"] == len(broken)
    assert [(site.name, owed[-1].urgent, owed[-1].asked_by) for site, owed in all_owed(served)] == [
        ("lab", True, "lims")
    ]


def test_materials_can_be_entered_and_only_changes_go_on_record(client, served):
    assert client.patch(f"{LAB}/materials", json={"cemnt": {"price_per_t": 120}}).status_code == 422
    assert client.post(f"{LAB}/conformity").status_code == 200
    client.patch(f"{LAB}/materials", json={"cement": {"price_per_t": 120}})
    prices = {
        row["component"]: row["price_per_t"] for row in client.get(f"{LAB}/materials").json()["materials"]
    }
    assert (prices["cement_kg_m3"], prices["water_kg_m3"]) == (120, None)
    recorded = [(change.changed_by, change.request) for change in list_changes(served, 10) if change.request]
    assert recorded == [("lims", f"PATCH {LAB}/materials")]
