"""Writes lab.xlsx as a simulated cement plant saved it some days ago: python simulate_workbook.py DAYS_AGO"""

import sys
from datetime import date, timedelta

from day28.evaluation.simulator import Shift, simulate_plant, workbook_on

DAYS = 150
HEADERS = {
    "sample_id": "Sample no.",
    "sampled_at": "Date",
    "cement_type": "Type",
    "blaine_m2_kg": "Blaine (m²/kg)",
    "loi_pct": "LOI %",
    "so3_pct": "SO3 %",
    "compressive_2d_mpa": "2 days (MPa)",
    "compressive_7d_mpa": "7 days (MPa)",
    "compressive_28d_mpa": "28 days (MPa)",
}

days_ago, today = int(sys.argv[1]), date.today()
move = Shift("blaine_m2_kg", day=DAYS - 8, size=15)  # the mill follows the first run's advice
start = today - timedelta(DAYS)
plant = simulate_plant(DAYS + 1, start=start, types=["P.O 42.5"], shifts=[move], early_ages=(2, 7))
sheet = workbook_on(plant, today - timedelta(days_ago), delays=False).assign(cement_type="CEM I 42.5 N")
if days_ago:  # a lost decimal point, which today's save has put right
    sheet.loc[sheet["so3_pct"].last_valid_index(), "so3_pct"] *= 100
sheet[list(HEADERS)].rename(columns=HEADERS).to_excel("lab.xlsx", index=False)
