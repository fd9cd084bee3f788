"""The command that shows each mix's overdesign."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from day28.cli.options import (
    JsonOption,
    SiteOption,
    WorkspaceOption,
    assignments,
    author,
    now,
    open_workspace,
)
from day28.cli.terminal import say, say_json, say_table
from day28.domain.messages import Message
from day28.presentation.formats import number, signed

if TYPE_CHECKING:
    from day28.decisions.overdesign import Overdesign

app = typer.Typer()

_STRENGTHS = ["Mix", "Tests", "Specified", "Mean", "SD", "Required", "Overdesign", "Usable, MPa", "Status"]
_WORTH = {
    "cement_kg_m3": ("Cement, kg/m³", 0),
    "co2_kg_m3": ("CO2, kg/m³", 0),
    "money_per_m3": ("Money a m³", 2),
    "money_a_year": ("a year", 0),
}


@app.command()
def mixes(
    site: SiteOption,
    volume: Annotated[
        list[str] | None, typer.Option(metavar="MIX=M3", help="A mix's m³ in a year. May be repeated.")
    ] = None,
    cement_price: Annotated[str | None, typer.Option(metavar="PER_TONNE", help="Cement's price.")] = None,
    cement_per_mpa: Annotated[
        str | None, typer.Option(metavar="KG_PER_M3", help="The cement that a MPa takes, from your trials.")
    ] = None,
    folder: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show each mix's overdesign, and its worth in cement, CO2 and money.

    The figures that you give are kept. The value none takes one out.
    """
    from day28.cli.changing import catch_up
    from day28.domain.standards.limits import product_name
    from day28.operations.decisions.mixes import MixFigures, change_mix_figures, site_mixes
    from day28.storage.sites import get_site, site_time

    workspace = open_workspace(folder)
    typed = {"cement_price_per_t": cement_price, "cement_kg_per_mpa": cement_per_mpa}
    given: dict[str, Any] = {name: _or_none(text) for name, text in typed.items() if text is not None}
    if volume:
        given["volumes_m3"] = {mix: _or_none(text) for mix, text in assignments(volume, "--volume").items()}
    if given:
        change_mix_figures(workspace, site, MixFigures.checked(**given), now(), author())
    catch_up(workspace, site)
    current = get_site(workspace, site)
    found = site_mixes(workspace, current, site_time(current, now()).date())
    if as_json:
        return say_json(found)
    if not found.mixes:
        return say(Message("mixes.none"))
    if found.simulated:
        say(Message("mixes.simulated"))
    header = [*_STRENGTHS, *(title for title, _ in _WORTH.values())]
    say_table(header, ([str(product_name(each.mix)), *_cells(each)] for each in found.mixes))
    say()
    for each in found.mixes:
        if each.doubts:
            say(Message("mixes.of_mix", mix=product_name(each.mix), doubts=each.doubts))
    if (spare := found.spare).mixes_with_volume:
        cement, co2, money = spare.cement_t_a_year, spare.co2_t_a_year, spare.money_a_year
        say(Message("mixes.spare", mixes=spare.mixes_with_volume, cement=cement, co2=co2, money=money))
    for line in (*found.needed, *found.assumptions):
        say(line)
    return None


def _or_none(text: str) -> str | None:
    return None if text == "none" else text


def _cells(mix: "Overdesign") -> list[str]:
    return [
        str(mix.tests),
        *map(number, (mix.specified_mpa, mix.mean_mpa, mix.sd_mpa, mix.required_mean_mpa)),
        signed(mix.overdesign_mpa),
        number(mix.margin_mpa),
        mix.status,
        *(number(getattr(mix.worth, name, None), decimals) for name, (_, decimals) in _WORTH.items()),
    ]
