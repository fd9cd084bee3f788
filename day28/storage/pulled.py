"""The samples that have been pulled from a site's LIMS, each under the label that its rows share."""

from collections.abc import Collection

import pandas as pd
import sqlalchemy as sa

from day28.storage.frames import fetch_frame, insert_frame, listed
from day28.storage.lims import undone_loads
from day28.storage.schema import pulled_samples as pulled
from day28.storage.sites import Site


def known(connection: sa.Connection, site: Site, labels: Collection[str] | None = None) -> pd.DataFrame:
    """By label: its last `print` and `rows`, and whether a load that brought it was `undone`."""
    undone = sa.case((pulled.c.load_id.in_(undone_loads(site)), 1), else_=0).label("undone")
    query = sa.select(*pulled.c["label", "print"], pulled.c.row_count.label("rows"), undone)
    query = query.where(pulled.c.site_id == site.id).order_by(pulled.c.id)
    if labels is not None:
        query = query.where(pulled.c.label.in_(listed(labels)))
    found = fetch_frame(connection, query, {"print": "int64", "rows": "int64", "undone": bool})
    found["undone"] = found["label"].isin(found.loc[found["undone"], "label"])
    return found.drop_duplicates("label", keep="last").set_index("label")


def add(connection: sa.Connection, site: Site, groups: pd.DataFrame, load_id: int | None) -> None:
    if len(groups):
        rows = groups.rename(columns={"rows": "row_count"}).rename_axis("label").reset_index()
        insert_frame(connection, pulled, rows.assign(site_id=site.id, load_id=load_id))


def forget(connection: sa.Connection, site: Site, labels: Collection[str], only_undone: bool = False) -> None:
    if len(labels):
        rows = pulled.delete().where(pulled.c.site_id == site.id, pulled.c.label.in_(listed(labels)))
        connection.execute(rows.where(pulled.c.load_id.in_(undone_loads(site))) if only_undone else rows)
