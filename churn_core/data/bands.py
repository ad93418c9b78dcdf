"""Any column as a few labelled bands, and rates with their intervals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from churn_core._types import Array
from churn_core.data import wording
from churn_core.data.columns import kind_of

BLANK = "(blank)"
OTHER = "(other)"
Z95 = 1.959964


@dataclass(frozen=True)
class Bands:
    codes: Array
    labels: list[str]


def to_floats(column: pd.Series) -> Array:
    """Numbers as they are, dates as days, levels as codes; blanks as NaN."""
    if kind_of(column) == "number":
        return column.to_numpy()
    if kind_of(column) == "date":
        return (column - pd.Timestamp(0)).dt.days.to_numpy(float, na_value=np.nan)
    codes = column.astype("category").cat.codes.to_numpy()
    return np.where(codes < 0, np.nan, codes)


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


def wilson(hits: Array | float, trials: Array | float, z: float = Z95) -> tuple[Array, Array]:
    """Wilson's score interval for a rate."""
    trials = np.maximum(trials, 1e-12)
    rate = hits / trials
    centre = (rate + z**2 / (2 * trials)) / (1 + z**2 / trials)
    half = z * np.sqrt(rate * (1 - rate) / trials + z**2 / (4 * trials**2)) / (1 + z**2 / trials)
    return np.clip(centre - half, 0, rate), np.clip(centre + half, rate, 1)


def rates(bands: Bands, churned: Array) -> pd.DataFrame:
    customers = np.bincount(bands.codes, minlength=len(bands.labels))
    churners = np.bincount(bands.codes, churned, minlength=len(bands.labels))
    low, high = wilson(churners, customers)
    rate = churners / np.maximum(customers, 1)
    columns = {"customers": customers, "churners": churners.astype(int), "rate": rate}
    return pd.DataFrame({"band": bands.labels, **columns, "low": low, "high": high})


def auc(churned: Array, scores: Array) -> float:
    """ROC-AUC from mid-ranks. It spares reading a file the import of scikit-learn."""
    positives = int(churned.sum())
    if positives in (0, len(churned)):
        return float("nan")
    ranks = pd.Series(scores).rank().to_numpy()
    wins = ranks[churned == 1].sum() - positives * (positives + 1) / 2
    return float(wins / (positives * (len(churned) - positives)))


def single_column_auc(column: pd.Series, churned: Array) -> float:
    """How well a column alone separates the classes, cross-validated over five folds."""
    values = to_floats(column)
    ordered = kind_of(column) in ("number", "date")
    codes = (
        digitise(values, edges(values, 32)) if ordered else np.nan_to_num(values + 1).astype(int)
    )
    folds = np.empty(len(codes), int)
    shuffled = np.random.default_rng(0).permutation(len(codes))
    folds[shuffled[np.argsort(churned[shuffled], kind="stable")]] = np.arange(len(codes)) % 5
    scores = np.empty(len(codes))
    size = codes.max() + 1
    for fold in range(5):
        train = folds != fold
        hits = np.bincount(codes[train], churned[train], size) + 2 * churned.mean()
        scores[~train] = (hits / (np.bincount(codes[train], minlength=size) + 2))[codes[~train]]
    binned = auc(churned, scores)
    if not ordered or np.isnan(values).all():
        return binned
    # Bins blunt a column that separates by order alone; its ranks need no fitting.
    ranked = auc(churned, np.nan_to_num(values, nan=float(np.nanmedian(values))))
    return max(binned, ranked, 1 - ranked)
