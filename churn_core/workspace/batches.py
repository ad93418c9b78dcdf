"""Later customer files, stored in the terms of the training file."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path

import pandas as pd

from churn_core._types import Value
from churn_core.data.findings import Finding
from churn_core.data.options import Kind
from churn_core.data.parsing.columns import kind_of
from churn_core.workspace import datasets
from churn_core.workspace.datasets import Dataset
from churn_core.workspace.store import Workspace, now

# Beside the file's own columns. No header can clash with it, because headers are trimmed.
LABEL = " label"


class Summary(Value):
    rows: int
    as_of: date | None
    kinds: dict[str, Kind]
    findings: tuple[Finding, ...]
    observed: int = 0
    leavers: int = 0
    previous: str | None = None


@dataclass(frozen=True)
class Batch:
    """``customers`` is the file. ``observed`` is customers as known before, with what they did."""

    workspace: Workspace
    id: str
    name: str = field(repr=False)
    created: str = field(repr=False)
    weekly: bool = field(repr=False)
    summary: Summary = field(repr=False)

    @property
    def folder(self) -> Path:
        return self.workspace.root / "batches" / self.id

    @cached_property
    def customers(self) -> pd.DataFrame:
        return self._read("customers")

    @cached_property
    def observed(self) -> pd.DataFrame:
        return self._read("observed")

    def _read(self, name: str) -> pd.DataFrame:
        categories = [column for column, kind in self.summary.kinds.items() if kind == "category"]
        return datasets.read_table(self.folder / f"{name}.parquet", categories)


def kinds(table: pd.DataFrame) -> dict[str, Kind]:
    return {name: kind_of(table[name]) for name in table.columns if name != LABEL}


def key_of(dataset: Dataset, customers: pd.DataFrame, weekly: bool) -> str:
    return datasets.table_digest(customers, dataset.lineage, str(weekly))


def save(dataset: Dataset, batch: Batch, customers: pd.DataFrame, observed: pd.DataFrame) -> None:
    datasets.write_table(customers, batch.folder / "customers.parquet")
    datasets.write_table(observed, batch.folder / "observed.parquet")
    dataset.workspace.insert(
        "batches",
        id=batch.id,
        name=batch.name,
        created=now(),
        lineage=dataset.lineage,
        weekly=batch.weekly,
        summary=batch.summary.model_dump_json(),
    )


def of_dataset(dataset: Dataset) -> list[Batch]:
    """Oldest first, and only those that hold all that the dataset's models need."""
    rows = dataset.workspace.query(
        "SELECT * FROM batches WHERE lineage = ? ORDER BY rowid", dataset.lineage
    )
    needed = {c.name: c.kind for c in dataset.profile.columns if c.role == "feature"}
    ratios = {ratio.name: "number" for ratio in dataset.roles.ratios}
    batches = [
        Batch(
            dataset.workspace,
            row["id"],
            row["name"],
            row["created"],
            bool(row["weekly"]),
            Summary.model_validate_json(row["summary"]),
        )
        for row in rows
    ]
    return [batch for batch in batches if (needed | ratios).items() <= batch.summary.kinds.items()]
