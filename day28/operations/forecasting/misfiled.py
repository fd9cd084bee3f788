"""Pours that may be filed under the wrong mix. They count as they are filed until a person corrects them."""

import pandas as pd

from day28.domain.columns import SAMPLE_ID
from day28.domain.errors import Day28Error
from day28.domain.messages import Message
from day28.domain.pours import set_ids
from day28.operations.sites.naming import sample_names
from day28.operations.sites.pour_inputs import pour_inputs
from day28.operations.sites.recall import current_samples, remembered
from day28.storage import registry
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

_COLUMNS = ["sample", "date", "mix_name", "likely_mix", "probability", "stronger"]
_RECENT, _NAMED = pd.Timedelta(days=90), 3


@remembered(64)
def suspected_misfilings(workspace: Workspace, site: Site) -> pd.DataFrame:
    """By pour key, the newest first. `stronger` says whether it is too strong for its mix, or too weak."""
    none = pd.DataFrame(columns=_COLUMNS)
    with workspace.read() as connection:
        version = registry.champion(connection, site, target=site.target)
    if not (version and version.evidence.basis.pours):
        return none
    from day28.models.pours import PourRegressor
    from day28.operations.forecasting.champion import load_champion

    try:
        model = load_champion(workspace, site).model
    except Day28Error:  # Whoever asks for a forecast is told.
        return none
    samples = current_samples(workspace, site)
    if not isinstance(model, PourRegressor) or (pours := pour_inputs(site, samples)).empty:
        return none
    found = model.suspected_misfilings(pours, pours[site.target.column])
    own = pours.loc[found.index].reindex(columns=[site.date_column, "mix_name", "product"])
    found = found.assign(
        sample=sample_names(site, samples.assign(**{SAMPLE_ID: set_ids(samples)}).loc[found.index]),
        date=own[site.date_column],
        mix_name=own["mix_name"].astype(object).where(own["mix_name"].notna(), own["product"]),
    )
    return found[_COLUMNS].sort_values("date", ascending=False, kind="stable")


def too_strong_pours(workspace: Workspace, site: Site) -> pd.Index:
    """The keys of those that flatter the mix that they are filed under."""
    found = suspected_misfilings(workspace, site)
    return found.index[found["stronger"].to_numpy(bool)]


def misfiling_lines(
    workspace: Workspace, site: Site, newest: pd.Timestamp | None
) -> list[tuple[int, Message]]:
    """The latest few among the recent pours, each with its key."""
    found = suspected_misfilings(workspace, site)
    if found.empty or newest is None:
        return []
    recent = found[found["date"] >= newest - _RECENT]
    return [(row.Index, misfiling_line(row)) for row in recent.head(_NAMED).itertuples()]


def misfiling_line(row: pd.Series) -> Message:
    return Message(
        "pour_models.misfiled",
        pour=row.sample,
        day=row.date.date(),
        mix=row.mix_name,
        likely=row.likely_mix,
        stronger=bool(row.stronger),
    )
