"""Step trials: a lever goes up and down by a schedule, which has nothing to do with the clinker."""

import math
from datetime import date, timedelta

import numpy as np

from day28.decisions.mill.history import History, strength_column
from day28.decisions.mill.level import FEWEST_RESULTS, Z_90, StrengthModel
from day28.decisions.mill.report import BLOCK_DAYS, TrialPlan, TrialResult
from day28.decisions.mill.standing import Standing
from day28.domain.errors import InputError, NotEnoughDataError
from day28.domain.levers import ASSUMED_ERROR, LATE_DAYS, LEVERS, Sensitivity
from day28.domain.messages import Message, mpa

_DAYS = (28, 112)
_WANTED_ERROR = 0.075  # of the assumed effect, and so 15% of one that is half as large
_FOLLOWED_SHARE, _FEWEST_A_SIDE = 0.5, 4
_PLAUSIBLE_FACTORS = (0.2, 5.0)


def plan_trial(standing: Standing, column: str, start: date) -> TrialPlan:
    """Around the present setting, or on its stronger side where there is no strength to spare."""
    history, handles = standing.history, {each.lever.column: each for each in standing.handles}
    if column not in handles:
        raise InputError("mill.lever_not_logged", column=column, levers=list(handles))
    if not standing.model:
        raise NotEnoughDataError("mill.too_short", needed=FEWEST_RESULTS)
    handle = handles[column]
    lever, needed = handle.lever, standing.required.get(LATE_DAYS)
    floor = needed.mpa if needed else standing.target_mpa
    room = standing.early_room | {LATE_DAYS: standing.levels[LATE_DAYS].mean - floor if floor else 0.0}
    spare = (
        0.0 if standing.doubts else max(min(left / abs(handle.cautious(a)) for a, left in room.items()), 0)
    )
    least, most = min(handle.span.least, handle.now), max(handle.span.most, handle.now)
    least, most = (
        (max(least, handle.now - spare), most)
        if lever.stronger > 0
        else (least, min(most, handle.now + spare))
    )
    least, most = (
        math.ceil(least / lever.notch - 1e-6) * lever.notch,
        math.floor(most / lever.notch + 1e-6) * lever.notch,
    )
    step = min(lever.trial_step, most - least)
    if step < lever.trial_step / 2:
        raise InputError("mill.no_room_for_trial", lever=lever.name, step=lever.amount(lever.trial_step / 2))
    low = min(max(round((handle.now - step / 2) / lever.notch) * lever.notch, least), most - step)
    late = history.measured_on(strength_column(LATE_DAYS))[-60:]
    tested_share = len(late) / (late[-1] - late[0] + 1)
    noise = standing.model.short_term[-1]
    days = (2 * noise / (_WANTED_ERROR * step * lever.assumed.late)) ** 2 / tested_share
    days = min(max(math.ceil(days / (2 * BLOCK_DAYS)) * 2 * BLOCK_DAYS, _DAYS[0]), _DAYS[1])
    return TrialPlan(history.product, history.mill, column, start, days, round(low, 6), round(low + step, 6))


def read_trial(plan: TrialPlan, history: History) -> TrialResult:
    """The schedule is the instrument: only the part of the lever's changes that it explains is used."""
    lever, side = LEVERS[plan.column], np.zeros(history.days)
    for day, value in plan.schedule().items():
        if 0 <= (position := (day - history.start).days) < history.days:
            side[position] = 0.5 if value == plan.high else -0.5
    logged, late = (
        [each[~np.isnan(each)] for each in (values[side > 0], values[side < 0])]
        for name in (plan.column, strength_column(LATE_DAYS))
        for values in [history.daily.get(name, np.full(history.days, np.nan))]
    )
    waiting = TrialResult("waiting", Message("mill.trial_waits", day=plan.end + timedelta(days=LATE_DAYS)))
    if min(map(len, logged)) < _FEWEST_A_SIDE or plan.column not in history.settings:
        return waiting
    step = float(logged[0].mean() - logged[1].mean())
    if step < _FOLLOWED_SHARE * (plan.high - plan.low):
        planned = lever.amount(plan.high - plan.low)
        return TrialResult(
            "not followed", Message("mill.trial_not_followed", step=lever.amount(step), planned=planned)
        )
    if min(map(len, late)) < FEWEST_RESULTS / 2:
        return waiting
    effects = {each.column: each.assumed for each in history.levers} | {plan.column: lever.assumed}
    early, factor = StrengthModel(history, effects).step_response(plan.column, side * step)
    assumed, (least, most) = lever.assumed, _PLAUSIBLE_FACTORS
    lower, upper = sorted((factor.mean + way * Z_90 * factor.sd) * assumed.late for way in (-1, 1))
    clear = least <= factor.mean <= most and factor.sd < ASSUMED_ERROR * factor.mean
    found = Sensitivity(
        assumed.early * min(max(early.mean, least), most),
        assumed.late * factor.mean,
        "trial",
        factor.sd / max(abs(factor.mean), least),
    )
    size = lever.per
    summary = Message(
        "mill.trial_found",
        clear=clear,
        step=lever.amount(size),
        lever=lever.name,
        effect=mpa(found.late * size),
        lower=mpa(lower * size),
        upper=mpa(upper * size),
        assumed=mpa(assumed.late * size),
        results=sum(map(len, late)),
    )
    return TrialResult("clear" if clear else "unclear", summary, found, lower, upper)
