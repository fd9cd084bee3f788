"""Tuned settings as a table, which is how they pass from one job to the next and into the report."""

import pandas as pd

from day28.models.swarm import Settings


def settings_table(method: str, settings: Settings, validation_rmse: float) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "method": method,
            "setting": list(settings),
            "value": [float(value) for value in settings.values()],
            "whole": [isinstance(value, int) for value in settings.values()],
            "validation_rmse_mpa": validation_rmse,
        }
    )


def settings_by_method(*tables: pd.DataFrame) -> dict[str, Settings]:
    """scikit-learn reads 1 as a count and 1.0 as a share, so whole numbers get their type back."""
    settings: dict[str, Settings] = {}
    for table in tables:
        for row in table.itertuples():
            settings.setdefault(row.method, {})[row.setting] = int(row.value) if row.whole else row.value
    return settings


def settings_shown(table: pd.DataFrame) -> pd.DataFrame:
    """One row for each tuning."""
    words = table["setting"] + " " + table["value"].map("{:.3g}".format)
    keys = [table[name] for name in ("protocol", "method", "validation_rmse_mpa") if name in table]
    return words.groupby(keys, sort=False).agg(", ".join).rename("settings").reset_index()
