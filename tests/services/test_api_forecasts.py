import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from day28.cli.main import app as command
from day28.domain.messages import Message
from day28.operations.forecasting.champion import load_champion
from day28.services import limits
from day28.services.errors import API_VOICE
from day28.storage.sites import get_site
from tests.plants import trial_mixes
from tests.services.clients import client_for
from tests.services.served_sites import FORECAST, MIX, SAMPLE, SAMPLES, copy_of_trained

NUMBERS = ["forecast_mpa", "lower_mpa", "upper_mpa", "limit_mpa", "probability_below"]

NOT_A_NUMBER = API_VOICE.say(Message("fields.wrong_type", expected="float"))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return copy_of_trained(tmp_path_factory)


@pytest.fixture(scope="module")
def client(trained):
    return client_for(trained)


def ask(client, samples, site="plant", **more):
    return client.post("/v1/forecast", json={"site": site, "samples": samples, **more})


def numbers(answer):
    return pd.DataFrame(answer["forecasts"])[NUMBERS].to_numpy(dtype=float)


@pytest.mark.parametrize("site", ["plant", "lab"])
@pytest.mark.parametrize("count", [1, 300])
def test_the_numbers_are_those_of_the_command(client, trained, tmp_path, monkeypatch, site, count):
    rows = (SAMPLES if site == "plant" else trial_mixes()).sample(count, replace=True, random_state=0)
    if site == "plant":
        rows = rows.assign(compressive_3d_mpa=rows["compressive_3d_mpa"].where(np.arange(count) % 3 > 0))
        rows["cement_type"] = rows["cement_type"].str.lower()
    rows.to_csv(tmp_path / "rows.csv", index=False)
    monkeypatch.setattr("day28.storage.environment.confine_frameworks", lambda workspace: None)
    arguments = ["forecast", tmp_path / "rows.csv", "--site", site, "--workspace", trained.root, "--json"]
    printed = json.loads(CliRunner().invoke(command, map(str, arguments), catch_exceptions=False).stdout)

    answer = ask(client, json.loads(rows.to_json(orient="records", date_format="iso")), site).json()
    assert answer["model"] == printed["model"] == "v1-auto"
    np.testing.assert_allclose(numbers(answer), numbers(printed), rtol=1e-9)
    outside = [[row["outside_range"] for row in each["forecasts"]] for each in (answer, printed)]
    assert outside[0] == outside[1]


def test_confidence_and_limit_can_be_chosen(client):
    usual = ask(client, [SAMPLE]).json()["forecasts"][0]
    chosen = ask(client, [SAMPLE], confidence=0.5, limit_mpa=usual["forecast_mpa"]).json()["forecasts"][0]
    assert usual["limit_mpa"] == 42.5
    assert usual["lower_mpa"] < chosen["lower_mpa"] < chosen["upper_mpa"] < usual["upper_mpa"]
    assert chosen["probability_below"] == pytest.approx(0.5, abs=0.05)


def test_a_result_in_the_row_is_never_an_input_and_unlearned_inputs_are_named(client):
    answer = ask(client, [SAMPLE, {**SAMPLE, "compressive_28d_mpa": 20, "compressive_90d_mpa": 20}]).json()
    assert answer["forecasts"][0] == answer["forecasts"][1]
    assert ask(client, [{**SAMPLE, "compressive_7d_mpa": 40}]).json()["unlearned"] == ["compressive_7d_mpa"]


def test_a_time_with_a_zone_is_read_on_the_sites_clocks(client):
    zoned, local = ({**SAMPLE, "sampled_at": time} for time in ("2025-06-01T23:30Z", "2025-06-02T01:30"))
    first, second = ask(client, [zoned, local]).json()["forecasts"]
    assert first == second


@pytest.mark.parametrize(
    ("site", "row", "code", "named"),
    [
        ("plant", {"blain_m2_kg": 365}, "api_rows.misspelt_column", "blaine_m2_kg"),
        ("plant", {"residue_54um_pct": 5}, "api_rows.misspelt_column", "residue_45um_pct"),
        ("plant", {"blaine_m2_kg": 3650}, "api_rows.impossible", "3650 m²/kg"),
        ("plant", {"so3_pct": "2,6"}, "api_rows.unusable", NOT_A_NUMBER),
        ("plant", {"so3_pct": True}, "api_rows.unusable", NOT_A_NUMBER),
        ("plant", {"sampled_at": "03/04/2026"}, "api_rows.no_date", ""),
        ("plant", {"sampled_at": "0001-01-01T00:00+05:00"}, "api_rows.impossible_year", " 1 "),
        ("plant", {"mill": ["a"]}, "api_rows.no_text", ""),
        ("lab", {"flyash_kg_m3": 50}, "api_rows.misspelt_column", "fly_ash_kg_m3"),
        ("lab", {"age_days": -1}, "api_rows.impossible", "-1"),
    ],
)
def test_a_bad_cell_is_refused_by_row_and_column(client, site, row, code, named):
    good = SAMPLE if site == "plant" else MIX
    answer = ask(client, [good, good | row], site)
    assert answer.status_code == 422
    assert answer.json()["field"] == f"samples[1].{next(iter(row))}"
    assert answer.json()["code"] == code
    assert named in answer.json()["detail"]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        (b"", "body"),
        (b"[]", "body"),
        (b"\xff\xfe{", "body"),
        pytest.param(b"[" * 5000, "body", id="nested"),
        (b'{"samples": [{}]}', "site"),
        (b'{"site": "plant", "samples": []}', "samples"),
        (b'{"site": "plant", "samples": [3]}', "samples[0]"),
        (b'{"site": "plant", "samples": [{"so3_pct": NaN}]}', "samples[0].so3_pct"),
        (b'{"site": "plant", "samples": [{"so3_pct": 1e999}]}', "samples[0].so3_pct"),
        (b'{"site": "plant", "samples": [{}], "confidence": 90}', "confidence"),
        (b'{"site": "plant", "samples": [{}], "confidense": 0.8}', "confidense"),
    ],
)
def test_a_bad_body_is_refused_by_field(client, body, field):
    answer = client.post("/v1/forecast", content=body)
    assert (answer.status_code, answer.json()["field"]) == (422, field)


def test_a_byte_order_mark_changes_nothing(client):
    marked = client.post("/v1/forecast", content=json.dumps(FORECAST).encode("utf-8-sig"))
    assert marked.json() == ask(client, [SAMPLE]).json()


def test_a_mix_needs_its_water_and_a_site_must_exist(client, workspace):
    dry = ask(client, [{**MIX, "water_kg_m3": None}], "lab")
    assert dry.status_code == 422
    assert "water" in dry.json()["detail"]
    unknown = ask(client, [SAMPLE], "plnt").json()
    assert unknown["code"] == "sites.unknown" and "lab, plant" in unknown["detail"]
    assert ask(client_for(workspace), [SAMPLE]).status_code == 404


def test_a_hundred_thousand_rows_keep_their_order(client):
    rows = [{"sample_id": number, "compressive_3d_mpa": 20 + number / 10_000} for number in range(100_000)]
    forecasts = ask(client, rows).json()["forecasts"]
    assert [row["sample_id"] for row in forecasts] == [str(number) for number in range(100_000)]
    assert (np.diff([row["forecast_mpa"] for row in forecasts]) > 0).all()


def test_requests_past_the_limits_are_refused(client):
    assert ask(client, [{}] * (limits.MOST_FORECAST_ROWS + 1)).json()["field"] == "samples"
    assert ask(client, [{}] * (2 * limits.MOST_FORECAST_ROWS)).status_code == 413
    too_many = {"site": "plant", "samples": [{}] * (limits.MOST_EXPLAINED_ROWS + 1)}
    assert client.post("/v1/explain", json=too_many).status_code == 422
    declared = {"Content-Length": str(limits.FORECAST_BYTES + 1)}
    refused = client.post("/v1/forecast", content=b"{}", headers=declared)
    assert refused.status_code == 413
    assert refused.json()["detail"] == API_VOICE.say(limits.TOO_LARGE)
    undeclared = iter([b" " * limits.RESULTS_BYTES, b"{}"])
    assert client.post("/v1/sites/plant/results", content=undeclared).status_code == 413


@pytest.mark.parametrize(("site", "row"), [("plant", SAMPLE), ("lab", MIX)])
def test_effects_sum_to_the_forecast(client, site, row):
    (explained,) = client.post("/v1/explain", json={"site": site, "samples": [row]}).json()["explanations"]
    forecast = ask(client, [row], site).json()["forecasts"][0]["forecast_mpa"]
    assert explained["base_mpa"] + sum(explained["effects_mpa"].values()) == pytest.approx(forecast)
    assert row.keys() <= explained["effects_mpa"].keys()


def test_the_model_in_use_is_described(client, trained):
    described = client.get("/v1/sites/plant/model").json()
    champion = load_champion(trained, get_site(trained, "plant"))
    assert (described["model"], described["inputs"]) == ("v1-auto", champion.model.inputs_)
    assert client.get("/v1/sites").json()["sites"][1] == {
        "site": "plant",
        "kind": "cement",
        "model": "v1-auto",
        "simulated": True,
    }


def test_a_sound_model_answers_for_a_damaged_one(tmp_path_factory):
    workspace = copy_of_trained(tmp_path_factory)
    for manifest in workspace.root.glob("bentoml/models/*/*/estimator/model.json"):
        if json.loads(manifest.read_text())["params"]["method"] == "auto":
            manifest.write_text("{}")
    client = client_for(workspace)
    assert ask(client, [SAMPLE]).json()["model"] == "v1-tf-xgboost"


def ask_csv(client, body, **query):
    return client.post("/v1/forecast/csv", params={"site": "plant", **query}, content=body)


@pytest.mark.parametrize("site", ["plant", "lab"])
@pytest.mark.parametrize("count", [1, 300])
def test_a_csv_body_gets_the_answer_of_the_same_rows_in_json(client, site, count):
    rows = (SAMPLES if site == "plant" else trial_mixes()).sample(count, replace=True, random_state=0)
    if site == "plant":
        gaps = np.arange(count) % 3 == 0
        rows = rows.assign(sample_id="007", cement_type=rows["cement_type"].str.lower())
        rows.loc[gaps, ["compressive_3d_mpa", "sampled_at", "cement_type"]] = None
    records = json.loads(rows.to_json(orient="records", date_format="iso"))
    answer = ask_csv(client, rows.to_csv(index=False).encode("utf-8-sig"), site=site, confidence=0.8)
    assert answer.status_code == 200
    assert answer.json() == ask(client, records, site, confidence=0.8).json()


@pytest.mark.parametrize(
    ("body", "field", "code", "named"),
    [
        (b"so3_pct\n2.6\n2.6\n285\n", "samples[2].so3_pct", "api_rows.impossible", "285"),
        (b'so3_pct\n2.6\n"2,6"\n', "samples[1].so3_pct", "api_rows.unusable", NOT_A_NUMBER),
        (b"so3_pct\nnan\n", "samples[0].so3_pct", "api_rows.unusable", NOT_A_NUMBER),
        (b"sampled_at\n03/04/2026\n", "samples[0].sampled_at", "api_rows.no_date", ""),
        (b"blain_m2_kg\n350\n", "samples[0].blain_m2_kg", "api_rows.misspelt_column", "blaine_m2_kg"),
        (b"so3_pct,so3_pct\n2,3\n", "body", "api_rows.column_twice", "so3_pct"),
        (b"so3_pct\n2,6\n", "body", "api_rows.no_csv", ""),
        (b"cement_type\n\xff\n", "body", "api_rows.no_csv", ""),
        (b"so3_pct\n", "body", "api_rows.no_rows", ""),
        (b"", "body", "api_rows.no_csv", ""),
    ],
)
def test_a_fault_in_a_csv_body_is_named(client, body, field, code, named):
    answer = ask_csv(client, body)
    assert (answer.status_code, answer.json()["field"]) == (422, field)
    assert answer.json()["code"] == code
    assert named in answer.json()["detail"]


def test_a_csv_body_has_the_same_limit_in_rows(client):
    assert ask_csv(client, b"so3_pct\n" + b"2\n" * (limits.MOST_FORECAST_ROWS + 1)).status_code == 413


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({}, None),
        ({"compressive_3d_mpa": 9.0}, "unfamiliar: 3-day compressive strength"),
        ({"cement_type": "CEM I 52.5 R"}, "new product"),
    ],
)
def test_the_warning_goes_with_every_answer(client, trained, tmp_path, monkeypatch, change, warning):
    row = SAMPLE | {"cement_type": "P.O 42.5"} | change
    (forecast,) = ask(client, [row]).json()["forecasts"]
    (explained,) = client.post("/v1/explain", json={"site": "plant", "samples": [row]}).json()["explanations"]
    pd.DataFrame([row]).to_csv(tmp_path / "rows.csv", index=False)
    monkeypatch.setattr("day28.storage.environment.confine_frameworks", lambda workspace: None)
    arguments = ["forecast", tmp_path / "rows.csv", "--site", "plant", "--workspace", trained.root, "--json"]
    (printed,) = json.loads(CliRunner().invoke(command, map(str, arguments)).stdout)["forecasts"]
    for answer in (forecast, explained, printed):
        assert answer["warning"] == warning
        assert answer["forecast_mpa"] == pytest.approx(forecast["forecast_mpa"])


def test_an_early_strength_is_forecast_without_what_comes_after_it(client):
    day_0 = {"blaine_m2_kg": 365, "so3_pct": 2.6}
    asked = {"site": "plant", "samples": [day_0, day_0 | {"compressive_3d_mpa": 5}]}
    late = client.post("/v1/forecast", json=asked).json()
    early = client.post("/v1/forecast", json=asked | {"target": "compressive_3d_mpa"}).json()
    assert (late["target"], early["target"]) == ("compressive_28d_mpa", "compressive_3d_mpa")
    assert early["forecasts"][0] == early["forecasts"][1]
    assert early["forecasts"][0]["upper_mpa"] < late["forecasts"][0]["lower_mpa"]
    unknown = client.post("/v1/forecast", json=asked | {"target": "so3_pct"})
    assert unknown.json()["code"] == "sites.unknown_target"
