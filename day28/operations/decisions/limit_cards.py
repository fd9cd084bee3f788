"""A product's limits as a form's fields. Only what a person changed is saved, so two editors lose nothing."""

from collections.abc import Mapping
from dataclasses import dataclass

from day28.domain.errors import InputError
from day28.domain.standards.entered import ProductLimits
from day28.domain.standards.limits import product_name
from day28.domain.standards.requirement import property_name
from day28.operations.data.site_units import Units
from day28.operations.data.typed import typed_value

_NAMING = ("designation", "standard")
_LIMIT, _ELSEWHERE = "limit.", "elsewhere."


def as_fields(entered: ProductLimits | None, units: Units) -> dict[str, str]:
    """The fields that are not empty."""
    if entered is None:
        return {}
    fields = {name: getattr(entered, name) for name in _NAMING if getattr(entered, name)}
    fields |= {
        _LIMIT + key: units.text(key.rpartition(".")[0], value) for key, value in entered.values.items()
    }
    return fields | {_ELSEWHERE + key: "yes" for key in entered.elsewhere}


@dataclass(frozen=True)
class Card:
    """`fields` are as they were sent, and `shown` as the page had them, where that is known."""

    product: str
    units: Units
    fields: Mapping[str, str]
    shown: Mapping[str, str] | None

    @property
    def changes(self) -> dict[str, str]:
        """An unticked box is not sent at all, so a field that is missing was cleared."""
        sent = {
            name: text
            for name, text in self.fields.items()
            if name in _NAMING or name.startswith((_LIMIT, _ELSEWHERE))
        }
        if self.shown is None:
            return sent | self._further
        now = dict.fromkeys(self.shown, "") | sent
        return {name: text for name, text in now.items() if text != self.shown.get(name, "")} | self._further

    @property
    def is_touched(self) -> bool:
        return bool(self.changes or self.fields.keys() & {"confirm", "unconfirm", "remove"})

    @property
    def _further(self) -> dict[str, str]:
        key = f"{_LIMIT}{self.fields.get('column')}.{self.fields.get('bound')}"
        return {key: self.fields["value"]} if self.fields.get("value") else {}

    def applied(self, stored: ProductLimits | None, holding: ProductLimits) -> ProductLimits | None:
        changes, current = self.changes, as_fields(stored, self.units)
        if "remove" in self.fields:
            changes = dict.fromkeys(current, "")
        self._refuse_overwriting(changes, current)
        if "remove" in self.fields:
            return None
        start = holding if stored or not changes.get("designation") else ProductLimits.checked()
        named = {name: changes.get(name, getattr(start, name)) or None for name in _NAMING}
        values, elsewhere = dict(start.values), set(start.elsewhere)
        for name, text in changes.items():
            key = name.partition(".")[2]
            if name.startswith(_ELSEWHERE):
                elsewhere = elsewhere | {key} if text else elsewhere - {key}
            elif name.startswith(_LIMIT) and text:
                values[key] = typed_value(self.units, key.rpartition(".")[0], text)
            elif name.startswith(_LIMIT):
                values.pop(key, None)
        limits = ProductLimits.checked(values=values, elsewhere=sorted(elsewhere), **named)
        # A confirmation is of the figure that was on the page, which another designation replaces.
        if (limits.designated, limits.standard) != (start.designated, start.standard):
            return limits
        confirmed = {*start.confirmed, self.fields.get("confirm", "")} - {self.fields.get("unconfirm"), ""}
        return limits.model_copy(update={"confirmed": sorted(confirmed)})

    def _refuse_overwriting(self, changes: Mapping[str, str], current: Mapping[str, str]) -> None:
        if self.shown is None:
            return
        relied_on = dict.fromkeys(_NAMING, "") if "confirm" in self.fields else {}
        for name, text in (relied_on | dict(changes)).items():
            now = current.get(name, "")
            if now != self.shown.get(name, "") and (now != text or name not in changes):
                column = name.partition(".")[2].rpartition(".")[0]
                what = f"limit on {property_name(column, self.units.kind)}" if column else name
                raise InputError(
                    f"the {what} of {product_name(self.product)} is already {now or 'cleared'}, so nothing "
                    "was saved; reload the page, and change it on the product's card"
                )
