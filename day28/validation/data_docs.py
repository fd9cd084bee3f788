"""A stored validation result as Great Expectations' Data Docs: one page that needs nothing else."""

import html
from datetime import datetime
from pathlib import Path
from typing import Any

from day28.domain.columns import Kind, describe

_FRAME = Path(__file__).parent / "data_docs_frame"


def render(
    result: dict[str, Any], kind: Kind, source: str, run_name: str, run_time: datetime, back: str = ""
) -> str:
    """`result` is worded. Great Expectations' own frame calls other hosts, so its content gets another."""
    from great_expectations.core import ExpectationSuiteValidationResult
    from great_expectations.render.renderer import ValidationResultsPageRenderer
    from great_expectations.render.view import DefaultJinjaPageView

    validated = ExpectationSuiteValidationResult(
        result["success"],
        [_outcome(each, kind) for each in result["results"]],
        result["suite_name"],
        statistics=result["statistics"],
        meta={**result["meta"], "run_id": {"run_name": run_name, "run_time": run_time.isoformat()}},
    )
    document = ValidationResultsPageRenderer().render(validated).to_json_dict()
    overview, *sections = document["sections"]
    # The other blocks link to pages that do not exist here, or open only with scripts.
    overview["content_blocks"] = [each for each in overview["content_blocks"] if "table" in each]
    sections.sort(key=lambda section: "fa-times" not in repr(section))
    page = DefaultJinjaPageView(custom_views_directory=_FRAME).env.get_template("offline_page.j2")
    return page.render(
        document,
        sections=[overview, *sections],
        result=result,
        run_name=run_name,
        run_time=run_time,
        source=source,
        back=back,
    )


def _outcome(stored: dict[str, Any], kind: Kind) -> Any:
    from great_expectations.core import ExpectationValidationResult
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    # Data Docs escapes the parameters of its own sentences, but neither of these.
    config = {**stored["expectation_config"]}
    config["description"] = html.escape(config["description"])
    # Data Docs heads each section with its column's name.
    if name := config["kwargs"].get("column"):
        column = describe(name, kind)
        config["kwargs"] = {
            **config["kwargs"],
            "column": column.label if column else "Derived figures",
        }
    examples = [html.escape(text) for text in stored["result"]["partial_unexpected_list"]]
    found = {**stored["result"], "partial_unexpected_list": examples}
    return ExpectationValidationResult(stored["success"], ExpectationConfiguration(**config), found)
