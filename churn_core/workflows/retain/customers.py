"""Finding customers, and hiding who they are."""

import hashlib
from collections.abc import Collection

import numpy as np
import pandas as pd

from churn_core._types import Array, Value
from churn_core.data.conditions import Condition, all_hold
from churn_core.data.roles import Roles
from churn_core.workflows.population import Population

ACTIVE = "Active customers"
# The holdout's outcomes, each as (left, flagged).
CASES = {"Caught churners": (1, True), "Missed churners": (1, False), "False alarms": (0, True)}
HIDDEN = "•••"


class Search(Value):
    text: str = ""
    view: str = ACTIVE
    conditions: tuple[Condition, ...] = ()
    sort_by: str | None = None
    ascending: bool = False


def find(people: Population, search: Search) -> Array:
    rows = people.by_risk
    if search.view in CASES:
        left, flagged = CASES[search.view]
        held = people.stored.rows.holdout.to_numpy()
        rows = np.flatnonzero(held & (people.labels == left) & (people.flagged == flagged))
        rows = rows[np.argsort(-people.probability[rows], kind="stable")]
    kept = all_hold(search.conditions, people.table)
    if text := search.text.strip():
        searched = [people.ids, *(people.table[name] for name in contact_columns(people))]
        hits = [
            column.astype("str").str.contains(text, case=False, regex=False) for column in searched
        ]
        kept &= np.any(hits, axis=0)
    rows = rows[kept[rows]]
    if search.sort_by:
        column = people.table[search.sort_by].iloc[rows]
        return column.sort_values(ascending=search.ascending, kind="stable").index.to_numpy()
    return rows[::-1] if search.ascending else rows


def contact_columns(people: Population) -> list[str]:
    return [
        name
        for name in people.roles.contacts
        if name in people.table.columns and name != people.roles.id
    ]


def listing(people: Population, rows: Array, columns: list[str]) -> pd.DataFrame:
    shown = people.table.iloc[rows][
        [name for name in dict.fromkeys(columns) if name != people.ids.name]
    ]
    front = people.ids.iloc[rows].to_frame().assign(churn_probability=people.probability[rows])
    return front.join(shown.drop(columns=front.columns, errors="ignore")).reset_index(drop=True)


def alias(customer: object) -> str:
    return "Customer " + hashlib.sha256(str(customer).encode()).hexdigest()[:5].upper()


def identifying(roles: Roles) -> set[str]:
    return {
        *roles.contacts,
        *(name for name, why in roles.excluded.items() if why in ("id_column", "free_text")),
    }


def mask(table: pd.DataFrame, ids: Collection[str], hidden: Collection[str]) -> pd.DataFrame:
    masked = table.copy()
    for name in table.columns:
        if name in ids:
            masked[name] = table[name].map(alias)
        elif name in hidden:
            masked[name] = HIDDEN
    return masked
