"""A site's models as the dashboard lists them, and the reasons of the one in use."""

from dataclasses import dataclass

from day28.domain.targets import Target
from day28.operations.forecasting.champion import Champion
from day28.operations.forecasting.explain import Explained, explain_site
from day28.operations.sites.recall import current_samples, remembered
from day28.storage import registry
from day28.storage.model_files import served_before
from day28.storage.registry import Decision, ModelVersion
from day28.storage.sites import Site
from day28.storage.workspace import Workspace


@dataclass(frozen=True)
class ModelOverview:
    """Newest first. `decisions` are by version."""

    target: Target
    champion: ModelVersion | None
    pinned: bool
    versions: list[ModelVersion]
    decisions: dict[str, list[Decision]]
    roll_back_to: ModelVersion | None


def model_overview(workspace: Workspace, site: Site, target: Target) -> ModelOverview:
    decisions: dict[str, list[Decision]] = {}
    with workspace.read() as connection:
        for decision in registry.decision_log(connection, site, target=target):
            decisions.setdefault(decision.version, []).append(decision)
        return ModelOverview(
            target,
            registry.champion(connection, site, target=target),
            target.key in site.pins,
            registry.versions(connection, site, target=target),
            decisions,
            served_before(connection, site, target=target),
        )


def early_overviews(workspace: Workspace, site: Site) -> list[ModelOverview]:
    """One for each early strength that ever had a model."""
    with workspace.read() as connection:
        targets = map(site.target_of, registry.targets(connection, site))
    return [model_overview(workspace, site, target) for target in targets if target != site.target]


@remembered(8)
def site_reasons(workspace: Workspace, site: Site, champion: Champion) -> Explained | None:
    return explain_site(site, champion.model, current_samples(workspace, site))
