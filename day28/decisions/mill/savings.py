"""A cement's surplus strength as clinker, CO2 and money."""

import math
from collections.abc import Sequence
from dataclasses import replace

from day28.decisions.mill.moves import WORTH_A_MOVE_MPA, Handle
from day28.decisions.mill.report import Saving, SavingStep, Worth
from day28.decisions.mill.standing import Standing
from day28.domain.levers import BLAINE, LATE_DAYS
from day28.domain.messages import Message, Text
from day28.domain.mill_settings import MillSettings

_LASTING_DAYS, _IN_USE_DAYS = 90, 90
_ENERGY_A_BLAINE_UNIT = 0.004  # 10 m²/kg more takes 3 to 5% more energy
_SCATTER_CUT = 0.25
_RESULTS_TO_VERIFY = (7, 60)


def saving(mills: Sequence[Standing], settings: MillSettings) -> Saving:
    """The tonnage is the cement's, so the mill in use that can save least speaks for all."""
    newest = max(each.history.newest for each in mills)
    in_use = [each for each in mills if (newest - each.history.newest).days <= _IN_USE_DAYS]
    judged = [each for each in in_use if each.model] or in_use
    found = [_on_mill(each, settings) for each in judged]
    least = min(
        found, key=lambda each: (each.worth.clinker_points if each.worth else -1, each.surplus_mpa or 0)
    )
    others = [
        Message("mill.other_mill", mill=each.mill, points=each.worth.clinker_points)
        if each.worth
        else Message("mill.other_mill_unknown", mill=each.mill)
        for each in sorted(found, key=lambda each: each.mill)
        if each is not least
    ]
    note = Message("mill.least_of_mills", mill=least.mill, others=others)
    return replace(least, notes=[*least.notes, note]) if others else least


def _on_mill(standing: Standing, settings: MillSettings) -> Saving:
    product, mill = standing.history.product, standing.history.mill
    if not standing.model or standing.target_mpa is None:
        return Saving(product, mill, None, [Message("mill.saving_unknown")])
    # A good week is no saving for a year.
    level = min(standing.levels[LATE_DAYS].mean, standing.model.recent_mean(_LASTING_DAYS))
    surplus = level - standing.target_mpa
    if standing.doubts:
        return Saving(product, mill, None, [Message("mill.saving_in_doubt"), *standing.doubts])
    additions = [each for each in standing.handles if each.lever.is_addition]
    if not (usable := [each for each in additions if each.span.known]):
        unknown: list[Text] = [
            Message("mill.composition_unknown", lever=each.lever.name) for each in additions
        ]
        return Saving(product, mill, surplus, unknown or [Message("mill.no_addition")])
    spent = surplus if surplus >= WORTH_A_MOVE_MPA else 0.0
    addition = max(usable, key=lambda each: _reach(standing, each, spent)[0])
    points, finer = _reach(standing, addition, spent)
    column, tonnes = addition.lever.column, settings.of(product).tonnes_a_year

    def worth(points: float, finer: float) -> Worth:
        if tonnes is None:
            return Worth(points, None, None, None, None)
        clinker, energy = (
            tonnes * points / 100,
            tonnes * settings.grinding_kwh_t * _ENERGY_A_BLAINE_UNIT * finer,
        )
        price, power, money = settings.prices.get(column), settings.power_price if energy else 0.0, None
        if settings.clinker_price is not None and price is not None and power is not None:
            money = clinker * (settings.clinker_price - price) - energy * power
        return Worth(points, clinker, clinker * settings.clinker_co2, energy, money)

    steps, size = [], addition.lever.largest_move
    for number in range(1, math.ceil(points / size - 1e-6) + 1):
        so_far = min(number * size, points)
        ground, fineness = _finer_for(standing, addition, so_far), _blaine(standing)
        set_points, expected = {column: addition.now + so_far}, level + so_far * addition.effect.late
        if fineness and ground:
            set_points[BLAINE], expected = fineness.now + ground, expected + ground * fineness.effect.late
        # Enough results for the step's effect to be two standard errors of their mean.
        needed = math.ceil((2 * standing.model.short_term[-1] / (size * addition.effect.late)) ** 2)
        results = min(max(needed, _RESULTS_TO_VERIFY[0]), _RESULTS_TO_VERIFY[1])
        steps.append(SavingStep(set_points, expected, results, worth(so_far, ground)))

    required, freed, steadier = standing.required.get(LATE_DAYS), None, None
    if required:
        freed = required.factor * required.sd_mpa * _SCATTER_CUT
        more_points, more_finer = _reach(standing, addition, max(surplus, 0) + freed)
        steadier = worth(more_points - points, more_finer - finer)
    missing = {
        Message("mill.needs_tonnage"): tonnes is None,
        Message("mill.needs_clinker_price"): settings.clinker_price is None,
        Message("mill.needs_price", lever=addition.lever.name): column not in settings.prices,
        Message("mill.needs_power_price"): settings.power_price is None
        and any(each and each.grinding_kwh != 0 for each in (worth(points, finer), steadier)),
    }
    notes: list[Text] = [Message("mill.no_surplus")] * (not spent)
    notes += [Message("mill.saving_bounded")] * (
        points + addition.lever.notch < spent / -addition.effect.late
    )
    notes += [Message("mill.saving_needs_grinding")] * (finer > 0)
    needs: list[Text] = [need for need, lacking in missing.items() if lacking]
    return Saving(product, mill, surplus, notes, column, worth(points, finer), steps, freed, steadier, needs)


def _blaine(standing: Standing) -> Handle | None:
    return next((each for each in standing.handles if each.lever.column == BLAINE), None)


def _reach(standing: Standing, addition: Handle, surplus: float) -> tuple[float, float]:
    """The points of clinker that a surplus buys, and the Blaine that then holds the early strength."""
    fineness, notch = _blaine(standing), addition.lever.notch
    most_finer = min(fineness.span.most - fineness.now, fineness.lever.largest_move) if fineness else 0.0
    points = min(surplus / -addition.effect.late, addition.span.most - addition.now)
    points = max(math.floor(points / notch + 1e-6), 0) * notch
    while points > 0 and _finer_for(standing, addition, points) > max(most_finer, 0):
        points -= notch
    return points, _finer_for(standing, addition, points) if points else 0.0


def _finer_for(standing: Standing, addition: Handle, points: float) -> float:
    lacking = {age: -(left + points * addition.effect.at(age)) for age, left in standing.early_room.items()}
    if max(lacking.values(), default=0) <= 0:
        return 0.0
    if not (fineness := _blaine(standing)):
        return math.inf
    needed = max(lack / fineness.effect.at(age) for age, lack in lacking.items())
    return math.ceil(needed / fineness.lever.notch) * fineness.lever.notch
