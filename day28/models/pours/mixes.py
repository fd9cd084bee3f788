"""What is known of a pour's mix before any result: its name, its class and its recipe."""

import re
from functools import lru_cache

import numpy as np

from day28.domain.columns import SPECIFIED, WATER, components
from day28.domain.mixes import material, role
from day28.domain.standards.tables import PSI
from day28.models.table import Table

NAMES = ("mix_name", "product")
_NUMBER = re.compile(r"(?<![\d.])\d{1,5}(?!\d)")
_ODD_CLASSES = (12, 16, 21, 24, 28, 32, 37)
_MARGIN_MPA = 8.0  # fcm - fck in EN 1992-1-1
# Bolomey's law, f = K (b / w - 0.5), with additions counted as so much cement.
_BOLOMEY_MPA, _LEAST_BINDER_RATIO = 26.0, 0.7
_EFFICIENCY = {"cement": 1.0, "slag": 0.8, "fine pozzolan": 2.0, "filler": 0.1}
_OTHER_EFFICIENCY = 0.4
_SAME_RECIPE_KG_M3 = 10


def plain(name: str) -> str:
    return name.strip().casefold()


def mix_keys(table: Table) -> list[str]:
    """Each row's mix: its name, or else its product, or else its rounded recipe."""
    names = zip(*(table.columns.get(name, [None] * table.size) for name in NAMES), strict=True)
    keys = [plain(mix or product or "") for mix, product in names]
    if all(keys):
        return keys
    paste = sorted(name for name in components(table.columns) if role(name) in ("binder", "water"))
    masses = np.nan_to_num(table.numbers(paste) / _SAME_RECIPE_KG_M3).round().tolist()
    return [
        key or " ".join(f"{name}={mass:g}" for name, mass in zip(paste, recipe, strict=True) if mass)
        for key, recipe in zip(keys, masses, strict=True)
    ]


def traits(table: Table) -> np.ndarray:
    """(rows, 3): √MPa at 28 days by the class, the same by the recipe, and the share of additions."""
    specified = table.numbers([SPECIFIED])[:, 0]
    for name in reversed(NAMES):
        if name in table.columns:
            specified = np.where(specified > 0, specified, list(map(_class_in, table.columns[name])))
    binders = [name for name in components(table.columns) if role(name) == "binder"]
    masses, water = np.nan_to_num(table.numbers(binders)), table.numbers([WATER])[:, 0]
    total = np.where((masses.sum(axis=1) > 0) & (water > 0), masses.sum(axis=1), np.nan)
    effective = masses @ [_EFFICIENCY.get(material(name), _OTHER_EFFICIENCY) for name in binders]
    ratio = np.maximum(effective / np.where(total > 0, water, np.nan), _LEAST_BINDER_RATIO)
    additions = masses @ [material(name) != "cement" for name in binders] / total
    return np.column_stack(
        [np.sqrt(specified + _MARGIN_MPA), np.sqrt(_BOLOMEY_MPA * (ratio - 0.5)), additions]
    )


@lru_cache(maxsize=4096)
def _class_in(name: str | None) -> float:
    """The first number of a name, in MPa, if classes go by it: C30/37, W40/20, 4000-AE.

    It is only a prior. Where a lab's codes mean something else, its results soon say so.
    """
    number = int(match[0]) if (match := _NUMBER.search(name or "")) else 0
    if 2000 <= number <= 15000 and number % 250 == 0:
        return number * PSI
    return number if 10 <= number <= 100 and (number % 5 == 0 or number in _ODD_CLASSES) else np.nan
