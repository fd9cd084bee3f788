"""Commands that judge conformity and keep the products' limits."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from day28.cli.changing import saying_alerts
from day28.cli.options import JsonOption, SiteOption, WorkspaceOption, assignments, open_workspace, turn_at
from day28.cli.terminal import say, say_json, say_table
from day28.domain.wording import chance, counted, number, shown, signed

if TYPE_CHECKING:
    from day28.decisions.conformity.judging import Conformity, ProductConformity
    from day28.operations.sites.limits import ListedProduct

app = typer.Typer()

_DOUBTS_SHOWN = 5

DesignationOption = Annotated[
    str | None,
    typer.Option(
        metavar="TEXT",
        help='Judge as this: "CEM I 42.5 N", "P.O 42.5", "Type I", "OPC 53", C30/37, "4000 psi" or C30.',
    ),
]
StandardOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help='Where no designation says: "EN 197-1", "EN 197-5", "GB 175", "ASTM C150", "ASTM C595", '
        '"IS 269", "ACI 318", "EN 206" or "GB/T 50107".',
    ),
]
LimitOption = Annotated[
    list[str] | None,
    typer.Option(
        "--limit",
        metavar="COLUMN.BOUND=VALUE",
        help="Such as compressive_28d_mpa.min=40 or strength_mpa.specified=4000psi. The bounds are min and "
        "max for each result, characteristic_min and characteristic_max for cement, "
        "and specified for concrete.",
    ),
]


@app.command()
def conformity(
    site: SiteOption,
    product: Annotated[str | None, typer.Option(metavar="NAME", help="Only this product.")] = None,
    month: Annotated[
        str | None, typer.Option(metavar="YYYY-MM", help="End the period with this month.")
    ] = None,
    months: Annotated[int, typer.Option(metavar="N", help="The period's length.")] = 12,
    since: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="The period's first day.")] = None,
    until: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="The period's last day.")] = None,
    designation: DesignationOption = None,
    standard: StandardOption = None,
    limit: LimitOption = None,
    specimen: Annotated[
        str | None, typer.Option(metavar="cube|cylinder", help="What a concrete's results were measured on.")
    ] = None,
    age: Annotated[
        float, typer.Option(metavar="DAYS", help="The age of a concrete's specified strength.")
    ] = 28,
    excel: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the workbook here, instead of beside the report."),
    ] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Judge each product's measured results by its standard, and write the report and its workbook.

    Limits given here hold this once; day28 limits stores them.
    """
    from day28.domain.standards.entered import ProductLimits
    from day28.domain.standards.request import ConformityRequest

    request = ConformityRequest.checked(
        product=product,
        month=month,
        months=months,
        since=since,
        until=until,
        specimen=specimen,
        age_days=age,
        limits=ProductLimits.checked(
            designation=designation, standard=standard, values=assignments(limit, "--limit")
        ),
    )

    from day28.operations.decisions.conformity import site_conformity
    from day28.presentation.reports.conformity import write_conformity_report
    from day28.storage.sites import get_site

    opened = open_workspace(workspace)
    found = get_site(opened, site)
    assessed = site_conformity(opened, found, request)
    files = write_conformity_report(opened, found, assessed, excel)
    if as_json:
        products = [
            {name: value for name, value in vars(each).items() if name != "measured"}
            for each in assessed.products
        ]
        return say_json({**vars(assessed), "products": products, **vars(files)})
    say(assessed.period)
    if assessed.undated_left_out:
        say(f"Left out for lack of a date: {counted(assessed.undated_left_out, 'result')}.")
    for each in assessed.products:
        _say_product(assessed, each)
    if assessed.doubtful:
        say(f"\nJudged, but flagged as unusual; see day28 quarantine list --site {found.name} --flagged")
        for line in assessed.doubtful[:_DOUBTS_SHOWN]:
            say(f"  {line}")
    _say_remedies(found.name, assessed)
    return say(f"\nReport: {files.report}\nWorkbook: {files.workbook}")


def _say_remedies(site: str, assessed: "Conformity") -> None:
    """One command of each kind that would bring a verdict."""
    remedies: dict[str, str] = {}
    standards = {each.product: each.standard for each in assessed.products}
    for each in assessed.verdicts:
        command = f"day28 limits --site {site}" + (
            f" --product {shlex.quote(each.product)}" if each.product else ""
        )
        if each.offer:
            remedies.setdefault("Confirm a figure", f"{command} --confirm {each.offer}")
        elif each.status == "limit needed" and "specimen=" in each.reason:
            remedies.setdefault("Name the specimen", f"day28 settings --site {site} specimen=cube")
        elif each.status == "limit needed" and assessed.kind == "concrete" and not standards[each.product]:
            strength = f" --limit {each.limit_key}=VALUE" if each.limit is None else ""
            remedies.setdefault("Name the standard", f'{command} --standard "ACI 318"{strength}')
        elif each.status == "limit needed":
            remedies.setdefault("Enter a limit", f"{command} --limit {each.limit_key}=VALUE")
        elif each.status == "not enough results" and not each.results and assessed.kind == "cement":
            remedies.setdefault("Mark what is judged elsewhere", f"{command} --elsewhere {each.column}")
    if remedies:
        say(f"\nday28 limits --site {site} lists all limits. For example:")
    for what, command in remedies.items():
        say(f"  {what}: {command}")


def _say_product(assessed: "Conformity", product: "ProductConformity") -> None:
    from day28.domain.columns import label

    say(f"\n{product.name}{f', {product.basis}' if product.basis else ''}: {product.status}")
    for line in (*product.not_judged, *product.notes):
        say(f"  {line}")
    rows = [
        [each.title, each.standard, str(each.results), each.status, each.reason]
        for each in sorted(assessed.verdicts_of(product.product), key=lambda each: each.conforms is not False)
    ]
    say_table(["Rule", "Set by", "Results", "Verdict", "Why"], rows)
    if margin := product.margin:
        required = f"{number(margin.required_mean_mpa)} is required by {margin.basis}"
        say(
            f"Margin: {signed(margin.margin_mpa)} MPa; the mean is {number(margin.mean_mpa)}, and {required}."
        )
    if outlook := product.outlook:
        waiting = counted(outlook.open_samples, "open sample")
        caveat = ", by the rules that can be judged" if outlook.left_out else ""
        say(f"Outlook, a forecast: {chance(outlook.probability)} to conform with {waiting} broken{caveat}.")
    for row in product.uniformity:
        say(
            f"Uniformity, {label(row.column, 'cement')}: mean {number(row.mean_mpa)}, "
            f"deviation {number(row.deviation_mpa, 2)}, latest five {number(row.moving_average_mpa)} MPa."
        )


@app.command()
def limits(
    site: SiteOption,
    product: Annotated[
        str,
        typer.Option(metavar="NAME", help="The product to change; by default all that have no designation."),
    ] = "*",
    designation: DesignationOption = None,
    standard: StandardOption = None,
    limit: LimitOption = None,
    confirm: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME|all", help="Confirm an offered figure, once you have checked it in the standard."
        ),
    ] = None,
    elsewhere: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN[.BOUND]", help="Mark a requirement as judged elsewhere."),
    ] = None,
    remove: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Take an entered limit, a confirmation or a mark out."),
    ] = None,
    clear: Annotated[
        bool, typer.Option("--clear", help="Take out all that is entered for the product.")
    ] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show each product's limits and where they come from, or enter some."""
    from day28.domain.standards.entered import ProductLimits
    from day28.operations.sites.limits import change_limits, list_limits, set_limits
    from day28.storage.sites import get_site

    opened = open_workspace(workspace)
    changes = ProductLimits.checked(
        designation=designation,
        standard=standard,
        values=assignments(limit, "--limit"),
        confirmed=confirm or [],
        elsewhere=elsewhere or [],
    )
    if clear or remove or changes.model_dump(exclude_defaults=True):
        from day28.operations.decisions.new_limits import follow_limits

        if clear:
            changed = set_limits(opened, site, product, changes)
        else:
            changed = change_limits(opened, site, product, changes, remove or ())
        with turn_at(opened, site) as now, saying_alerts(opened, site, as_json):
            follow_limits(opened, changed, now)
    found = get_site(opened, site)
    listed = list_limits(opened, found)
    if as_json:
        return say_json({"products": listed})
    for each in listed:
        _say_limits(each)
    return None


def _say_limits(listed: "ListedProduct") -> None:
    from day28.domain.standards.limits import product_name

    known = listed.specification
    judged = f", judged as {known.designation}" if known.designation else ""
    say(f"{product_name(known.product)}: {counted(listed.samples, 'sample')}{judged}")
    if listed.entered and not listed.holds_for_any:
        say("These limits hold for no product on record; --product names one.")
    judged_own = {one.key for one in known.requirements if not one.standard}
    repeated = [one for one in known.limits.values() if not one.standard and one.key not in judged_own]
    rows = [
        [
            one.key,
            shown(one.figure),
            (one.source or (f"{one.standard}, unconfirmed" if one.offer else "needed"))
            + "; judged elsewhere" * one.elsewhere,
        ]
        for one in (*known.requirements, *repeated)
    ]
    say_table(["Limit", "Value", "Source"], rows)
    for warning in known.warnings:
        say(f"Warning: {warning}")
    for offer in known.offers:
        say(f"{'Confirmed' if offer.confirmed else 'Unconfirmed'}, {offer.name}: {offer.text}.")
    say()
