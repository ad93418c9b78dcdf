"""Whom to contact, ranked by money."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import Field

from churn_core._types import Array, Value
from churn_core.data import export, roles
from churn_core.data.conditions import Condition, all_hold
from churn_core.data.names import match, require
from churn_core.data.options import ReadOptions
from churn_core.data.parsing.columns import type_columns
from churn_core.data.parsing.levels import as_text
from churn_core.data.sources.raw import Files
from churn_core.data.wording import count
from churn_core.errors import ChurnError
from churn_core.retention import ranking, value
from churn_core.retention.rules import Playbook
from churn_core.retention.value import Assumptions
from churn_core.workflows.population import Population, sample
from churn_core.workflows.retain import playbook
from churn_core.workspace import campaigns
from churn_core.workspace.campaigns import CONTACT, CONTROL, Campaign, Terms
from churn_core.workspace.datasets import Dataset, digest

DEFAULT_WINDOW_DAYS = 90


class Request(Value):
    """All that decides a worklist. ``open_campaigns`` is here so that a cached one goes stale."""

    assumptions: Assumptions
    playbook: Playbook
    eligible: tuple[Condition, ...] = ()
    do_not_contact: tuple[str, ...] = ()
    relist: bool = False
    control: float = Field(default=0.0, ge=0, le=0.9)
    open_campaigns: tuple[str, ...] = ()


class Layout(Value):
    contacts: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    reasons: int = 3


@dataclass(frozen=True)
class Worklist:
    people: Population
    request: Request
    rows: Array = field(repr=False)
    chosen: ranking.Selection = field(repr=False)
    values: Array = field(repr=False)
    notes: tuple[str, ...]

    @property
    def gain(self) -> Array:
        return self.chosen.net + self.chosen.costs

    @property
    def expected_saves(self) -> float:
        return float(self.people.probability[self.rows].sum() * self.request.assumptions.save_rate)

    def table(self, layout: Layout, part: slice = slice(None)) -> pd.DataFrame:
        people, rows = self.people, self.rows[part]
        rules = [self.request.playbook.with_fallback[number] for number in self.chosen.rules[part]]
        contacts = [require(name, people.table.columns) for name in layout.contacts]
        scores = {
            "churn_probability": people.probability[rows],
            "customer_value": self.values[part],
            "expected_net_value": self.chosen.net[part],
            "rule": [rule.name for rule in rules],
            "action": [rule.action for rule in rules],
        }
        front = (
            people.ids.iloc[rows]
            .to_frame()
            .join(people.table.iloc[rows][[n for n in contacts if n != people.ids.name]])
        )
        table = front.reset_index(drop=True).assign(
            **scores, **people.reasons(rows, layout.reasons)
        )
        table["cost"] = self.chosen.costs[part]
        return deal(table, layout.agents)


def deal(table: pd.DataFrame, agents: tuple[str, ...]) -> pd.DataFrame:
    """Back and forth, so that no agent gets all the best customers."""
    return table.assign(agent=np.resize([*agents, *agents[::-1]], len(table))) if agents else table


def workbook(table: pd.DataFrame) -> bytes:
    """One sheet with everyone, and one for each agent."""
    sheets = {"Worklist": table}
    for number, (agent, own) in enumerate(table.groupby("agent") if "agent" in table else (), 1):
        sheets[f"{number} {''.join(c for c in agent if c.isalnum() or c == ' ')[:25]}"] = own
    return export.xlsx_bytes(sheets)


def saved_assumptions(dataset: Dataset) -> Assumptions:
    stored = dataset.workspace.setting(f"assumptions:{dataset.lineage}")
    return (
        Assumptions.suggested(dataset.roles)
        if stored is None
        else Assumptions.model_validate(stored)
    )


def save_assumptions(dataset: Dataset, assumptions: Assumptions, author: str) -> None:
    dataset.workspace.set_setting(f"assumptions:{dataset.lineage}", assumptions.model_dump())
    dataset.workspace.log(author, f"Changed the assumptions of {dataset.name}")


def do_not_contact(dataset: Dataset) -> tuple[str, ...]:
    return tuple(dataset.workspace.setting(f"do-not-contact:{dataset.base}", ()))


def save_do_not_contact(dataset: Dataset, customers: list[str], author: str) -> None:
    listed = sorted({customer.strip() for customer in customers} - {""})
    dataset.workspace.set_setting(f"do-not-contact:{dataset.base}", listed)
    dataset.workspace.log(
        author, f"Set the do-not-contact list to {count(len(listed), 'customer')}"
    )


def read_ids(path: Path, id_name: str) -> list[str]:
    """The ids in a file. In a file of one column the first line counts too: it may be no header."""
    raw = Files.of(path).read(ReadOptions(keep_totals=True)).cells
    if raw.num_columns == 1:
        return [*raw.column_names, *as_text(raw[0]).dropna()][
            match(id_name, raw.column_names) is not None :
        ]
    name = match(id_name, raw.column_names) or roles.first(
        roles.identifiers(type_columns(raw, ReadOptions()).table)
    )
    return list(as_text(raw[name or require(id_name, raw.column_names)]).dropna())


def request_for(dataset: Dataset, assumptions: Assumptions, book: Playbook) -> Request:
    return Request(
        assumptions=assumptions,
        playbook=book,
        do_not_contact=do_not_contact(dataset),
        open_campaigns=campaigns.open_names(dataset),
    )


def build(people: Population, request: Request) -> Worklist:
    dataset, assumptions = people.stored.dataset, request.assumptions
    contacted = [] if request.relist else list(campaigns.in_open_campaigns(dataset, CONTACT))
    barred = {
        "on the do-not-contact list": people.among(list(request.do_not_contact)),
        "in a control group": people.among(list(campaigns.in_open_campaigns(dataset, CONTROL))),
        "in an open campaign": people.among(contacted),
        "not eligible": ~all_hold(request.eligible, people.table),
        "without an id": people.ids.isna().to_numpy(),
    }
    eligible, notes = people.active.copy(), []
    for why, marked in barred.items():
        if left_out := int((eligible & marked).sum()):
            notes.append(f"Left out: {count(left_out, 'customer')} {why}.")
        eligible &= ~marked
    values = value.customer_values(people.table, assumptions, eligible)
    rows, book = np.flatnonzero(eligible), playbook.resolved(people.stored, request.playbook)
    chosen = ranking.select(
        value.expected_gain(people.probability[rows], values.amounts[rows], assumptions),
        lambda asked: book.assign(people.audience(rows[asked])),
        book.costs(assumptions.cost),
        assumptions,
        request.control,
    )
    listed = rows[chosen.rows]
    return Worklist(
        people, request, listed, chosen, values.amounts[listed], (*notes, *values.notes)
    )


def value_at_risk(people: Population, assumptions: Assumptions) -> float:
    values = value.customer_values(people.table, assumptions, people.active)
    return float(values.amounts[people.active] @ people.probability[people.active])


def backtest(people: Population, request: Request) -> tuple[pd.DataFrame, pd.DataFrame, int]:
    """Profit curves and thresholds on past customers' out-of-fold scores, and how many they are."""
    stored, past, assumptions = people.stored, Population(people.stored), request.assumptions
    rows = sample(
        np.flatnonzero(stored.rows.development.to_numpy() & past.latest), playbook.MOST_COUNTED
    )
    book = playbook.resolved(stored, request.playbook)
    costs = book.costs(assumptions.cost)[book.assign(past.audience(rows))]
    values = value.customer_values(past.table, assumptions, rows).amounts[rows]
    test = ranking.Backtest(past.probability[rows], past.labels[rows], values, costs, assumptions)
    reached = people.by_risk[: assumptions.capacity or 0]
    by_capacity = float(people.probability[reached[-1]]) if len(reached) else None
    return test.curves(), test.thresholds(stored.spec.threshold, by_capacity), len(rows)


def default_read_out(dataset: Dataset) -> date:
    return date.today() + timedelta(dataset.roles.window_days or DEFAULT_WINDOW_DAYS)


def freeze(listed: Worklist, layout: Layout, name: str, read_out: date, author: str) -> Campaign:
    """The list is chosen first; only then is it split at random into contact and control."""
    stored, request = listed.people.stored, listed.request
    campaigns.check_name(stored.workspace, name)
    if not len(listed.rows):
        raise ChurnError("No customer is worth contacting, so there is nothing to freeze.")
    seed = int(digest(name, stored.dataset.id), 16) % 2**31
    control = ranking.randomise(len(listed.rows), request.control, seed)
    table = listed.table(layout.with_changes(agents=()))
    if layout.agents:
        table["agent"] = deal(table[~control], layout.agents).agent
    terms = Terms(
        model=stored.title,
        id_column=str(listed.people.ids.name),
        assumptions=request.assumptions,
        control=request.control,
        seed=seed,
        frozen_on=min(date.today(), read_out),
        read_out=read_out,
        author=author,
        synthetic=stored.dataset.synthetic,
    )
    return campaigns.create(stored.dataset, name, terms, table, control)
