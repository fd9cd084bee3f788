"""The break list of a log with a row a pour, whose empty cells are its unbroken sets."""

from datetime import timedelta

from day28.operations.pours.breaks import break_list
from day28.storage.sites import get_site
from tests.labs import NOW, load

HEADER = ["Sample ref", "Date cast", "Mix code", "3 day (MPa)", "7 day (MPa)", "28 day (MPa)"]


def test_each_usual_early_set_is_due_although_only_the_final_one_is_on_record(workspace):
    def row(days):
        results = [mpa + days % 3 if days > age else "" for age, mpa in ((3, 20), (7, 29), (28, 42))]
        return [f"P{days}", NOW.date() - timedelta(days), "M30", *results]

    load(workspace, [HEADER, *map(row, range(40, 0, -1))], now=NOW)
    due = break_list(workspace, get_site(workspace, "lab"), NOW.date()).query("days_late >= 0")
    assert list(zip(due["sample"], due["age_days"], strict=True)) == [("P3", 3), ("P7", 7), ("P28", 28)]
