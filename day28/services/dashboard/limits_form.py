"""Reads the limits page. Only what a person changed is saved, so two editors lose nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import Field, Json, model_validator

from day28.domain.errors import InputError
from day28.domain.standards.entered import ProductLimits
from day28.domain.standards.limits import product_name
from day28.domain.standards.requirement import property_name
from day28.operations.data.typed import typed_value
from day28.operations.sites.limits import Change
from day28.presentation.limit_cards import ELSEWHERE, LIMIT, NAMING, as_fields
from day28.presentation.units import ShownUnits
from day28.services.dashboard.forms import PageForm


class CardForm(PageForm):
    """`shown` has the fields as the page had them. `column`, `bound` and `value` are a further limit."""

    product: str = ""
    shown: Json[dict[str, str]] | None = None
    designation: str = ""
    standard: str = ""
    limit: dict[str, str] = Field(default_factory=dict)
    elsewhere: dict[str, str] = Field(default_factory=dict)
    column: str = ""
    bound: str = ""
    value: str = ""
    confirm: str = ""
    unconfirm: str = ""
    remove: bool = False

    @property
    def changes(self) -> dict[str, str]:
        """An unticked box is not sent at all, so a field that is missing was cleared."""
        sent = {name: text for name in NAMING if (text := getattr(self, name))}
        sent |= {LIMIT + key: text for key, text in self.limit.items()}
        sent |= {ELSEWHERE + key: text for key, text in self.elsewhere.items()}
        if (shown := self.shown) is not None:
            now = dict.fromkeys(shown, "") | sent
            sent = {name: text for name, text in now.items() if text != shown.get(name, "")}
        return sent | ({f"{LIMIT}{self.column}.{self.bound}": self.value} if self.value else {})

    @property
    def is_touched(self) -> bool:
        return bool(self.changes or self.confirm or self.unconfirm or self.remove)


class LimitsForm(CardForm):
    """The page is one form. A card's fields start with its number; those of a `new` product have none."""

    new: bool = False
    cards: list[CardForm] = Field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def _by_card(cls, sent: dict[str, Any]) -> dict[str, Any]:
        cards: dict[str, dict[str, Any]] = {}
        own = {}
        for name, value in sent.items():
            number, _, field = name.partition(".")
            if number.isdigit():
                cards.setdefault(number, {})[field] = value
            else:
                own[name] = value
        return own | {"cards": list(cards.values())}

    def changes_by_product(self, units: ShownUnits) -> list[tuple[str, Change]]:
        added = self.model_copy(update={"shown": self.shown or {}}) if self.new else self
        if self.new and not added.changes:
            raise InputError("standards.nothing_to_judge_by")
        if added.changes and self.shown is not None and not self.product:
            raise InputError("standards.product_without_name")
        return [(card.product, _CardChange(card, units)) for card in (*self.cards, added) if card.is_touched]


@dataclass(frozen=True)
class _CardChange:
    card: CardForm
    units: ShownUnits

    def __call__(self, stored: ProductLimits | None, holding: ProductLimits) -> ProductLimits | None:
        card, current = self.card, as_fields(stored, self.units)
        changes = dict.fromkeys(current, "") if card.remove else card.changes
        self._refuse_overwriting(changes, current)
        if card.remove:
            return None
        start = holding if stored or not changes.get("designation") else ProductLimits.checked()
        named = {name: changes.get(name, getattr(start, name)) or None for name in NAMING}
        values, elsewhere = dict(start.values), set(start.elsewhere)
        for name, text in changes.items():
            key = name.partition(".")[2]
            if name.startswith(ELSEWHERE):
                elsewhere = elsewhere | {key} if text else elsewhere - {key}
            elif name.startswith(LIMIT) and text:
                values[key] = typed_value(self.units, key.rpartition(".")[0], text)
            elif name.startswith(LIMIT):
                values.pop(key, None)
        limits = ProductLimits.checked(values=values, elsewhere=sorted(elsewhere), **named)
        # A confirmation is of the figure that was on the page, which another designation replaces.
        if (limits.designated, limits.standard) != (start.designated, start.standard):
            return limits
        confirmed = {*start.confirmed, card.confirm} - {card.unconfirm, ""}
        return limits.model_copy(update={"confirmed": sorted(confirmed)})

    def _refuse_overwriting(self, changes: Mapping[str, str], current: Mapping[str, str]) -> None:
        if (shown := self.card.shown) is None:
            return
        product, relied_on = (
            product_name(self.card.product),
            dict.fromkeys(NAMING, "") if self.card.confirm else {},
        )
        for name, text in (relied_on | dict(changes)).items():
            now = current.get(name, "")
            if now == shown.get(name, "") or (now == text and name in changes):
                continue
            if name in NAMING:
                raise InputError("standards.naming_changed_meanwhile", field=name, product=product, now=now)
            limited = property_name(name.partition(".")[2].rpartition(".")[0], self.units.kind)
            raise InputError("standards.limit_changed_meanwhile", property=limited, product=product, now=now)
