"""Which levers to move, and how far, to close a gap in strength."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from day28.decisions.mill.bounds import Span
from day28.decisions.mill.history import Setting
from day28.domain.levers import Lever, Sensitivity

WORTH_A_MOVE_MPA = 0.5
_NOT_WORTH_A_LEVER_MPA = 0.2


@dataclass(frozen=True)
class Handle:
    """A lever on one mill."""

    lever: Lever
    setting: Setting
    effect: Sensitivity
    span: Span

    @property
    def now(self) -> float:
        """The set point that the logged values suggest."""
        nearest = float(round(round(self.setting.value / self.lever.notch) * self.lever.notch, 6))
        low, high = self.span.lowest, self.span.highest
        near_enough = low - self.slack <= self.setting.value <= high + self.slack
        return min(max(nearest, low), high) if near_enough else nearest

    @property
    def slack(self) -> float:
        """Logged values may lie this far from their set point by chance."""
        return max(self.setting.sd, self.lever.notch / 2)

    def cautious(self, age_days: int) -> float:
        """The effect, larger by its standard error."""
        return self.effect.at(age_days) * (1 + self.effect.error)


def next_set_points(
    handles: Sequence[Handle], gap_mpa: float, early_room: Mapping[int, float], may_weaken: bool
) -> dict[str, float]:
    """`gap_mpa` is the target less the level. `early_room` is what each early age has to spare.

    Fineness first goes back towards its usual value, then one addition moves, then fineness does the rest.
    """
    points, room = {each.lever.column: each.now for each in handles}, dict(early_room)
    gap = gap_mpa if abs(gap_mpa) >= WORTH_A_MOVE_MPA else 0.0

    def move(handle: Handle, wanted: float, at_least: bool = False) -> bool:
        nonlocal gap
        lever, start = handle.lever, points[handle.lever.column]
        least = max(min(handle.span.least, start), handle.now - lever.largest_move)
        most = min(max(handle.span.most, start), handle.now + lever.largest_move)
        spare = min(
            (max(left, 0) / abs(handle.cautious(age)) for age, left in room.items()), default=math.inf
        )
        weakest = start - lever.stronger * (spare if may_weaken else 0.0)
        least, most = (max(least, weakest), most) if lever.stronger > 0 else (least, min(most, weakest))
        notches = (wanted - start) / lever.notch
        notches = math.copysign(math.ceil(abs(notches)), notches) if at_least else round(notches)
        down, up = (math.floor(each / lever.notch + 1e-6) for each in (start - least, most - start))
        step = min(max(notches, -down), up) * lever.notch
        points[lever.column], gap = round(start + step, 6), gap - step * handle.effect.late
        room.update({age: left + step * handle.effect.at(age) for age, left in room.items()})
        return step != 0

    for handle in handles:
        if not handle.span.lowest <= handle.now <= handle.span.highest:
            move(handle, min(max(handle.now, handle.span.least), handle.span.most), at_least=True)
    fineness = [each for each in handles if not each.lever.is_addition]
    additions = sorted((each for each in handles if each.lever.is_addition), key=lambda each: -each.now)

    def aim(handle: Handle) -> float:
        wanted = gap if abs(gap) >= _NOT_WORTH_A_LEVER_MPA else 0.0
        return points[handle.lever.column] + wanted / handle.effect.late

    for handle in [*fineness, *additions]:
        short = max((-left / abs(handle.effect.at(age)) for age, left in room.items()), default=0.0)
        if min(room.values(), default=0.0) < -_NOT_WORTH_A_LEVER_MPA:
            move(handle, points[handle.lever.column] + handle.lever.stronger * short, at_least=True)
            # Strength that an early limit needs is no surplus at 28 days.
            gap = max(gap, 0.0)
    for handle in fineness:
        low, high = sorted((points[handle.lever.column], handle.setting.usual))
        move(handle, min(max(aim(handle), low), high))
    for handle in additions:
        if (gap < 0 or handle.lever.sure or handle.effect.source != "assumed") and move(handle, aim(handle)):
            break
    # A surplus that an addition can take at the next step is worth more as clinker than as grinding.
    kept = gap < 0 and any(
        each.now < points[each.lever.column] < each.span.most - each.lever.notch for each in additions
    )
    for handle in [] if kept else fineness:
        move(handle, aim(handle))
    return points
