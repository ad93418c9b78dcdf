"""Commands for worklists and campaigns."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import churn_core
from churn_core.cli.options import READING, File, Json, Model, Out, with_flags
from churn_core.cli.output import check_folder, show, write_table
from churn_core.errors import ChurnError


@with_flags(READING)
def worklist(
    model: Model,
    out: Out,
    preventable: Annotated[float, Option(help="The share of churn that an offer can prevent.")],
    acceptance: Annotated[float, Option(help="The share who accept an offer.")],
    cost: Annotated[float, Option(help="Of one contact, unless its rule has a cost.")],
    file: Annotated[
        Path | None, Option(help="Customers to list; by default the current ones.")
    ] = None,
    value_column: Annotated[str | None, Option(help="The column with a customer's value.")] = None,
    value: Annotated[float | None, Option(help="One value for every customer.")] = None,
    capacity: Annotated[int | None, Option(help="The most contacts.")] = None,
    budget: Annotated[float | None, Option(help="The most to spend.")] = None,
    contact: Annotated[
        list[str] | None, Option(help="A column to carry along. Repeatable.")
    ] = None,
    agent: Annotated[list[str] | None, Option(help="Split among these agents. Repeatable.")] = None,
    campaign: Annotated[str | None, Option(help="Freeze the list under this name.")] = None,
    control: Annotated[
        float | None, Option(help="The campaign's control share; 0.2 by default.")
    ] = None,
    control_out: Annotated[Path | None, Option(help="Where to write the control group.")] = None,
    **options: Any,
) -> None:
    """List the active customers worth contacting, best first."""
    from churn_core.data.export import check_extension

    if campaign is None and (control is not None or control_out):
        raise ChurnError("A control group belongs to a campaign. Add --campaign NAME.")
    if control_out and control_out.resolve() == out.resolve():
        raise ChurnError("--out and --control-out name the same file. Give each its own.")
    for path in filter(None, (out, control_out)):
        check_extension(path)
        check_folder(path.parent)
    if control is not None:
        options["control"] = control
    contacts, controls = churn_core.worklist(
        model=model,
        file=file,
        preventable=preventable,
        acceptance=acceptance,
        cost=cost,
        value=value,
        value_column=value_column,
        capacity=capacity,
        budget=budget,
        contacts=contact or (),
        agents=agent or (),
        campaign=campaign,
        **options,
    )
    write_table(contacts, out)
    if control_out:
        write_table(controls, control_out)


def outcomes(
    file: File,
    campaign: Annotated[str, Option(help="The campaign's name.")],
    absent_means_churn: Annotated[
        bool, Option("--absent-means-churn", help="Whoever is not in the file has left.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Record a campaign's outcomes and measure its effect."""
    show(
        churn_core.outcomes(file, campaign=campaign, absent_means_churn=absent_means_churn), as_json
    )


COMMANDS = (worklist, outcomes)
