"""A site's columns and values, as the parameters of a message."""

from day28.domain.columns import describe, label
from day28.domain.messages import ColumnName, Quantity
from day28.storage.sites import Site


def column_name(site: Site, name: str) -> ColumnName | str:
    """One of the site's own goes by its header in the lab's file, whoever reads of it."""
    header = site.label(name)
    return ColumnName(name, site.kind) if header == label(name, site.kind) else header


def unit_of(site: Site, name: str) -> str:
    column = describe(name, site.kind)
    return column.unit if column else ""


def quantity(site: Site, name: str, value: float) -> Quantity:
    return Quantity(value, unit_of(site, name))
