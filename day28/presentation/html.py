"""Renders templates. A report is one file with its style and scripts inside, so it opens anywhere."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from jinja2.runtime import Context
from markupsafe import Markup
from pydantic_core import to_json

from day28.domain.columns import label
from day28.domain.messages import Message
from day28.domain.unfamiliar import unfamiliar
from day28.presentation import controls, formats
from day28.presentation.kinds import KINDS
from day28.presentation.voice import PLAIN, Voice
from day28.storage.files import replace_atomically

STATIC = Path(__file__).parent / "static"
TEMPLATES = Path(__file__).parent / "templates"
Templates = jinja2.Environment


def plotly_script() -> Path:
    """Plotly's bundled script, found without importing the package."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"


def environment() -> jinja2.Environment:
    """An escaping environment over all the templates."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader([TEMPLATES / "dashboard", TEMPLATES / "reports"]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        finalize=_worded,
        lstrip_blocks=True,
    )
    pages.policies["json.dumps_function"] = _dumps
    pages.filters.update(
        number=formats.number,
        signed=formats.signed,
        percent=formats.percent,
        chance=formats.chance,
        shown=formats.shown,
        stage=formats.stage,
        label=label,
        sentence=_sentence,
        with_chosen=controls.with_chosen,
        number_columns=controls.number_columns,
        unfamiliar=unfamiliar,
        records=lambda table: table.to_dict("records"),
    )
    pages.globals["kinds"] = KINDS
    pages.globals["page_of_rows"] = controls.page_of_rows
    pages.tests["measured"] = lambda value: bool(pd.notna(value))
    return pages


def _voice(context: Context) -> Voice:
    return context.get("voice") or PLAIN


@jinja2.pass_context
def _worded(context: Context, value: Any) -> Any:
    """A message that a template prints is worded in the page's `voice`."""
    return _voice(context).say(value) if isinstance(value, Message) else value


@jinja2.pass_context
def _sentence(context: Context, message: Message) -> str:
    return _voice(context).sentence(message)


def write_report(path: Path, template: str, **context: Any) -> Path:
    inline = {
        "style": Markup((STATIC / "day28.css").read_text(encoding="utf-8")),
        "plotly": Markup(plotly_script().read_text(encoding="utf-8")),
        "plots": Markup((STATIC / "plots.js").read_text(encoding="utf-8")),
    }
    with replace_atomically(path) as draft:
        draft.write_text(_reports().get_template(template).render(inline=inline, **context), encoding="utf-8")
    return path


@cache
def _reports() -> jinja2.Environment:
    return environment()


def _dumps(value: Any, **_options: Any) -> str:
    """JSON for figures that hold arrays, dates and NaN."""
    return to_json(value, inf_nan_mode="null", fallback=_plain).decode()


def _plain(value: Any) -> Any:
    if getattr(getattr(value, "dtype", None), "kind", "") == "M":
        return json.loads(pd.Series(value).to_json(orient="values", date_format="iso", date_unit="s"))
    return value.tolist()
