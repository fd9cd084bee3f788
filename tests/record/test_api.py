"""Questions, dry runs and withdrawals through the API."""

import pytest

from tests.labs import load, stored
from tests.record.books import EARLY, book, edited
from tests.services.clients import client_for

SITE = "/v1/sites/lab"


@pytest.fixture
def client(workspace):
    load(workspace, edited(book(), r55=(EARLY, "")))
    return client_for(workspace)


def send(client, row, **query):
    return client.post(f"{SITE}/results", json={"samples": [row]}, params=query)


def test_a_slip_is_asked_about_and_answered(client, workspace):
    row = {"sample_id": "A995", "compressive_2d_mpa": 2.8}
    assert len(send(client, row, dry_run=True).json()["questions"]) == 1
    assert client.get(f"{SITE}/questions").json()["questions"] == []
    (question,) = send(client, row).json()["questions"]
    assert send(client, row).json()["loads"] == []
    assert client.get(f"{SITE}/questions").json()["questions"] == [question]

    address = f"{SITE}/questions/{question['id']}/answer"
    assert client.post(address, json={"choice": "perhaps"}).status_code == 422
    assert client.post(address, json={"choice": question["suggested"]}).json()["new_values"] == 1
    assert client.post(address, json={"choice": question["suggested"]}).status_code == 404
    assert stored(workspace)["compressive_2d_mpa"].iloc[54] == pytest.approx(28)


def test_a_mistyped_id_is_refused(client, workspace):
    refused = send(client, {"sample_id": "A9955", "compressive_2d_mpa": 28})
    assert (refused.status_code, refused.json()["code"]) == (422, "record.unknown_id_with_guess")
    assert refused.json()["detail"].count("A995") == 2
    assert len(stored(workspace)) == 60


def test_a_withdrawal_stands_against_the_same_request(client, workspace):
    row = {"sample_id": "A995", "compressive_2d_mpa": 28.5}
    send(client, row)
    address, column = f"{SITE}/samples/A995", {"column": "compressive_2d_mpa"}
    assert client.post(f"{address}/withdraw", json=column).status_code == 422
    (change,) = client.post(f"{address}/withdraw", json={**column, "reason": "cracked"}).json()["changes"]
    assert (change["old"], change["new"], change["reason"]) == ("28.5", None, "cracked")
    assert send(client, row).json()["loads"] == []
    assert client.post(f"{address}/withdraw", json={"reason": "mixed up"}).json()["samples"] == 59
    assert client.post(f"{address}/restore", json={}).json()["samples"] == 60
    client.post(f"{address}/restore", json=column)
    assert stored(workspace)["compressive_2d_mpa"].iloc[54] == 28.5
