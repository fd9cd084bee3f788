"""What has two readings is left out and asked. Each answer settles it."""

from datetime import date

import pytest

from day28.domain.mixes import has_recipe
from day28.domain.reading import Reading
from day28.operations.data import questions
from day28.presentation.voice import Voice
from day28.storage.sites import get_site
from day28.validation.doubts import UnsettledError
from day28.validation.options import ReadOptions
from day28.validation.reader import Context, read_table
from tests.labs import NOW, csv_of, load, read, stored, xlsx_of
from tests.refusals import refused
from tests.validation.inside import inside

TARGET = "compressive_28d_mpa"
MIX = "Mix,Cement,Sand,"


def answered(content, choice=0):
    """The table once its only doubt is settled, by default as suggested."""
    (doubt,) = read(content).doubts
    table = read(content, mapping=doubt.choices[choice].options.mapping)
    assert not table.doubts
    return table


@pytest.mark.parametrize(
    ("content", "column", "suggested"),
    [
        ("id,SO3,STR3D,STR7D\nA,3,265,350\nB,3,240,\n", "compressive_3d_mpa", [25.99, 23.54]),
        ("id,SO3,28d (MPa)\nA,3,510\nB,3,520\nC,3,500\n", TARGET, [50.01, 50.99, 49.03]),
        ("id,SO3,28d (psi)\nA,3,51\n", TARGET, [51]),
        ("id,SO3,28d (kgf/cm2)\nA,3,51\nB,3,52\n", TARGET, [51, 52]),
        ("id,SO3,Blaine (m2/kg)\nA,3,3850\nB,3,3900\nC,3,3800\n", "blaine_m2_kg", [385, 390, 380]),
        ("id,SO3 (%),Cl,28d\nA,0.045,0.0009,50\n", "cl_pct", [0.09]),
        ("id,Initial set\nA,3.5\nB,3\n", "initial_set_min", [210, 180]),
        ("id,SO3,Flexural 28d\nA,3,57\nB,3,58\nC,3,56\n", TARGET, [57, 58, 56]),
        ("id,Flexural 28d,28d\nA,57,8.4\nB,58,8.5\n", TARGET, [57, 58]),
        ("id,2d,28d\n" + "A,55,25\n" * 5, TARGET, [55] * 5),
        ("id,Initial set,Final set\n" + "A,240,180\n" * 3, "final_set_min", [240] * 3),
        (MIX + "Water,28d\n" + "A,175,800,350,40\n" * 3, "water_kg_m3", [175] * 3),
        ("id,SO3,R28,28d cube\nA,3,51,49\n", TARGET, [51]),
        (MIX + "Water,Effective water,28d\nA,350,800,190,176,40\n", "water_kg_m3", [176]),
        (MIX + "water_kg_m3,water_eff_kg_m3,28d\nA,350,800,190,176,40\n", "water_kg_m3", [176]),
        (MIX + "Water,Cube 7d,Cube 28d,Cyl 28d\nA,350,800,170,30,44,36\n", "strength_mpa", [30, 44]),
        ("Mix,Shape,Age,Strength\nA,Cube,28,45\nA,Cylinder,28,36\nB,Cube,28,44\n", "strength_mpa", [45, 44]),
        ("Mix,Age,28d strength\nA,7,30\nA,28,42\n", "age_days", [7, 28]),
        (
            "Mix,Age,Strength,Mean strength\nA,28,40,30\nB,28,50,31\nC,28,45,32\n",
            "strength_mpa",
            [40, 50, 45],
        ),
    ],
)
def test_a_doubtful_column_is_left_out_until_it_is_answered(content, column, suggested):
    table = read(content)
    (doubt,) = table.doubts
    assert doubt.evidence and doubt.key == read(content + content.splitlines()[-1]).doubts[0].key
    for name in set(doubt.columns) - {"age_days"}:
        assert table.values[name].isna().all() and table.places[name].isna().all()
    assert answered(content).values[column].dropna().round(2).tolist() == suggested
    for choice in range(1, len(doubt.choices)):
        answered(content, choice)


@pytest.mark.parametrize(
    "content",
    [
        "id,SO3,2d (MPa),7d,28d\nA,3,4,9,15\nB,3,5,9,14\nC,3,4,8,15\n",
        "id,SO3,7d,28d\nA,3,40,583\n",
        "id,SO3,7d,28d\n" + "A,3,40,25\n" * 3,
        "id,SO3 (%),28d (kgf/cm2)\nA,0.6,510\n",
        MIX + "Water 1,Water 2,28d (MPa)\nA,900,800,100,60,165\nB,900,800,100,60,170\nC,900,800,90,60,180\n",
    ],
)
def test_failures_typing_errors_and_strong_concrete_are_no_doubts(content):
    assert not read(content).doubts


def test_tonnes_are_not_a_share():
    content = "Date,Clinker,SO3\n" + "".join(f"2026-03-0{day},250{day},3\n" for day in range(1, 7))
    assert "clinker_pct" not in answered(content).values


def test_a_mix_with_a_mass_in_doubt_is_not_learned_from():
    content = "id,Cement,Water,Slag (kg/m3),GGBS (lb/yd3),28d\nA,250,170,100,40,40\nB,250,170,50,190,41\n"
    assert not has_recipe(read(content).values).any()
    assert has_recipe(answered(content).values).all()


def test_a_failure_in_kgf_is_not_taken_for_a_usual_result_in_mpa():
    reading = Reading(seen={"r28": {"column": TARGET, "unit": "kgf/cm²"}})
    content = csv_of([["id", "R28"], ["A", 48], ["B", 52], ["C", 50]])
    assert read_table("lab", content, ReadOptions(), Context("cement", reading, "UTC")).doubts


def workbook(swapped_sheets):
    header = ["SO3", "Flexural 28d, MPa", "Strength 28d"]
    return xlsx_of(
        {
            name: [
                header,
                *(
                    [3 + row / 10, *([57 + row, 8.4][:: 1 if name in swapped_sheets else -1])]
                    for row in range(3)
                ),
            ]
            for name in ("CEM I 52.5 N", "CEM II A-S 42.5 N")
        }
    )


def test_an_answer_about_one_sheet_leaves_the_others_alone_and_is_remembered(workspace):
    report = load(workspace, workbook(["CEM I 52.5 N"]))
    (question,) = report.questions
    assert [each["sheet"] for each in inside(question.text, "doubts.on_sheet")] == ["CEM I 52.5 N"]
    assert stored(workspace)[TARGET].count() == 3
    questions.answer(workspace, get_site(workspace, "lab"), question.id, question.suggested, NOW, "")
    assert sorted(stored(workspace)[TARGET]) == [57, 57, 58, 58, 59, 59]
    assert not load(workspace, workbook(["CEM I 52.5 N"]), name="copy.xlsx").questions


def test_a_doubt_that_all_sheets_share_is_asked_once():
    assert len(read(workbook(["CEM I 52.5 N", "CEM II A-S 42.5 N"])).doubts) == 1


def test_a_sheet_of_cubes_and_one_of_cylinders():
    header = ["Mix", "Age", "Strength"]
    content = xlsx_of({"Cubes": [header, ["A", 28, 45]], "Cylinders": [header, ["A", 28, 36]]})
    assert read(content).values["strength_mpa"].isna().all()
    assert [answered(content, choice).values["strength_mpa"].tolist() for choice in (0, 1)] == [[45], [36]]


def test_an_analysis_like_a_clinkers_is_asked_about():
    day = date(2026, 3, 1)
    content = xlsx_of(
        {"Lab": [["Date", "SO3", "28d"], [day, 3, 50]], "K2": [["Date", "SO3", "CaO"], [day, 0.7, 66]]}
    )
    assert [len(table.values) for table in (read(content), answered(content), answered(content, 1))] == [
        1,
        1,
        2,
    ]


def test_where_nothing_can_wait_a_doubt_names_its_options():
    with refused("doubts.choose_mapping", UnsettledError) as caught:
        read_table(
            "lab", b"SO3,28d\n3,510\n3,520\n3,500\n", ReadOptions(), Context("cement", Reading(), "UTC"), True
        )
    flags = inside(caught.value.message, "doubts.map_flag")
    assert flags == [
        {"header": "28d", "target": f"compressive_28d_mpa:{unit}"} for unit in ("kgf/cm2", "MPa")
    ]


def test_only_the_command_line_is_told_of_a_flag():
    with refused("doubts.date_order", UnsettledError) as caught:
        read("Date,Blaine,28d\n03/04/2026,350,41\n")
    said = {interface: Voice(interface).say(caught.value.message) for interface in ("cli", "api", "page")}
    assert said["cli"].endswith("--dates dmy or --dates mdy") and len(set(said.values())) == 3
    assert "--" not in said["api"] + said["page"]
    doubt = caught.value.as_doubt()
    assert (doubt.key, [choice.options.dates for choice in doubt.choices]) == ("dates", ["dmy", "mdy"])


def test_a_doubt_keeps_the_key_that_stored_questions_know_it_by():
    assert [doubt.key for doubt in read("Blaine,28d\n350,510\n360,520\n355,500\n").doubts] == [
        "unit:761975bc90f65fcb"
    ]


def test_all_of_a_files_obstacles_are_named_at_once():
    content = "Date;Cement;Water;Sand;Gravel;SP;Strength\n03/04/2026;600;300;1300;1800;1.234;40\n"
    with refused("reading.several_obstacles", UnsettledError) as caught:
        read(content)
    assert [each.option for each in caught.value.questions] == ["decimal", "map", "dates", "map"]
    with refused("reading.several_obstacles", UnsettledError) as caught:
        read("Date,7d,28d\n03/04/2026,30,41\n", kind=None)
    assert [each.option for each in caught.value.questions] == ["kind", "dates"]
