"""Any column as a few labelled bands, and the churn rate in each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from churn_core._types import Array
from churn_core.data import wording
from churn_core.data.parsing.columns import kind_of, to_floats
from churn_core.data.summaries.intervals import wilson

BLANK = "(blank)"
OTHER = "(other)"


@dataclass(frozen=True)
class Bands:
    codes: Array
    labels: list[str]


def edges(values: Array, most: int) -> Array:
    """Upper ends of up to ``most`` bins of about equal size, less the last bin's."""
    known = values[~np.isnan(values)]
    distinct = np.unique(known)
    if len(distinct) <= most:
        return distinct[:-1]
    cuts = np.unique(np.quantile(known, np.arange(1, most) / most, method="lower"))
    return cuts[cuts < distinct[-1]]


def digitise(values: Array, cuts: Array) -> Array:
    """Bin numbers, with blanks in a bin of their own at the end."""
    return np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values))


def band(column: pd.Series, most: int = 8, most_levels: int = 15) -> Bands:
    values = to_floats(column)
    if kind_of(column) in ("number", "date"):
        codes = digitise(values, edges(values, most))
        ranges = column.groupby(codes).agg(["min", "max"])
        labels = {code: _range(low, high) for code, low, high in ranges.itertuples()}
    else:
        levels = column.astype("category").cat.categories
        codes = np.nan_to_num(values, nan=len(levels) + 1).astype(int)
        counts = np.bincount(codes, minlength=len(levels) + 2)[: len(levels)]
        rare = np.argsort(-counts, kind="stable")[most_levels:]
        codes[np.isin(codes, rare)] = len(levels)
        labels = dict(enumerate([*levels, OTHER, BLANK]))
    used = np.flatnonzero(np.bincount(codes))
    return Bands(np.searchsorted(used, codes), [labels[code] for code in used])


def _range(low: object, high: object) -> str:
    if pd.isna(low):
        return BLANK
    return wording.cell(low) if low == high else f"{wording.cell(low)} to {wording.cell(high)}"


def rates(bands: Bands, churned: Array) -> pd.DataFrame:
    customers = np.bincount(bands.codes, minlength=len(bands.labels))
    churners = np.bincount(bands.codes, churned, minlength=len(bands.labels))
    low, high = wilson(churners, customers)
    rate = churners / np.maximum(customers, 1)
    columns = {"customers": customers, "churners": churners.astype(int), "rate": rate}
    return pd.DataFrame({"band": bands.labels, **columns, "low": low, "high": high})
