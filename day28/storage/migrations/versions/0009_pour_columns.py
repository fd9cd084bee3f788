"""A concrete site's own columns, such as f'c and slump, move to the catalogue's names and units."""

import re
from statistics import median
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_sites = sa.table(
    "sites",
    sa.column("id", sa.Integer),
    sa.column("kind", sa.Text),
    sa.column("reading", sa.JSON),
    sa.column("own_inputs", sa.JSON),
)
_loads = sa.table("loads", sa.column("id", sa.Integer), sa.column("site_id", sa.Integer))
_results = sa.table(
    "results",
    sa.column("load_id", sa.Integer),
    sa.column("number", sa.Double),
    *(sa.column(name, sa.Text) for name in ("name", "text", "written", "status")),
)

# Headers as a site keeps them: in lower case, with no punctuation. A migration cannot use today's reader.
_ID = r"( (no|id|number|name|code|ref|#))?"
_ASKED = r"(specified|spec|design|required|characteristic)"
_TEXTS = {
    "sample_id": rf"(test )?set{_ID}|pour( number| ref)?|ticket{_ID}",
    "specimen_mark": r"(cylinder|cyl|cube|specimen)( no| #)?",
    "plant": rf"(batch |batching )?plant{_ID}",
    "job": rf"(job|project){_ID}",
    "element": r"(structural )?element|member|structure|(pour |placement )?location",
}
_NUMBERS = {
    "specified_mpa": rf"({_ASKED} )?(f c|f ?ck)|{_ASKED}( compressive)? strength",
    "specified_age_days": rf"({_ASKED}|acceptance|f c) age",
    "slump_mm": r"(actual )?slump",
    "air_pct": r"air( content)?",
    "concrete_temp_c": r"(concrete|conc|fresh|mix) temp(erature)?",
    "density_kg_m3": r"unit (weight|wt)|density",
}
# For each unit: how a header ends, its factor and offset, and the medians that show it where none is named.
_UNITS: dict[str, dict[str, tuple[str, float, float, tuple[float, float]]]] = {
    "specified_mpa": {"MPa": ("mpa|n mm2", 1, 0, (7, 130)), "psi": ("psi", 0.00689476, 0, (1500, 20000))},
    "specified_age_days": {"days": ("days?|d", 1, 0, (1, 365))},
    "slump_mm": {
        "mm": ("mm", 1, 0, (30, 850)),
        "in": ("in|inch|inches", 25.4, 0, (1, 0)),
        "cm": ("cm", 10, 0, (1, 0)),
    },
    "air_pct": {"%": ("%|pct|percent", 1, 0, (0.3, 40))},
    "concrete_temp_c": {"°C": ("(deg )?c", 1, 0, (2, 40)), "°F": ("(deg )?f", 5 / 9, -160 / 9, (50, 110))},
    "density_kg_m3": {"lb/ft³": ("pcf|lbs? ft3", 16.018463, 0, (1, 0))},
}
_MARK = re.compile(r"\d?[A-Za-z]\d?|\d|1[0-2]")


def upgrade() -> None:
    connection = op.get_bind()
    for site in connection.execute(sa.select(_sites).where(_sites.c.kind == "concrete")).all():
        reading = dict(site.reading or {})
        own = _results.c.load_id.in_(sa.select(_loads.c.id).where(_loads.c.site_id == site.id))
        stored = set(connection.scalars(sa.select(_results.c.name).where(own).distinct()))
        mapping = dict(reading.get("mapping", {}))
        moved: dict[str, dict[str, str]] = {}
        for header, seen in reading.get("seen", {}).items():
            old = seen["column"]
            # An input stays, since a model may have learned from it.
            if (
                old in moved
                or old not in stored
                or old in site.own_inputs
                or mapping.get(header, "keep") != "keep"
            ):
                continue
            if old in ("sample_id", "density_kg_m3") or old.startswith("strength_"):
                continue
            cells = own & (_results.c.name == old)
            if found := _move(connection, header, cells, stored - {old}):
                moved[old] = found
                mapping.pop(header, None)
                stored.add(found["column"])
        if moved:
            reading["mapping"] = mapping
            reading["seen"] = {
                header: moved.get(seen["column"], seen) for header, seen in reading["seen"].items()
            }
            reading["labels"] = {
                name: label for name, label in reading.get("labels", {}).items() if name not in moved
            }
            connection.execute(_sites.update().where(_sites.c.id == site.id).values(reading=reading))


def _move(connection: sa.Connection, header: str, cells: Any, taken: set[str]) -> dict[str, str] | None:
    """How the header is read from now on, if its cells have moved."""
    values = connection.execute(sa.select(_results.c.number, _results.c.text).where(cells)).all()
    numbers = [number for number, _ in values if number is not None]
    for name, pattern in _TEXTS.items():
        if name in taken or not re.fullmatch(pattern, header):
            continue
        texts = {text or f"{number:.15g}" for number, text in values if text or number is not None}
        if name == "specimen_mark" and not all(map(_MARK.fullmatch, texts)):
            continue
        for number in set(numbers):
            as_text = {"number": None, "text": f"{number:.15g}"}
            connection.execute(_results.update().where(cells, _results.c.number == number).values(as_text))
        connection.execute(_results.update().where(cells).values(name=name))
        return {"column": name}
    for name, pattern in _NUMBERS.items():
        # Some labs write f'c above their results, which seldom repeat.
        are_results = name == "specified_mpa" and len(set(numbers)) > max(8, len(numbers) / 5)
        if name in taken or not numbers or are_results:
            continue
        for unit, (ending, factor, offset, (least, most)) in _UNITS[name].items():
            shown = re.fullmatch(pattern, header) and least <= median(numbers) <= most
            if shown or re.fullmatch(f"({pattern}) ({ending})", header):
                words = {"written": _results.c.text, "text": None, "status": "withdrawn"}
                connection.execute(_results.update().where(cells, _results.c.text.is_not(None)).values(words))
                for number in set(numbers):
                    scaled = {"name": name, "number": round(number * factor + offset, 6)}
                    connection.execute(
                        _results.update().where(cells, _results.c.number == number).values(scaled)
                    )
                connection.execute(_results.update().where(cells).values(name=name))
                return {"column": name, "unit": unit}
    return None
