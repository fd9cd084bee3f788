"""Writes pours.csv as a simulated ready-mix lab saved it last night."""

from datetime import date, timedelta

from day28.evaluation.ready_mix import log_on, simulate_lab

DAYS = 120
HEADERS = {
    "sample_id": "Set no.",
    "cast_at": "Date cast",
    "mix_name": "Mix code",
    "product": "Strength class",
    "specified_mpa": "Specified strength (MPa)",
    "job": "Job",
    "slump_mm": "Slump (mm)",
    "age_days": "Age (days)",
    "strength_mpa": "Strength (MPa)",
}

today = date.today()
log = log_on(simulate_lab(DAYS, start=today - timedelta(DAYS), mixes=3), today - timedelta(1))
log[list(HEADERS)].rename(columns=HEADERS).to_csv("pours.csv", index=False)
