"""Commands for a model's life: train it, list its versions, test it and explain it."""

from typing import TYPE_CHECKING, Annotated

import typer

from day28.cli.options import (
    JsonOption,
    SetOption,
    SiteOption,
    WorkspaceOption,
    assignments,
    author,
    now,
    open_workspace,
    turn_at,
)
from day28.cli.scores import say_scores
from day28.cli.terminal import progress, say, say_json, say_table
from day28.domain.columns import label
from day28.domain.messages import Message, mpa
from day28.domain.unfamiliar import unfamiliar
from day28.presentation.formats import number, shown, signed

if TYPE_CHECKING:
    from day28.operations.training.overview import ModelOverview
    from day28.storage.registry import Decision, ModelVersion

app = typer.Typer()


@app.command()
def train(
    site: SiteOption,
    changes: SetOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train now, whether or not a model is due, and forecast the open samples with the champion."""
    from day28.operations.forecasting.forecast import issue_forecasts
    from day28.operations.sites.settings import change_settings
    from day28.operations.training.train import train as train_site
    from day28.services.alarms import sound_alarms

    opened = open_workspace(workspace)
    change_settings(opened, site, assignments(changes, "--set"), now(), author())
    progress(Message("training.started"))
    with turn_at(opened, site) as started_at:
        training = train_site(opened, site, started_at, author(), progress)
        issue_forecasts(opened, site, now())
    sound_alarms(opened, site, now(), progress)
    if as_json:
        return say_json(training)
    say_scores(training.versions[0].evidence.overall)
    if finding := training.versions[0].evidence.transfer:
        say(finding)
    for decision in (*training.decisions, *training.early):
        say(Message("training.decided", version=decision.version, decision=_worded(decision)))
    return say(Message("training.champion", version=training.champion))


@app.command()
def models(site: SiteOption, workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """List a site's model versions with their evidence, and why each was promoted or refused."""
    from day28.operations.training.overview import early_overviews, model_overview
    from day28.presentation.voice import PLAIN
    from day28.storage.sites import get_site

    opened = open_workspace(workspace)
    found = get_site(opened, site)
    main, early = model_overview(opened, found, found.target), early_overviews(opened, found)
    if as_json:
        return say_json(_listing(main) | {"early": {each.target.key: _listing(each) for each in early}})
    if not main.versions:
        return say(PLAIN.sentence(Message("registry.no_model", site=found.name)).removesuffix("."))
    rows = [
        [
            version.version,
            "champion" if version == overview.champion else "withdrawn" if version.withdrawn else "",
            f"{version.trained_at.astimezone(found.zone):%Y-%m-%d %H:%M}",
            str(version.trained_on),
            number(version.rmse_mpa, 2),
            str(_last_word(overview, version)),
        ]
        for overview in (main, *early)
        for version in overview.versions
    ]
    return say_table(["Version", "", "Trained", "Results", "Error, MPa", "Decision"], rows)


def _listing(overview: "ModelOverview") -> dict[str, object]:
    champion = overview.champion and overview.champion.version
    return {
        "champion": champion,
        "pinned": overview.pinned,
        "models": overview.versions,
        "decisions": overview.log,
    }


def _last_word(overview: "ModelOverview", version: "ModelVersion") -> Message:
    if version.withdrawn:
        return Message("training.decision", action="withdrawn", reason=version.withdrawn)
    return _worded(overview.decisions[version.version][0])


def _worded(decision: "Decision") -> Message:
    return Message("training.decision", action=decision.action.replace(" ", "_"), reason=decision.reason)


@app.command()
def backtest(
    site: SiteOption,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A method to test; may be repeated. By default auto."),
    ] = None,
    refit_days: Annotated[int, typer.Option(min=1, help="Days between refits, for cement and pours.")] = 28,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Test over the site's whole history, beside the simple rivals, by stage, type and month."""
    from day28.operations.sites.pour_inputs import site_practice
    from day28.operations.training.backtest import backtest_site
    from day28.presentation.reports.backtest import score_tables, write_backtest_report
    from day28.storage.sites import get_site

    opened = open_workspace(workspace)
    found, methods = get_site(opened, site), method or ["auto"]
    outcomes = backtest_site(opened, found, methods, refit_days, progress)
    report = write_backtest_report(opened, found, outcomes, methods[0], refit_days)
    tables = {
        name: table.round(4).to_dict("records")
        for name, table in score_tables(site_practice(opened, found), outcomes).items()
    }
    if as_json:
        return say_json({**tables, "report": report})
    say_scores(tables["overall"])
    say()
    say_scores(tables.get("stage") or tables["age"], by="day")
    say()
    return say(Message("training.backtest_report", report=report))


@app.command()
def explain(
    site: SiteOption,
    sample: Annotated[str | None, typer.Argument(help="A sample's id, or its #number in the report.")] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what moves the forecasts: one sample's waterfall, and the site's beeswarm and dependence plots."""
    from day28.presentation.reports.explain import write_explanation
    from day28.storage.sites import get_site

    opened = open_workspace(workspace)
    found = get_site(opened, site)
    done = write_explanation(opened, found, sample)
    warning = unfamiliar(done.outside_range, found.kind)
    result: dict[str, object] = {"model": done.model, "report": done.report}
    if done.site:
        result["mean_effects_mpa"] = done.site.effects[done.site.ranking].abs().mean().to_dict()
    if done.sample:
        effects, base = done.sample.effects.iloc[0], done.sample.base[0]
        result |= {"forecast_mpa": base + effects.sum(), "base_mpa": base, "effects_mpa": effects.to_dict()}
        result |= {"outside_range": done.outside_range, "warning": warning}
    if as_json:
        return say_json(result)
    if done.sample:
        inputs = done.sample.inputs.iloc[0]
        say(Message("forecasts.explained", sample=sample, forecast=mpa(base + effects.sum()), base=mpa(base)))
        if warning:
            say(Message("forecasts.be_wary", warning=warning))
        rows = [
            [label(name, found.kind), shown(inputs[name]), signed(effects[name], 2)]
            for name in done.sample.ranking
        ]
        say_table(["Input", "Value", "Effect, MPa"], rows)
    elif done.site:
        size = done.site.effects.abs().mean()
        rows = [[label(name, found.kind), number(size[name], 2)] for name in done.site.ranking]
        say_table(["Input", "Mean effect, MPa"], rows)
    return say(Message("forecasts.report", report=done.report))
