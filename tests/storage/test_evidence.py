from day28.domain.messages import Message, mpa, verbatim
from day28.presentation.voice import PLAIN
from day28.storage.evidence import Evidence

SCORE = {"method": "auto", "tested": 9, "rmse_mpa": 2.5, "bias_mpa": 0.1, "coverage": None, "width_mpa": None}
FORMAT_1 = {
    "run": 2,
    "basis": {
        "values": 90,
        "results": 9,
        "undone": 0,
        "settings": {"method": "best", "swarm": "default", "sources": ["old"], "inputs": []},
    },
    "tuning": {"tf-xgboost": {"settings": {"depth": 3, "rate": 0.1}, "run": 1, "results": 8}},
    "winner": "v2-auto",
    "overall": [SCORE],
    "by_day": [{"day": 7, **SCORE}],
    "transfer": "Transfer helped.",
    "fault": None,
}


def test_the_first_releases_evidence_loads_and_gives_the_same_json():
    evidence = Evidence.model_validate(FORMAT_1)
    assert (evidence.transfer, evidence.learned_from) == (verbatim("Transfer helped."), None)
    shown = PLAIN.as_json(evidence)
    shown["basis"] = {name: shown["basis"][name] for name in FORMAT_1["basis"]}
    assert {name: shown[name] for name in FORMAT_1} == FORMAT_1


def test_a_fault_is_stored_as_a_code_and_shown_as_words():
    fault = Message("training.fault_misses", miss=mpa(9))
    evidence = Evidence.model_validate(FORMAT_1 | {"fault": fault})
    assert evidence.stored()["fault"] == fault.stored()
    assert Evidence.model_validate(evidence.stored()) == evidence
    assert PLAIN.as_json(evidence)["fault"] == PLAIN.say(fault)
