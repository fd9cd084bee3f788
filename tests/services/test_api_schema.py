"""Schemathesis sends what the OpenAPI document allows, and what it forbids."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis import GenerationMode
from schemathesis.specs.openapi.checks import response_schema_conformance

from day28.services.app import create_app
from day28.storage.workspace import Workspace
from tests.services.clients import client_for
from tests.services.served_sites import MIX, SAMPLE, copy_of_trained

EXAMPLES = int(os.environ.get("DAY28_API_EXAMPLES", 8))
SCHEMA = schemathesis.openapi.from_dict(create_app(Workspace("unused")).openapi())
SCHEMA.config.generation.update(with_security_parameters=False)
OPERATIONS = [found.ok() for found in SCHEMA.get_all_operations()]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    return client_for(copy_of_trained(tmp_path_factory))


def with_real_names(case, site):
    """A made-up site or column would be refused at the door, before any of the work."""
    if "site" in (case.path_parameters or {}):
        case.path_parameters["site"] = site
    if isinstance(body := case.body, dict) and isinstance(body.get("samples"), list):
        known = MIX if site == "lab" else {**SAMPLE, "sample_id": "A", "sampled_at": "2025-04-01"}
        rows = [
            known | dict(zip(known, row.values(), strict=False)) if isinstance(row, dict) else row
            for row in body["samples"]
        ]
        case.body = body | {"samples": rows} | ({"site": site} if "site" in body else {})


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.label)
def test_no_request_is_a_server_error(client, operation):
    cases = operation.as_strategy() | operation.as_strategy(generation_mode=GenerationMode.NEGATIVE)
    sites = ["lab"] if "Mix design" in operation.tags else ["plant", "lab"]

    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=HealthCheck,
    )
    @given(cases)
    def check(case):
        for site in (None, *sites):
            if site:
                with_real_names(case, site)
            request = case.as_transport_kwargs(base_url="http://127.0.0.1")
            request.pop("cookies")
            response = client.request(**request)
            assert response.status_code < 500, response.text
            case.validate_response(response, checks=[response_schema_conformance])

    check()
