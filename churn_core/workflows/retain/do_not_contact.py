"""The customers who asked not to be contacted."""

from pathlib import Path

from churn_core.data.names import match, require
from churn_core.data.options import ReadOptions
from churn_core.data.parsing.columns import type_columns
from churn_core.data.parsing.levels import as_text
from churn_core.data.roles.identity import identifiers
from churn_core.data.roles.lookup import first
from churn_core.data.sources.raw import Files
from churn_core.data.wording import count
from churn_core.workflows.actor import Actor, Right
from churn_core.workspace.datasets import Dataset


def entries(dataset: Dataset) -> tuple[str, ...]:
    return tuple(dataset.workspace.setting(f"do-not-contact:{dataset.base}", ()))


def save(dataset: Dataset, customers: list[str], actor: Actor) -> None:
    actor.require(Right.RUN_CAMPAIGNS)
    listed = sorted({customer.strip() for customer in customers} - {""})
    dataset.workspace.set_setting(f"do-not-contact:{dataset.base}", listed)
    dataset.workspace.log(
        actor.name, f"Set the do-not-contact list to {count(len(listed), 'customer')}"
    )


def read_ids(path: Path, id_name: str) -> list[str]:
    """The ids in a file. In a file of one column the first line counts too: it may be no header."""
    raw = Files.of(path).read(ReadOptions(keep_totals=True)).cells
    if raw.num_columns == 1:
        return [*raw.column_names, *as_text(raw[0]).dropna()][
            match(id_name, raw.column_names) is not None :
        ]
    name = match(id_name, raw.column_names) or first(
        identifiers(type_columns(raw, ReadOptions()).table)
    )
    return list(as_text(raw[name or require(id_name, raw.column_names)]).dropna())
