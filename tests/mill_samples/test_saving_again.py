"""A workbook with two-hourly rows, no ids and no word for their kind, saved again as the days pass."""

import pandas as pd

from day28.evaluation.mill_samples import with_spots
from day28.evaluation.simulator import workbook_on
from day28.operations.data.questions import open_questions
from day28.operations.forecasting.today import site_today
from day28.operations.sites.recall import current_samples, every_sample
from day28.storage.sites import get_site
from tests.labs import load, xlsx_of
from tests.plants import day, plant

HEADERS = {
    "sampled_at": "Date",
    "cement_type": "Type",
    "blaine_m2_kg": "Blaine",
    "so3_pct": "SO3",
    "loi_pct": "LOI",
    "compressive_3d_mpa": "3 days",
    "compressive_28d_mpa": "28 days",
}


def cells(table):
    return [list(table.columns), *table.astype(object).where(table.notna(), "").to_numpy().tolist()]


def test_only_the_daily_samples_wait_and_clinker_stays_apart(workspace):
    daily = plant(45, types=["P.O 42.5"])
    rows = with_spots(daily, days=45)
    kiln = pd.DataFrame(
        {"Date": daily["sampled_at"].dt.normalize(), "C3S": 60.0 + daily.index % 5, "SO3": 0.7}
    )
    for number in (40, 44):
        mill = workbook_on(rows, day(number).date(), delays=False)[list(HEADERS)].rename(columns=HEADERS)
        sheets = {"Mill": cells(mill), "Clinker": cells(kiln[kiln["Date"].dt.date <= day(number).date()])}
        load(workspace, xlsx_of(sheets), name="lab.xlsx")
    site = get_site(workspace, "lab")
    assert not open_questions(workspace, site)
    assert len(every_sample(workspace, site)) == len(rows) + len(kiln)
    tested = current_samples(workspace, site)
    assert sorted(tested["sampled_at"]) == daily["sampled_at"].tolist()
    assert tested["recent_clinker_c3s_pct"].count() == len(daily) - 1
    assert len(site_today(workspace, site, day(44).date()).waiting) <= 29
