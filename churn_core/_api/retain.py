"""Worklists and the outcomes of campaigns."""

import getpass
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from churn_core._api.feedback import log
from churn_core._api.inputs import (
    Input,
    as_tuple,
    source_of,
)
from churn_core._api.lookup import open_population
from churn_core._types import user_input
from churn_core.errors import ChurnError
from churn_core.workspace.store import Workspace

if TYPE_CHECKING:
    pass


def worklist(
    *,
    model: str,
    preventable: float,
    acceptance: float,
    cost: float,
    value: float | None = None,
    value_column: str | None = None,
    file: Input | None = None,
    capacity: int | None = None,
    budget: float | None = None,
    contacts: Sequence[str] = (),
    agents: Sequence[str] = (),
    campaign: str | None = None,
    control: float = 0.2,
    **reading: Any,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The customers to contact, best first, and the control group if ``campaign`` freezes them."""
    from churn_core.retention.value import Assumptions
    from churn_core.workflows.actor import Actor
    from churn_core.workflows.retain import launch, playbook
    from churn_core.workflows.retain import outcomes as results
    from churn_core.workflows.retain import worklist as listing
    from churn_core.workflows.retain.call_sheets import Layout

    if (value is None) == (value_column is None):
        raise ChurnError("Give the customers' value in one way: --value-column or --value.")
    worth = {"source": "column", "column": value_column} if value is None else {"figure": value}
    money = {
        "preventable": preventable,
        "acceptance": acceptance,
        "cost": cost,
        "capacity": capacity,
        "budget": budget,
    }
    with user_input():
        assumptions = Assumptions.model_validate(worth | money)
        people = open_population(model, file, reading)
        dataset = people.stored.dataset
        request = listing.request_for(dataset, assumptions, playbook.current(people.stored))
        request = request.with_changes(control=0 if campaign is None else control)
    listed = listing.build(people, request)
    for note in listed.notes:
        log.warning(note)
    layout = Layout(contacts=as_tuple(contacts), agents=as_tuple(agents))
    if campaign is None:
        table = listed.table(layout)
        return table, table.iloc[:0]
    frozen = launch.start(listed, layout, campaign, launch.default_read_out(dataset), Actor.local())
    return results.call_list(frozen), results.call_list(frozen, "control")


def outcomes(
    file: Input, *, campaign: str, absent_means_churn: bool = False, **reading: Any
) -> dict[str, Any]:
    """Record a file of outcomes in a campaign, and measure the campaign's effect."""
    from churn_core.workflows.retain import outcomes as results
    from churn_core.workspace import campaigns

    frozen = campaigns.find(Workspace.open(), campaign)
    table = results.read(source_of(file, reading), frozen, absent_means_churn)
    imported = results.record(frozen, table, absent_means_churn, getpass.getuser())
    log.log(
        logging.WARNING if imported.unknown_ids or any(imported.missing.values()) else logging.INFO,
        imported.message,
    )
    result = results.measure([frozen])
    arms = {"contact": result.contact, "control": result.control}
    return {
        **{name: {**vars(arm), "churn_rate": arm.churn_rate} for name, arm in arms.items()},
        "effect": result.effect and result.effect.size,
        "effect_low": result.effect and result.effect.low,
        "effect_high": result.effect and result.effect.high,
        "unknown_ids": len(imported.unknown_ids),
        "verdict": result.verdict,
    }
