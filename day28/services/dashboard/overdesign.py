"""The page of each mix's overdesign, and its worth."""

from typing import Annotated

from fastapi import Form, Response
from pydantic import Field

from day28.domain.messages import Message
from day28.operations.data.typed import typed_number
from day28.operations.decisions.mixes import MixFigures, change_mix_figures, site_mixes
from day28.presentation.figures.overdesign import overdesign_figure
from day28.presentation.units import ShownUnits
from day28.services.dashboard.forms import PageForm
from day28.services.dashboard.page import OnSite, page_router

router = page_router()


def _rate_scale(units: ShownUnits) -> float:
    """From kg/m³ a MPa to the site's mass for each step of strength."""
    return float(units.value("cement_kg_m3", 1.0) * _step(units) / units.strength(1.0))


def _step(units: ShownUnits) -> int:
    return 100 if units.strength_unit == "psi" else 1


def _shown_rate(units: ShownUnits, kg_per_mpa: float | None) -> str:
    return "" if kg_per_mpa is None else f"{kg_per_mpa * _rate_scale(units):.4g}"


class FiguresForm(PageForm):
    mix: dict[str, str] = Field(default_factory=dict)
    volume: dict[str, str] = Field(default_factory=dict)
    price: str = ""
    rate: str = ""

    def figures(self, units: ShownUnits, stored_rate: float | None) -> MixFigures:
        def number(field: str, text: str, mix: str = "") -> float | None:
            return typed_number(Message("mixes.field", field=field, mix=mix), text)

        rate = number("rate", self.rate)
        unchanged = self.rate == _shown_rate(units, stored_rate)
        return MixFigures.checked(
            volumes_m3={
                mix: number("volume", self.volume.get(row, ""), mix) for row, mix in self.mix.items()
            },
            cement_price_per_t=number("price", self.price),
            cement_kg_per_mpa=stored_rate if unchanged else rate and rate / _rate_scale(units),
        )


@router.get("/mixes")
def mixes(page: OnSite) -> Response:
    found = site_mixes(page.workspace, page.site, page.today)
    return page.show(
        "overdesign.html",
        found=found,
        figure=overdesign_figure(found.mixes, page.units),
        rate=_shown_rate(page.units, page.site.settings.cement_kg_per_mpa),
        step=_step(page.units),
    )


@router.post("/mixes")
def save_figures(page: OnSite, form: Annotated[FiguresForm, Form()]) -> Response:
    figures = form.figures(page.units, page.site.settings.cement_kg_per_mpa)
    change_mix_figures(page.workspace, page.site.name, figures, page.now, page.user.name)
    return page.go(page.url("/mixes", done="saved"))
