"""Finding a sample, its own page, and entering results."""

from datetime import timedelta
from typing import Annotated, Any, Literal

import pandas as pd
from fastapi import Form, Query, Response

from day28.domain.columns import TARGET_AGE_DAYS
from day28.domain.errors import Day28Error, InputError
from day28.operations.data import entries
from day28.operations.data.ingest import IngestReport
from day28.operations.forecasting import sample_story
from day28.operations.forecasting.champion import Champion
from day28.operations.forecasting.explain import explain, inputs_for_28_days
from day28.operations.forecasting.forecast import what_if
from day28.operations.forecasting.today import site_today
from day28.operations.pages.forecast_figures import narrowing
from day28.operations.pages.shap_figures import waterfall
from day28.operations.pages.strength_figures import strength_curve
from day28.services.dashboard.page import Fields, OnSite, SitePage, page_router, prefixed

router = page_router()

_ROWS_A_PAGE = 50


@router.get("/samples")
def samples(
    page: OnSite, q: str = "", open: bool = False, start: Annotated[int, Query(ge=0)] = 0
) -> Response:
    found = sample_story.find_samples(page.workspace, page.site, q, open)
    return page.show(
        "samples.html",
        rows=sample_story.listed_samples(page.workspace, page.site, found.iloc[start : start + _ROWS_A_PAGE]),
        columns=sample_story.strength_columns(page.site, found),
        words=q,
        only_open=open,
        paging=(start, _ROWS_A_PAGE, len(found)),
    )


@router.get("/samples/{key}")
def sample(page: OnSite, key: int) -> Response:
    story = sample_story.sample_story(page.workspace, page.site, key)
    model, problem, recomputed = None, None, story.issued[:0]
    try:
        if story.can_be_forecast and (champion := page.champion):
            recomputed = sample_story.stages_not_issued(page.site, champion, story)
            model = _by_the_model(page, champion, story)
    except Day28Error as error:
        # A sample that the model refuses is just the one that somebody needs to correct.
        problem = error
    return page.show(
        "sample.html",
        story=story,
        day_28=timedelta(days=TARGET_AGE_DAYS),
        narrowing=len(story.issued) and narrowing(story, recomputed, page.units),
        recomputed=len(recomputed),
        columns=entries.entry_columns(page.workspace, page.site),
        model=model,
        problem=problem,
    )


def _by_the_model(page: SitePage, champion: Champion, story: sample_story.Story) -> dict[str, Any]:
    site, row = page.site, inputs_for_28_days(page.site, story.own)
    typed, problem, changed = prefixed(page.query, "value"), None, None
    if typed:
        try:
            both = pd.concat(
                [story.own, sample_story.with_typed(site, page.units, champion, story.own, typed)]
            )
            made = what_if(site, champion, inputs_for_28_days(site, both))
            changed = made.to_dict("records")
        except InputError as error:
            problem = str(error)
    names = sample_story.changeable_inputs(site, champion)
    return {
        "version": champion.version.version,
        "waterfall": waterfall(explain(champion.model, row), site.kind, units=page.units),
        "curve": site.kind == "concrete"
        and strength_curve(site, champion.model, story.tests, page.units, False),
        "fields": sample_story.as_typed(page.units, story.own, names) | typed,
        "names": names,
        "choices": champion.model.ranges_.texts,
        "what_if": changed,
        "problem": problem,
    }


@router.get("/enter")
def entry_forms(page: OnSite) -> Response:
    waiting = site_today(page.workspace, page.site, page.today).waiting
    return page.show(
        "enter.html",
        waiting=waiting.sort_values("date", kind="stable"),
        columns=entries.entry_columns(page.workspace, page.site),
    )


@router.post("/results")
def enter_result(
    page: OnSite,
    key: Annotated[int, Form()],
    value: Annotated[str, Form()],
    column: Annotated[str, Form()] = "",
    age: Annotated[str, Form()] = "",
    then: Annotated[Literal["sample", "enter"], Form()] = "sample",
) -> Response:
    """A cell by its column, or a concrete's strength by its age."""
    enter, which = (entries.enter_value, column) if column else (entries.enter_test, age)
    report = enter(page.workspace, page.site, page.units, key, which, value, page.now, page.user.name)
    if then == "enter":
        return after_entry(page, report, "/enter", column=column or None, age=age or None)
    return after_entry(page, report, f"/samples/{key}")


@router.post("/samples")
def enter_sample(page: OnSite, fields: Fields) -> Response:
    values = prefixed(fields, "value")
    report = entries.enter_sample(page.workspace, page.site, page.units, values, page.now, page.user.name)
    return after_entry(page, report, "/enter")


def after_entry(page: SitePage, report: IngestReport, path: str, **query: Any) -> Response:
    if not report.changed:
        return page.go(page.url(path, done="unchanged", **query))
    page.start("update", pause=path == "/enter")
    if report.quarantined:
        return page.go(page.url("/quarantine", done="quarantined"))
    done = "flagged" if report.flagged else "corrected" if report.corrections else "saved"
    return page.go(page.url(path, done=done, **query))
