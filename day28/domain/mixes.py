"""What a concrete mix is made of, judged by its columns' names, and which rows share a recipe."""

import re
from functools import lru_cache
from typing import Literal

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, STRENGTH, WATER, components

Role = Literal["water", "binder", "aggregate", "admixture", "fibre"]

SAME_MIX_KG_M3 = 1.0
TEMPERATURE = "curing_temp_c"
STANDARD_CURING_C = 20.0

# The first match wins, so that copper slag and glass sand are aggregates and cement kiln dust is no cement.
_MATERIALS: tuple[tuple[str, Role, str], ...] = (
    ("plasticizer", "admixture", r"\w*plastici[sz]er|sp|hrwra?|wra|pce|reduc(er|ing)"),
    ("admixture", "admixture", r"admixture|retarder|accelerator|entrain\w+|aea|vma|agent|defoamer|pigment"),
    ("water", "water", r"(sea|waste)?water$"),
    ("fibre", "fibre", r"fib(er|re)"),
    ("soft aggregate", "aggregate", r"rubber|t[iy]re|plastic|pet|[hl]dpe|pvc"),
    ("foam", "aggregate", r"eps|polystyrene|styrofoam|foam$"),
    ("soft aggregate", "aggregate", r"(sawdust|wood|hemp|cork)(?!\w*_ash)"),
    ("light aggregate", "aggregate", r"light(_?weight|_aggregate)|lwa|leca|expanded"),
    ("light aggregate", "aggregate", r"(shell|pumice|perlite|vermiculite)(_aggregate|_sand)?$"),
    ("recycled aggregate", "aggregate", r"rca|rfa|rap|bottom_ash|foundry_sand"),
    ("recycled aggregate", "aggregate", r"(recycled|brick|reclaimed)\w*_(aggregate|sand|coarse|fine)"),
    (
        "aggregate",
        "aggregate",
        r"(coarse|fine|natural|river|crushed)?_?(agg|aggregate|sand|gravel)(?!_powder)",
    ),
    ("aggregate", "aggregate", r"copper_slag|quarry_dust|cullet|granules|chippings|crushed_(stone|rock)"),
    ("aggregate", "aggregate", r"^(coarse|fine|stone)$"),
    ("activator", "binder", r"sodium|potassium|naoh|koh|na2sio3|water_?glass|activator|alkali"),
    ("nano pozzolan", "binder", r"nano\w*"),
    ("fine pozzolan", "binder", r"silica_?fume|micro_?silica|meta_?kaolin|sf|mk"),
    ("pozzolan", "binder", r"rice_husk|rha|calcined_clay|zeolite"),
    ("fly ash", "binder", r"fly_?ash|pfa"),
    ("ash", "binder", r"ash|pofa|pozzolana?|glass|pumice|brick|ceramic|kiln_dust|ckd|(steel|ladle)_slag"),
    ("slag", "binder", r"slag|ggbf?s"),
    ("cement", "binder", r"cement|opc|ppc|clinker|cem"),
    ("filler", "binder", r"limestone|quartz|marble|granite|filler|chalk|dolomite|stone|tailing|\w*gypsum"),
)
_PATTERNS = [(name, role, re.compile(rf"(^|_)({words})s?\d*(_|$)")) for name, role, words in _MATERIALS]


@lru_cache(maxsize=4096)
def _recognise(component: str) -> tuple[str, Role]:
    words = component.removesuffix("_kg_m3").lower()
    found = ((material, role) for material, role, pattern in _PATTERNS if pattern.search(words))
    return next(found, ("unknown", "binder"))


def material(component: str) -> str:
    """The family of a component, such as "fly ash" or "recycled aggregate", or "unknown"."""
    return _recognise(component)[0]


def role(component: str) -> Role:
    """What a component does in a mix. Powders count as binders, and so does a name that says nothing."""
    return _recognise(component)[1]


def has_recipe(tests: pd.DataFrame) -> pd.Series:
    """Which rows give their water and a binder."""
    binders = [name for name in components(tests) if role(name) == "binder"]
    given = tests.reindex(columns=[WATER, *binders]).astype(float) > 0
    return given[WATER] & given[binders].any(axis="columns")


def can_be_modelled(tests: pd.DataFrame) -> pd.Series:
    """Which rows have a recipe and an age. The others are records: judged, but never learned from."""
    return has_recipe(tests) & (tests.reindex(columns=[AGE])[AGE].astype(float) > 0)


def mix_ids(table: pd.DataFrame) -> np.ndarray:
    """One integer a row, from 0 up, shared by rows whose components agree within about 1 kg/m³.

    Age and descriptors play no part, and an empty component is zero.
    """
    return recipe_ids(table[sorted(components(table.columns))].to_numpy(dtype=float, na_value=0.0))


def copied_from(tests: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """Which tests stand in `others` too: the same mix and age, and the same strength but for rounding."""
    both = pd.concat([tests.reset_index(drop=True), others.reset_index(drop=True)])
    found = both.reindex(columns=[AGE, STRENGTH]).astype(float).assign(mix=mix_ids(both)).reset_index()
    ours, theirs = (
        part.dropna().sort_values(STRENGTH) for part in (found[: len(tests)], found[len(tests) :])
    )
    pairs = pd.merge_asof(
        ours, theirs, on=STRENGTH, by=["mix", AGE], tolerance=0.051, direction="nearest"
    ).dropna()
    return np.isin(np.arange(len(tests)), pairs["index_x"])


def recipe_ids(masses: np.ndarray) -> np.ndarray:
    """`mix_ids` for a (rows, components) matrix of kg/m³."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    if not masses.size:
        return np.zeros(len(masses), dtype=int)
    # Rounding and a bounded number of neighbours keep thousands of batches of one recipe from pairing up.
    recipes, recipe_of_row = np.unique(np.floor(masses * 4 + 0.5) / 4, axis=0, return_inverse=True)
    distance, neighbour = KDTree(recipes).query(
        recipes, k=16, p=np.inf, distance_upper_bound=SAME_MIX_KG_M3 * 1.01
    )
    near = np.isfinite(distance)
    links = coo_array((near[near], (np.nonzero(near)[0], neighbour[near])), shape=(len(recipes),) * 2)
    return connected_components(links, directed=False)[1][recipe_of_row].astype(int)
