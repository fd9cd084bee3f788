"""Forecasts and explanations for stored samples, whose inputs come from Feast's online store."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, Field

from day28.domain.columns import SAMPLE_ID, SAMPLE_KIND
from day28.domain.errors import InputError
from day28.domain.products import products
from day28.domain.sample_kinds import CLINKER
from day28.domain.targets import Target
from day28.domain.unfamiliar import unfamiliar
from day28.operations.forecasting.explain import find_sample
from day28.operations.forecasting.forecast import open_forecasts, stored_inputs
from day28.operations.forecasting.knowledge import seen_by
from day28.operations.forecasting.table import CONFIDENCE
from day28.operations.forecasting.today import early_standing
from day28.operations.records import as_records
from day28.services.api.forecasts import Confidence, Explanations, Forecast, Forecasts, Limit, as_json
from day28.services.champions import Champions
from day28.services.dependencies import ChampionCache, CurrentSite, CurrentWorkspace
from day28.services.errors import API_VOICE
from day28.services.forecaster import Forecaster
from day28.services.rows import Columns, with_zone
from day28.storage import loads, results
from day28.storage.results import KEY
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

router = APIRouter(prefix="/v1/sites/{site}", tags=["Stored samples"])

_KEY_DIGITS = 9

Sample = Annotated[str, Path(max_length=1000, description="Its id, or # and its key.")]
TargetKey = Annotated[
    str | None,
    Query(
        max_length=100, description="An early strength that the site forecasts, such as compressive_2d_mpa."
    ),
]


class EarlyForecast(Forecast):
    target: str = Field(description="The column that is forecast.")
    age_days: int
    stage_days: float
    model: str
    issued_at: datetime
    confidence: float
    late: bool = Field(description="Issued after the day of that test.")


class IssuedForecast(Forecast):
    sample: str = Field(description="What people call it.")
    key: int = Field(description="As #KEY, it names a sample that has no id.")
    date: datetime | None = Field(description="When it was sampled or cast.")
    product: str
    stage_days: float
    model: str
    issued_at: datetime
    confidence: float
    late: bool = Field(description="Issued after the sample's day 28, and never scored.")
    early: list[EarlyForecast] = Field(
        description="Of the early strengths that have a limit and are to come."
    )
    early_not_judged: list[str] = Field(
        description="Those of them that have no forecast, or an outdated one."
    )


class IssuedForecasts(BaseModel):
    site: str
    simulated: bool
    forecasts: list[IssuedForecast]


@router.get("/forecasts")
def issued_forecasts(workspace: CurrentWorkspace, site: CurrentSite) -> IssuedForecasts:
    """The latest issued forecast of each sample that waits for its 28-day result, newest first."""
    with workspace.read() as connection:
        samples = results.samples(connection, site)
        table = open_forecasts(connection, site, samples).join(samples.reindex(columns=[SAMPLE_ID]))
    rows = {row[KEY]: _worded(site, row) for row in as_records(table.reset_index())}
    for key, row in rows.items():
        row |= {"key": key, "date": with_zone(site, row["date"]), "early": [], "early_not_judged": []}
    for early in as_records(early_standing(workspace, site).reset_index()):
        if not (row := rows.get(early[KEY], {})):
            continue
        if early["model"]:
            row["early"].append(_worded(site, early) | {SAMPLE_ID: row[SAMPLE_ID]})
        if not early["current"]:
            row["early_not_judged"].append(early["target"])
    issued = [IssuedForecast.model_validate(row) for row in rows.values()]
    return IssuedForecasts(site=site.name, simulated=site.settings.simulated, forecasts=issued)


@router.get("/samples/{sample:path}/forecast", response_model=Forecasts)
def sample_forecast(
    workspace: CurrentWorkspace,
    site: CurrentSite,
    champions: ChampionCache,
    sample: Sample,
    confidence: Confidence = CONFIDENCE,
    limit_mpa: Limit | None = None,
    target: TargetKey = None,
) -> Response:
    """The 28-day forecast, or the `target`'s, from all that is known of a sample now. It is not issued."""
    forecaster, inputs = _asked(workspace, site, champions, sample, target)
    return as_json(forecaster.forecast(inputs, confidence, limit_mpa))


@router.get("/samples/{sample:path}/explanation", response_model=Explanations)
def sample_explanation(
    workspace: CurrentWorkspace,
    site: CurrentSite,
    champions: ChampionCache,
    sample: Sample,
    target: TargetKey = None,
) -> Response:
    """What each of a sample's inputs adds to its forecast."""
    forecaster, inputs = _asked(workspace, site, champions, sample, target)
    return as_json(forecaster.explain(inputs))


def _worded(site: Site, entry: dict[str, Any]) -> dict[str, Any]:
    return entry | {"warning": API_VOICE.worded(unfamiliar(entry["outside_range"], site.kind))}


def _asked(
    workspace: Workspace, site: Site, champions: Champions, sample: str, target_key: str | None
) -> tuple[Forecaster, Columns]:
    target = site.target_of(target_key or site.target.key)
    champion = champions.of(site, target)
    return Forecaster(site, champion.version.version, champion.model, target), _stored(
        workspace, site, target, sample
    )


def _stored(workspace: Workspace, site: Site, target: Target, name: str) -> Columns:
    """The inputs of the newest sample with this id, with its id and its product."""
    with workspace.read() as connection:
        keys = loads.keys_with(connection, site, SAMPLE_ID, [name]) if name.isprintable() else []
        if name.startswith("#") and name[1:].isdecimal() and len(name[1:]) <= _KEY_DIGITS:
            keys.append(int(name[1:]))
        candidates = results.latest(results.history(connection, site, keys), site)
    key = find_sample(site, candidates, name)
    if SAMPLE_KIND in candidates and candidates.at[key, SAMPLE_KIND] == CLINKER:
        raise InputError("mill_samples.clinker_not_forecast", sample=name)
    named = candidates.reindex(columns=[SAMPLE_ID]).assign(product=products(candidates))
    (row,) = as_records(seen_by(target, stored_inputs(workspace, site, [key])).assign(**named))
    return {column: [value] for column, value in row.items() if value is not None or column == SAMPLE_ID}
