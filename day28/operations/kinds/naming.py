"""What people know a sample by, besides its id, its date and its product."""

import pandas as pd

from day28.domain.columns import AGE, Kind, components, label
from day28.domain.mixes import role
from day28.storage.sites import Site


class Naming:
    """A cement sample needs no more."""

    def columns(self, site: Site, samples: pd.DataFrame) -> list[str]:
        return []

    def described(self, samples: pd.DataFrame, keys: pd.Series) -> pd.Series:
        """The names of samples without an id, from their `keys` as text."""
        return keys


class _ByRecipe(Naming):
    def columns(self, site: Site, samples: pd.DataFrame) -> list[str]:
        return [name for name in samples if site.is_input(name) and name != AGE]

    def described(self, samples: pd.DataFrame, keys: pd.Series) -> pd.Series:
        if not len(samples):
            return keys
        names = keys + (
            " " + samples.reindex(columns=["mix_name"])["mix_name"].astype("string") + ":"
        ).fillna("")
        paste = [name for name in components(samples) if role(name) in ("binder", "water")]
        words = [label(name, "concrete").lower() for name in paste]
        names += [
            " " + ", ".join(f"{word} {mass:.0f}" for word, mass in zip(words, mix, strict=True) if mass > 0)
            for mix in samples[paste].to_numpy(float)
        ]
        return names.str.rstrip(": ").astype(object)


NAMING: dict[Kind, Naming] = {"cement": Naming(), "concrete": _ByRecipe()}
