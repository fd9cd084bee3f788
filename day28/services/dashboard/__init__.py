"""The dashboard: server-rendered pages for QA staff. `router` owns `/`, the pages and `/static`."""

from fastapi import APIRouter

from day28.services.dashboard import (
    assets,
    checks,
    conformity,
    data,
    home,
    mixes,
    models,
    progress,
    samples,
    settings,
    trends,
    uploads,
)

router = APIRouter(include_in_schema=False)
for part in (
    assets,
    checks,
    home,
    progress,
    samples,
    trends,
    conformity,
    mixes,
    models,
    uploads,
    data,
    settings,
):
    router.include_router(part.router)
