"""The command that lists whom to contact."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

import churn_core
from churn_core.cli.options import (
    READING,
    Keep,
    Model,
    Out,
    OutTable,
    ReplaceTable,
    with_flags,
)
from churn_core.cli.output import check_folder, write_table
from churn_core.errors import ChurnError

if TYPE_CHECKING:
    from churn_core.data.sources import Source

ControlTable = Annotated[
    str | None, Option(help="The control group's table, where --control-out is a URL.")
]


@with_flags(READING)
def worklist(
    model: Model,
    out: Out,
    cost: Annotated[float, Option(help="Of one contact, unless its rule has a cost.")],
    preventable: Annotated[
        float | None, Option(help="The share of churn that an offer can prevent.")
    ] = None,
    acceptance: Annotated[float | None, Option(help="The share who accept an offer.")] = None,
    uplift: Annotated[
        str | None, Option(help="An uplift model, in place of --preventable and --acceptance.")
    ] = None,
    offer_cost: Annotated[
        list[str] | None, Option(help="OFFER=COST, on top of --cost, with --uplift. Repeatable.")
    ] = None,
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
    campaign: Annotated[str | None, Option(help="Start a campaign of this name.")] = None,
    control: Annotated[
        float | None, Option(help="The campaign's control share; 0.2 by default.")
    ] = None,
    control_out: Annotated[str | None, Option(help="Where to write the control group.")] = None,
    offer: Annotated[
        list[str] | None, Option(help="An offer to give at random in the campaign. Repeatable.")
    ] = None,
    explore: Annotated[
        float, Option(help="The campaign's share of calls drawn from outside the top of the list.")
    ] = 0.0,
    out_table: OutTable = None,
    control_table: ControlTable = None,
    replace_table: ReplaceTable = False,
    keep: Keep = None,
    **options: Any,
) -> None:
    """List the active customers worth contacting, best first."""
    from churn_core._api.inputs import source_of

    if campaign is None and (control is not None or control_out):
        raise ChurnError("A control group belongs to a campaign. Add --campaign NAME.")
    source = source_of(file, options) if file else None
    places = destinations(out, out_table, control_out, control_table, replace_table, source)
    if control is not None:
        options["control"] = control
    contacts, controls = churn_core.worklist(
        model=model,
        file=file,
        preventable=preventable,
        acceptance=acceptance,
        uplift=uplift,
        offer_costs=dict(map(_offer_cost, offer_cost or ())),
        cost=cost,
        value=value,
        value_column=value_column,
        capacity=capacity,
        budget=budget,
        contacts=[*(contact or ()), *(keep or ())],
        agents=agent or (),
        campaign=campaign,
        offers=offer or (),
        explore=explore,
        **options,
    )
    try:
        for group, place in places.items():
            write_table(contacts if group == "contact" else controls, place, model)
    except ChurnError as error:
        if campaign is None:
            raise
        again = f"churn campaigns --export {shlex.quote(campaign.strip())} --out OUT"
        raise ChurnError(
            f"{error} The campaign has started; get its list with `{again}`."
        ) from None


def destinations(
    out: str | None,
    out_table: str | None,
    control_out: str | None,
    control_table: str | None,
    replace_table: bool,
    source: "Source | None" = None,
) -> dict[Literal["contact", "control"], Any]:
    """Where each group's list goes, checked before any work is done."""
    from churn_core._api.outputs import destination_of

    places: dict[Literal["contact", "control"], Any] = {}
    if out:
        places["contact"] = destination_of(out, out_table, replace_table, source)
    if control_out:
        places["control"] = destination_of(
            control_out, control_table, replace_table, source, "--control-table"
        )
    if len({str(place).lower() for place in places.values()}) < len(places):
        raise ChurnError("The call list and the control group have one name. Give each its own.")
    for place in places.values():
        if isinstance(place, Path):
            check_folder(place.parent)
    return places


def _offer_cost(text: str) -> tuple[str, float]:
    offer, _, cost = text.rpartition("=")
    with suppress(ValueError):
        if offer:
            return offer, float(cost)
    raise ChurnError(
        f'--offer-cost cannot be "{text}". Write the offer and its cost: "Voucher=10".'
    )


COMMANDS = (worklist,)
