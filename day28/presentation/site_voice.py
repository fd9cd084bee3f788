"""A site's own units, for its reports and for what commands print of it."""

from day28.domain.columns import Kind
from day28.operations.data.site_units import site_units
from day28.presentation.units import ShownUnits
from day28.presentation.voice import Voice
from day28.storage.sites import Site
from day28.storage.workspace import Workspace


def site_voice(workspace: Workspace, site: Site) -> Voice:
    units = site_units(workspace, site)
    return Voice("cli", units.instead, units.labels)


def units_of_voice(voice: Voice, kind: Kind) -> ShownUnits:
    return ShownUnits(kind, voice.instead, voice.labels)
