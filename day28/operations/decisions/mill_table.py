"""Mill advice on a table of results, with no workspace."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date

import pandas as pd

from day28.decisions.mill.advice import mill_advice
from day28.decisions.mill.history import MILL, History, histories, is_read
from day28.decisions.mill.report import MillAdvice
from day28.decisions.mill.standing import Circumstances, Standing, standing
from day28.domain.columns import CEMENT_TYPE, SAMPLE_ID, SAMPLE_KIND
from day28.domain.errors import NotEnoughDataError, NotFoundError
from day28.domain.kinds import CEMENT
from day28.domain.mill_settings import MillSettings
from day28.domain.sample_kinds import judged_samples
from day28.domain.settings import SiteSettings
from day28.domain.standards.designations import product_key
from day28.domain.standards.limits import specification
from day28.models.table import as_table, column_names

_NAMING = (SAMPLE_ID, SAMPLE_KIND, CEMENT.date_column, CEMENT_TYPE, MILL)
_NO_LIMITS = SiteSettings(timezone="UTC")


def table_histories(samples: pd.DataFrame) -> list[History]:
    names = [name for name in column_names(samples) if name in _NAMING or is_read(name)]
    found = histories(judged_samples(pd.DataFrame(as_table(samples, "cement", names).columns)))
    if not found:
        raise NotEnoughDataError("mill.no_dated_samples")
    return found


def table_standings(
    found: Sequence[History], settings: MillSettings, today: date | None = None
) -> list[Standing]:
    """By default as of the newest sample."""
    today = today or max(each.newest for each in found)
    return standings(found, _NO_LIMITS, settings, today, lambda _: Circumstances())


def table_advice(
    samples: pd.DataFrame, targets: Mapping[str, float], settings: MillSettings, mill: str | None
) -> MillAdvice:
    found = table_histories(samples)
    today, settings = max(each.newest for each in found), with_targets(settings, targets, found)
    chosen = on_mill(as_spelled(found, targets), mill)
    return mill_advice(table_standings(chosen, settings, today), settings, today)


def standings(
    found: Sequence[History],
    limits: SiteSettings,
    settings: MillSettings,
    today: date,
    circumstances: Callable[[History], Circumstances],
) -> list[Standing]:
    wanted = {
        each.product: specification(each.product, "cement", limits.products, None, limits.limit_mpa)
        for each in found
    }
    return [standing(each, wanted[each.product], settings, today, circumstances(each)) for each in found]


def with_targets(
    settings: MillSettings, targets: Mapping[str, object], found: Sequence[History]
) -> MillSettings:
    for product in targets:
        of_product(found, product)
    return settings.changed({"products": {name: {"target_mpa": value} for name, value in targets.items()}})


def as_spelled(found: Sequence[History], targets: Mapping[str, object]) -> list[History]:
    """A product is answered under the name by which it was asked for."""
    asked = {product_key(name): name for name in targets}
    return [replace(each, product=asked.get(product_key(each.product), each.product)) for each in found]


def of_product(found: Sequence[History], product: str) -> list[History]:
    if not (own := [each for each in found if product_key(each.product) == product_key(product)]):
        raise NotFoundError(
            "mill.unknown_product", product=product, known=sorted({each.product for each in found})
        )
    return own


def on_mill(found: Sequence[History], mill: str | None) -> list[History]:
    if mill is None:
        return list(found)
    if not (own := [each for each in found if each.mill.casefold() == str(mill).casefold()]):
        raise NotFoundError("mill.unknown_mill", mill=str(mill), known=sorted({each.mill for each in found}))
    return own
