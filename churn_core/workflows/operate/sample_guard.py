"""Keeping real customers out of the synthetic samples, which resetting the demo deletes."""

import pandas as pd

from churn_core.data.ids import IdIndex
from churn_core.errors import ChurnError
from churn_core.workspace.datasets import Dataset

_LEAST_KNOWN = 0.25


def refuse_real_customers(dataset: Dataset, table: pd.DataFrame, file_name: str) -> None:
    """A batch joins a sample's history only if it lists the sample's own made-up customers."""
    if not dataset.synthetic:
        return
    key = dataset.roles.id
    if key in table.columns:
        known = IdIndex(dataset.prepared.table[key]).find(table[key]) >= 0
        if known.mean() >= _LEAST_KNOWN:
            return
    raise ChurnError(
        f'"{file_name}" does not list the made-up customers of "{dataset.name}", so it was not '
        "added to that sample, whose model says nothing about real people. Train a model of your "
        "own first: upload your customers on the Data page."
    )
