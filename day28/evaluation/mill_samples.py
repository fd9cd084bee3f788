"""Adds a mill's additions, tonnage and spots to a simulated plant. Its data backs no accuracy claim.

They are drawn apart from `simulate_plant`, whose results stay as they are.
"""

import numpy as np
import pandas as pd

from day28.domain.columns import CEMENT_TYPE, SAMPLE_ID, SAMPLE_KIND, TONNAGE
from day28.domain.sample_kinds import COMPOSITE, SPOT

_ADDITIONS = pd.DataFrame(
    {
        "P.O 42.5": (3.0, 7.0, 4.0),
        "P.O 52.5": (2.0, 7.0, 0.0),
        "P.C 42.5": (8.0, 12.0, 8.0),
        "P.II 42.5": (2.5, 0.0, 0.0),
    },
    index=["limestone_pct", "slag_pct", "fly_ash_pct"],
).T
_GYPSUM_PCT, _TONNES_A_DAY = 5.0, 2400
# How far a spot strays from its composite, and its decimals.
_SPOT_TESTS = {
    "blaine_m2_kg": (7, 0),
    "residue_45um_pct": (0.5, 1),
    "so3_pct": (0.08, 2),
    "loi_pct": (0.2, 2),
}


def with_additions(samples: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """With what each sample was made of, and its tonnage. Its limestone follows its loss on ignition.

    >>> from day28.evaluation.simulator import simulate_plant
    >>> made = with_additions(simulate_plant(5))
    >>> made.filter(regex="clinker|limestone|slag|fly_ash|gypsum").sum(axis=1).round(1).unique()
    array([100.])
    """
    luck, types = np.random.default_rng([seed, 3]), samples[CEMENT_TYPE]
    shares = _ADDITIONS.loc[types].set_axis(samples.index)
    shares += (shares > 0) * luck.normal(0, 0.2, shares.shape)
    loss = (samples["loi_pct"] - samples["loi_pct"].groupby(types).transform("mean")).fillna(0)
    shares["limestone_pct"] += loss
    shares = shares.clip(lower=0).round(1).assign(gypsum_pct=_GYPSUM_PCT)
    a_day = samples.groupby(samples["sampled_at"].dt.normalize())[CEMENT_TYPE].transform("size")
    tonnes = (_TONNES_A_DAY / a_day * luck.uniform(0.7, 1.1, len(samples))).round(-1)
    return samples.assign(
        clinker_pct=(100 - shares.sum(axis="columns")).round(1), **shares, **{TONNAGE: tonnes}
    )


def with_spots(samples: pd.DataFrame, days: int, seed: int = 0) -> pd.DataFrame:
    """The samples as composites, with a spot every two hours of their last days, oldest first.

    >>> from day28.evaluation.simulator import simulate_plant
    >>> with_spots(simulate_plant(5), days=2)["sample_kind"].value_counts().to_dict()
    {'spot': 24, 'composite': 5}
    """
    luck = np.random.default_rng([seed, 4])
    worked = samples["sampled_at"].dt.normalize().unique()[-days:]
    times = pd.DataFrame(
        {"sampled_at": [day + pd.Timedelta(hours=hour) for day in worked for hour in range(1, 24, 2)]}
    )
    known = samples[["sampled_at", CEMENT_TYPE, *_SPOT_TESTS, *samples.filter(_ADDITIONS.columns)]]
    times, known = (each.assign(day=each["sampled_at"].dt.normalize()) for each in (times, known))
    spots = pd.merge_asof(times, known, on="sampled_at", by="day", direction="nearest").drop(columns="day")
    for name, (sd, decimals) in _SPOT_TESTS.items():
        spots[name] = (spots[name] + luck.normal(0, sd, len(spots))).round(decimals)
    spots[SAMPLE_ID] = spots["sampled_at"].dt.strftime("SPOT-%m%d-%H")
    both = pd.concat([samples.assign(**{SAMPLE_KIND: COMPOSITE}), spots.assign(**{SAMPLE_KIND: SPOT})])
    return both.sort_values("sampled_at", kind="stable", ignore_index=True)
