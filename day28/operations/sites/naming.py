"""How people know a stored sample."""

from functools import reduce

import pandas as pd

from day28.domain.columns import (
    AGE,
    DATE,
    PRODUCT_COLUMNS,
    SAMPLE_ID,
    components,
    describe,
    label,
)
from day28.domain.mixes import role
from day28.storage.sites import Site

# The specimens of one pour share its number.
_TESTS_A_NUMBER = 6


def naming_columns(site: Site, samples: pd.DataFrame) -> list[str]:
    """The columns by which people know a sample: id, date and type, or a concrete's name and recipe."""
    identity = [
        name for name in samples if (column := describe(name, site.kind)) and column.holds != "number"
    ]
    identity.sort(key=lambda name: (name != "sample_id", name != DATE[site.kind]))
    identity += lab_numbers(site, samples)
    if site.kind == "cement":
        return identity
    return identity + [name for name in samples if site.is_input(name) and name not in (AGE, *identity)]


def kept_columns(site: Site, samples: pd.DataFrame) -> list[str]:
    """The columns that are stored, but mean nothing to day28."""
    return [name for name in samples if not describe(name, site.kind) and name not in site.own_inputs]


def lab_numbers(site: Site, samples: pd.DataFrame) -> list[str]:
    """Where ids are missing, the kept columns that may stand for them: varied codes or whole numbers."""
    if SAMPLE_ID in samples and samples[SAMPLE_ID].notna().all():
        return []

    def names_samples(values: pd.Series) -> bool:
        codes = values.dtype.kind != "f" or (values % 1 == 0).all()
        return bool(codes and 0 < len(values) <= _TESTS_A_NUMBER * values.nunique())

    return [name for name in kept_columns(site, samples) if names_samples(samples[name].dropna())]


def sample_names(site: Site, samples: pd.DataFrame) -> pd.Series:
    """A sample's id or, without one, its #key; a concrete's comes with its mix's name, binders and water."""
    names = "#" + pd.Series(samples.index, samples.index).astype(str)
    if site.kind == "concrete" and len(samples):
        names += (" " + samples.reindex(columns=["mix_name"])["mix_name"].astype("string") + ":").fillna("")
        paste = [name for name in components(samples) if role(name) in ("binder", "water")]
        words = [label(name, site.kind).lower() for name in paste]
        names += [
            " " + ", ".join(f"{word} {mass:.0f}" for word, mass in zip(words, mix, strict=True) if mass > 0)
            for mix in samples[paste].to_numpy(float)
        ]
        names = names.str.rstrip(": ").astype(object)
    ids = samples.reindex(columns=[SAMPLE_ID])[SAMPLE_ID]
    return ids.astype(object).where(ids.notna(), names)


def products(samples: pd.DataFrame) -> pd.Series:
    """Each sample's cement type, or a concrete's product or else its mix's name; empty where it has none."""
    columns = samples.reindex(columns=list(PRODUCT_COLUMNS)).astype("string")
    return reduce(pd.Series.fillna, (columns[name] for name in columns)).fillna("").astype(object)
