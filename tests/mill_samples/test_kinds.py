"""Spots and clinker are told from tested samples, and kept out of what only those belong in."""

import numpy as np
import pandas as pd
import pytest

from day28.domain.reading import Reading
from day28.domain.sample_kinds import sample_kinds
from day28.operations.data.export import table_of
from day28.operations.data.ingest import ingest_table
from day28.operations.sites.recall import current_samples
from day28.storage.sites import get_site
from day28.validation.options import ReadOptions
from day28.validation.reader import Context, read_table
from tests.labs import read, xlsx_of
from tests.plants import QUICK, day, plant

FIRST = pd.Timestamp("2026-03-02").to_pydatetime()


def two_hourly(days=20, tested_days=17):
    times = pd.date_range("2026-03-01", periods=12 * days, freq="2h")
    tested = (times.hour == 8) & (np.arange(len(times)) < 12 * tested_days)
    return pd.DataFrame(
        {"sampled_at": times, "cement_type": "A", "compressive_3d_mpa": np.where(tested, 27.0, np.nan)}
    )


def test_rows_beside_a_daily_tested_sample_are_spots_and_a_missed_test_still_waits():
    rows = two_hourly()
    rows.loc[12 * 5 + 4, "compressive_3d_mpa"] = np.nan
    assert (sample_kinds(rows) == "composite").equals(rows["sampled_at"].dt.hour == 8)


def test_spots_need_not_name_their_product():
    rows = two_hourly()
    rows["cement_type"] = rows["cement_type"].where(rows["sampled_at"].dt.hour == 8)
    assert (sample_kinds(rows) == "composite").equals(rows["cement_type"].notna())


def test_where_every_row_is_tested_none_is_a_spot_even_in_a_gap():
    rows = plant(60, samples_per_day=12)
    strengths = rows.filter(like="_mpa").columns
    gap = rows["sampled_at"].between("2025-01-20", "2025-02-05") | (rows["sampled_at"] > "2025-02-20 03:00")
    rows.loc[gap, strengths] = np.nan
    assert set(sample_kinds(rows)) == {"composite"}


def test_a_stated_kind_overrules_the_rule():
    rows = two_hourly().assign(sample_kind=None)
    rows.loc[[0, 4], "sample_kind"] = ["dispatch", "spot"]
    assert sample_kinds(rows)[[0, 4]].tolist() == ["dispatch", "spot"]


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("Sample type", ["Grab", "Daily composite", "Despatch", "Clinker"]),
        ("Type", ["2-hourly", "Daily", "Shipping", "Klinker"]),
        ("样品类型", ["瞬时样", "综合样", "出厂", "熟料"]),
        ("Tipo de muestra", ["Puntual", "Compuesta", "Despacho", "Clínker"]),
    ],
)
def test_a_column_gives_the_kind_in_the_labs_words(header, labels):
    rows = [["Date", header, "SO3", "28d"], *([FIRST, label, 3, ""] for label in labels)]
    values = read(rows).values
    assert values["sample_kind"].tolist() == ["spot", "composite", "dispatch", "clinker"]
    assert "cement_type" not in values


def test_a_sheets_name_gives_the_kind_and_its_rows_are_not_joined_to_the_cements():
    sheets = {
        "Daily log": [["Date", "SO3", "28d"], [FIRST, 3, 50]],
        "Hourly": [["Date", "Blaine"], [FIRST, 350]],
        "Kiln 2 clinker": [["Date", "C3S"], [FIRST, 62]],
    }
    assert read(xlsx_of(sheets)).values["sample_kind"].fillna("").tolist() == ["", "spot", "clinker"]


def test_a_sheet_of_spots_that_are_all_tested_is_judged():
    table = read(xlsx_of({"Spot samples": [["Date", "SO3", "28d"], [FIRST, 3, 50]]}))
    assert set(sample_kinds(table.values)) == {"composite"}


def test_clinker_is_stored_apart_and_feeds_only_later_cement_once_it_is_known(workspace):
    dates = [day(number).date().isoformat() for number in range(3)]
    cement = pd.DataFrame({"sampled_at": dates, "so3_pct": [2.9, 3.0, 3.1]})
    clinker = pd.DataFrame({"sampled_at": dates[1:], "sample_kind": "Clinker", "c3s_pct": [58.0, 64.0]})
    ingest_table(workspace, "plant", cement, day(3), "cement", QUICK)
    report = ingest_table(workspace, "plant", clinker, day(5), "clinker", QUICK)
    site = get_site(workspace, "plant")
    samples = current_samples(workspace, site)
    assert samples["recent_clinker_c3s_pct"].fillna(0).tolist() == [0, 0, 58]
    assert "c3s_pct" not in samples and (report.samples, report.new_samples) == (3, 0)
    assert [len(table_of(workspace, site, what)) for what in ("samples", "clinker")] == [3, 2]
    assert "recent_clinker_c3s_pct" not in current_samples(workspace, site, day(0))


def test_a_file_to_forecast_loses_its_clinker():
    content = b"Type,SO3\nCEM I 42.5 R,3\nClinker,0.8\n"
    table = read_table("new.csv", content, ReadOptions(), Context("cement", Reading(), "UTC"), what_if=True)
    assert table.values["so3_pct"].tolist() == [3]
