"""Worklists, and starting a campaign from one."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from churn_core._api.feedback import log
from churn_core._api.inputs import (
    Input,
    as_tuple,
)
from churn_core._api.lookup import open_population
from churn_core._types import user_input
from churn_core.errors import ChurnError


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
    offers: Sequence[str] = (),
    explore: float = 0.0,
    **reading: Any,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The customers to contact, best first, and the control group if they start a ``campaign``.

    A campaign gives each contact one of ``offers`` at random, and draws the share ``explore`` of
    its list at random from outside the top.
    """
    from churn_core.retention.value import Assumptions
    from churn_core.workflows.actor import Actor
    from churn_core.workflows.retain import call_queue, launch, playbook
    from churn_core.workflows.retain import worklist as listing
    from churn_core.workflows.retain.call_sheets import Layout

    if (value is None) == (value_column is None):
        raise ChurnError("Give the customers' value in one way: --value-column or --value.")
    if campaign is None and (offers or explore):
        raise ChurnError("Offers and --explore belong to a campaign. Add --campaign NAME.")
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
        design = launch.Design(
            name=campaign or "",
            read_out=launch.default_read_out(people),
            offers=as_tuple(offers),
            explore=explore,
        )
    listed = listing.build(people, request)
    for note in listed.notes:
        log.warning(note)
    layout = Layout(contacts=as_tuple(contacts), agents=as_tuple(agents))
    if campaign is None:
        table = listed.table(layout)
        return table, table.iloc[:0]
    actor = Actor.local()
    started = launch.start(listed, layout, design, actor)
    return call_queue.call_list(started, actor), call_queue.control_list(started, actor)
