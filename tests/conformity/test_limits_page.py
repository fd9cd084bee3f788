from html.parser import HTMLParser

import pytest

from day28.domain.messages import Message
from day28.domain.standards.requirement import property_name
from day28.presentation.voice import Voice
from day28.storage.sites import get_site
from tests.conformity.results import concrete, sound
from tests.dashboard.visitor import Visitor, words
from tests.labs import load

LIMITS, REPORT = "/sites/lab/limits", "/sites/lab/conformity"
LEAST = "limit.compressive_28d_mpa.min"


class Form(HTMLParser):
    """The fields that a browser would send from the page as it is now."""

    def __init__(self, visitor):
        super().__init__()
        self.fields, self.select = {}, None
        self.feed(visitor.client.get(LIMITS).text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "input" and (given.get("type") != "checkbox" or "checked" in given):
            self.fields[given["name"]] = given.get("value") or ""
        elif tag == "select":
            self.select = given["name"]
        elif tag == "option" and ("selected" in given or self.select not in self.fields):
            self.fields[self.select] = given["value"] or ""


@pytest.fixture
def visitor(workspace):
    tables = sound("P.O 52.5", 6).to_csv(index=False), sound("CPN50", 5, "2026-02-01").to_csv(index=False)
    load(workspace, tables[0] + tables[1].partition("\n")[2])
    return Visitor(workspace)


def says(page, code, **params):
    return Voice("page").say(Message(code, **params))[1:] in page


def unconfirmed(visitor, *columns):
    properties = [property_name(column, "cement") for column in columns]
    return says(visitor.read(REPORT), "conformity.unconfirmed", properties=properties)


def entered(visitor):
    return get_site(visitor.workspace, "lab").settings.products


def test_two_editors_and_two_cards_lose_nothing(visitor):
    first, second = Form(visitor).fields, Form(visitor).fields
    visitor.send(LIMITS, first | {f"1.{LEAST}": "54,5", f"2.{LEAST}": "50"})
    visitor.send(LIMITS, second | {"1.limit.so3_pct.max": "3", "1.elsewhere.mgo_pct.max": "yes"})
    assert entered(visitor)["P.O 52.5"].values == {"compressive_28d_mpa.min": 54.5, "so3_pct.max": 3}
    assert entered(visitor)["CPN50"].values == {"compressive_28d_mpa.min": 50}

    before = entered(visitor)
    clash = visitor.send(LIMITS, second | {"1.limit.cl_pct.max": "0.05", f"2.{LEAST}": "48"}, 422)
    strength = property_name("compressive_28d_mpa", "cement")
    assert says(
        words(clash), "standards.limit_changed_meanwhile", property=strength, product="CPN50", now="50"
    )
    assert entered(visitor) == before
    cleared = Form(visitor).fields | {f"2.{LEAST}": ""}
    del cleared["1.elsewhere.mgo_pct.max"]
    visitor.send(LIMITS, cleared)
    assert list(entered(visitor)) == ["P.O 52.5"] and not entered(visitor)["P.O 52.5"].elsewhere


def test_adding_a_product_that_exists_adds_to_it(visitor):
    visitor.send(LIMITS, Form(visitor).fields | {"2.designation": "CEM I 52.5 N", f"2.{LEAST}": "51"})
    added = {"new": "yes", "product": "cpn50", "column": "so3_pct", "bound": "max", "value": "3"}
    visitor.send(LIMITS, added)
    (own,) = entered(visitor).values()
    assert (own.designation, own.values) == (
        "CEM I 52.5 N",
        {"compressive_28d_mpa.min": 51, "so3_pct.max": 3},
    )
    visitor.send(LIMITS, Form(visitor).fields | added | {"designation": "P.O 42.5"}, 422)
    assert list(entered(visitor).values()) == [own]


def test_a_weaker_limit_is_warned_of_and_an_impossible_pair_refused(visitor):
    page = visitor.send(LIMITS, Form(visitor).fields | {f"1.{LEAST}": "45"})
    assert 'data-code="standards.weaker"' in page.text and "52.5 MPa" in words(page)
    pair = {f"2.{LEAST}": "50", "2.bound": "max", "2.value": "40"}
    refusal = words(visitor.send(LIMITS, Form(visitor).fields | pair, 422))
    assert says(refusal, "standards.contradiction", product="CPN50", limits=[])


def test_figures_are_confirmed_on_the_page_and_through_the_api(visitor):
    assert unconfirmed(visitor, "compressive_3d_mpa", "flexural_28d_mpa", "flexural_3d_mpa")
    assert 'id="limits-needed"' in visitor.client.get(REPORT).text
    visitor.send(LIMITS, Form(visitor).fields | {"1.confirm": "compressive_3d_mpa.min"})
    assert unconfirmed(visitor, "flexural_28d_mpa", "flexural_3d_mpa")
    api, product = "/v1/sites/lab", {"product": "P.O 52.5"}
    assert visitor.client.post(f"{api}/limits/confirm", params=product, json={"names": ["all"]}).is_success
    assert visitor.client.put(f"{api}/limits", params=product, json={"values": {"so3_pct.max": 3}}).is_success
    assert visitor.client.post(f"{api}/conformity", json=product).json()["products"][0]["conforms"] is True
    assert 'id="limits-needed"' not in visitor.client.get(REPORT, params=product).text


def test_the_needed_field_of_a_concrete_is_its_specified_strength(workspace):
    load(workspace, concrete("Slab", [36, 28, 37]).to_csv(index=False))
    visitor = Visitor(workspace)
    fields = Form(visitor).fields
    (needed,) = [name for name in fields if ".limit." in name]
    visitor.send(LIMITS, fields | {"1.standard": "ACI 318", needed: "30"})
    report = visitor.client.get(REPORT).text
    assert 'data-product="Slab" data-status="conforms"' in report and "ACI 318" in report
