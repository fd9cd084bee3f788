"""Forecasts and explanations for stored samples, whose inputs come from Feast's online store."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Path, Response
from pydantic import BaseModel, Field

from day28.domain.columns import SAMPLE_ID
from day28.domain.unfamiliar import unfamiliar_warning
from day28.operations.forecasting.champion import CONFIDENCE
from day28.operations.forecasting.explain import find_sample
from day28.operations.forecasting.forecast import open_forecasts, stored_inputs
from day28.operations.records import as_records
from day28.operations.sites.naming import products
from day28.services.api.forecaster import Forecaster
from day28.services.api.forecasts import Confidence, Explanations, Forecast, Forecasts, Limit, as_json
from day28.services.api.rows import Columns, with_zone
from day28.services.dependencies import CurrentChampion, CurrentSite, CurrentWorkspace
from day28.storage import loads, results
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

router = APIRouter(prefix="/v1/sites/{site}", tags=["Stored samples"])

_KEY_DIGITS = 9

Sample = Annotated[str, Path(max_length=1000, description="Its id, or # and its key.")]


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
    rows = as_records(table.rename_axis("key").reset_index())
    for row in rows:
        row["date"] = with_zone(site, row["date"])
        row["warning"] = unfamiliar_warning(row["outside_range"], site.kind) or None
    issued = [IssuedForecast.model_validate(row) for row in rows]
    return IssuedForecasts(site=site.name, simulated=site.settings.simulated, forecasts=issued)


@router.get("/samples/{sample:path}/forecast", response_model=Forecasts)
def sample_forecast(
    workspace: CurrentWorkspace,
    site: CurrentSite,
    champion: CurrentChampion,
    sample: Sample,
    confidence: Confidence = CONFIDENCE,
    limit_mpa: Limit | None = None,
) -> Response:
    """The champion's 28-day forecast from all that is known of a sample now. It is not issued."""
    forecaster = Forecaster(site, champion.version.version, champion.model)
    return as_json(forecaster.forecast(_stored(workspace, site, sample), confidence, limit_mpa))


@router.get("/samples/{sample:path}/explanation", response_model=Explanations)
def sample_explanation(
    workspace: CurrentWorkspace, site: CurrentSite, champion: CurrentChampion, sample: Sample
) -> Response:
    """What each of a sample's inputs adds to its forecast."""
    forecaster = Forecaster(site, champion.version.version, champion.model)
    return as_json(forecaster.explain(_stored(workspace, site, sample)))


def _stored(workspace: Workspace, site: Site, name: str) -> Columns:
    """The inputs of the newest sample with this id, with its id and its product."""
    with workspace.read() as connection:
        keys = loads.keys_with(connection, site, SAMPLE_ID, [name]) if name.isprintable() else []
        if name.startswith("#") and name[1:].isdecimal() and len(name[1:]) <= _KEY_DIGITS:
            keys.append(int(name[1:]))
        candidates = results.latest(results.history(connection, site, keys), site)
    key = find_sample(site, candidates, name)
    named = candidates.reindex(columns=[SAMPLE_ID]).assign(product=products(candidates))
    (row,) = as_records(stored_inputs(workspace, site, [key]).join(named))
    return {column: [value] for column, value in row.items() if value is not None or column == SAMPLE_ID}
