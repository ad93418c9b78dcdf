"""Columns that give the answer away."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from churn_core._types import Array
from churn_core.data import vocabulary, wording
from churn_core.data.findings import Finding, found
from churn_core.data.parsing.columns import kind_of, to_floats
from churn_core.data.summaries.separation import single_column_auc

# In real files leaks measured 0.94 or more and honest columns 0.88 or less, to two decimals.
LEAK_AUC = 0.935
SUSPECT_AUC = 0.885
_FEWEST_CHURNERS = 10


def find_leak(column: pd.Series, churned: Array) -> Finding | None:
    """A finding whose code starts with ``leak_`` excludes its column; others only warn."""
    name = str(column.name)
    values = np.nan_to_num(to_floats(column), nan=-np.inf)
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    churners = np.bincount(codes, churned)
    if len(distinct) < 2 or min(churned.sum(), (1 - churned).sum()) < 3:
        return None
    agreement = np.maximum(churners, counts - churners).sum() / len(churned)
    if len(distinct) <= 12 and agreement == 1 and len(churned) >= 4 * len(distinct):
        return _leak("leak_copy", name, "is a copy of the target: each value has one outcome")
    if evidence := _only_for_churners(column, distinct, counts, churners):
        return _leak("leak_only_churners", name, evidence)
    if churned.sum() < _FEWEST_CHURNERS:
        return None
    auc = single_column_auc(column, churned)
    says_forecast = vocabulary.says(vocabulary.FORECAST, name)
    if says_forecast and auc > 0.7 and vocabulary.says(f"{vocabulary.LEFT}|predict|propens", name):
        return _leak("leak_score", name, f"looks like another model's score (AUC {auc:.2f} alone)")
    if auc >= LEAK_AUC:
        return _leak("leak_separates", name, f"alone nearly separates the classes (AUC {auc:.2f})")
    if auc >= SUSPECT_AUC:
        message = (
            f'"{name}" alone predicts churn unusually well (AUC {auc:.2f}). It is kept: '
            "exclude it if it is only known once a customer has left."
        )
        return found("possible_leak", "warning", message, name)
    return None


def excludes(finding: Finding) -> bool:
    return finding.code.startswith("leak_")


def _leak(code: str, name: str, evidence: str) -> Finding:
    return found(code, "warning", f'"{name}" {evidence}.', name)


def _only_for_churners(
    column: pd.Series, distinct: Array, counts: Array, churners: Array
) -> str | None:
    """Evidence that all but one value, blank or a placeholder, belong to churners alone."""
    usual = int(np.argmax(counts - churners))
    rows, hits = counts.sum() - counts[usual], churners.sum() - churners[usual]
    blank = distinct[usual] == -np.inf
    by_chance = (churners.sum() / counts.sum()) ** hits
    if hits < 0.98 * rows or by_chance > 1e-4 or (not blank and hits < 0.25 * churners.sum()):
        return None
    example = column[to_floats(column) == distinct[usual]]
    state = "filled" if blank else f'other than "{wording.cell(example.iloc[0])}"'
    return f"is {state} only for churners ({hits:,.0f} of {wording.count(rows, 'row')} checked)"


def pure_regions(column: pd.Series, churned: Array) -> Iterator[Finding]:
    """Levels, or ends of a range, in which every single customer left."""
    name = str(column.name)
    stayers = column[churned == 0]
    if kind_of(column) in ("number", "date"):
        low, high = column[column < stayers.min()], column[column > stayers.max()]
        regions = {
            f"is at most {wording.cell(low.max())}": len(low),
            f"is at least {wording.cell(high.min())}": len(high),
        }
    else:
        counts = column[~column.isin(stayers.unique())].value_counts().head(3)
        regions = {f'is "{level}"': rows for level, rows in counts.items()}
    regions["is blank"] = 0 if stayers.isna().any() else int(column.isna().sum())
    for region, rows in regions.items():
        if rows >= max(20, 0.05 * churned.sum()) and churned.mean() ** rows < 1e-6:
            message = (
                f'All {rows:,} customers whose "{name}" {region} left. If those who stayed were '
                "filtered out of the file, the model will learn the filter."
            )
            yield found("all_churn_region", "warning", message, name)
