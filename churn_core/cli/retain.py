"""Commands for worklists and campaigns."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import churn_core
from churn_core.cli.options import (
    DATABASE,
    READING,
    File,
    Json,
    Keep,
    Model,
    Out,
    OutTable,
    ReplaceTable,
    with_flags,
)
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
        str | None, Option(help="Customers to list; by default the current ones.")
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
    control_out: Annotated[str | None, Option(help="Where to write the control group.")] = None,
    out_table: OutTable = None,
    control_table: Annotated[
        str | None, Option(help="The control group's table, where --control-out is a URL.")
    ] = None,
    replace_table: ReplaceTable = False,
    keep: Keep = None,
    **options: Any,
) -> None:
    """List the active customers worth contacting, best first."""
    from churn_core._api.inputs import source_of
    from churn_core._api.outputs import destination_of

    if campaign is None and (control is not None or control_out):
        raise ChurnError("A control group belongs to a campaign. Add --campaign NAME.")
    source = source_of(file, options) if file else None
    calls_out = destination_of(out, out_table, replace_table, source)
    controls_out = None
    if control_out:
        controls_out = destination_of(
            control_out, control_table, replace_table, source, "--control-table"
        )
    if str(controls_out).lower() == str(calls_out).lower():
        raise ChurnError("The call list and the control group have one name. Give each its own.")
    for path in (calls_out, controls_out):
        if isinstance(path, Path):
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
        contacts=[*(contact or ()), *(keep or ())],
        agents=agent or (),
        campaign=campaign,
        **options,
    )
    write_table(contacts, calls_out, model)
    if controls_out:
        write_table(controls, controls_out, model)


@with_flags(DATABASE)
def outcomes(
    file: File,
    campaign: Annotated[str, Option(help="The campaign's name.")],
    absent_means_churn: Annotated[
        bool, Option("--absent-means-churn", help="Whoever is not in the file has left.")
    ] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Record a campaign's outcomes and measure its effect."""
    show(
        churn_core.outcomes(
            file, campaign=campaign, absent_means_churn=absent_means_churn, **options
        ),
        as_json,
    )


COMMANDS = (worklist, outcomes)
