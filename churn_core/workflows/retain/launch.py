"""Turning a worklist into a campaign."""

from datetime import date, timedelta

from churn_core.errors import ChurnError
from churn_core.retention import ranking
from churn_core.workflows.actor import Actor, Right
from churn_core.workflows.retain.call_sheets import Layout, assign_agents
from churn_core.workflows.retain.worklist import Worklist
from churn_core.workspace import campaigns
from churn_core.workspace.campaigns import Campaign, Terms
from churn_core.workspace.datasets import Dataset, digest

DEFAULT_WINDOW_DAYS = 90


def default_read_out(dataset: Dataset) -> date:
    return date.today() + timedelta(dataset.roles.window_days or DEFAULT_WINDOW_DAYS)


def start(listed: Worklist, layout: Layout, name: str, read_out: date, actor: Actor) -> Campaign:
    """The list is chosen first; only then is it split at random into contact and control."""
    actor.require(Right.RUN_CAMPAIGNS)
    stored, request = listed.people.stored, listed.request
    campaigns.check_name(stored.workspace, name)
    if not len(listed.rows):
        raise ChurnError("No customer is worth contacting, so there is nothing to freeze.")
    seed = int(digest(name, stored.dataset.id), 16) % 2**31
    control = ranking.randomise(len(listed.rows), request.control, seed)
    table = listed.table(layout.with_changes(agents=()))
    if layout.agents:
        table["agent"] = assign_agents(table[~control], layout.agents).agent
    terms = Terms(
        model=stored.title,
        id_column=str(listed.people.ids.name),
        assumptions=request.assumptions,
        control=request.control,
        seed=seed,
        frozen_on=min(date.today(), read_out),
        read_out=read_out,
        author=actor.name,
        synthetic=stored.dataset.synthetic,
    )
    return campaigns.create(stored.dataset, name, terms, table, control)
