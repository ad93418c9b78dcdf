"""What the forest and the booster share: columns as bin numbers, and splitting rows by them."""

import numpy as np
from numba import njit

from churn_core._types import Array
from churn_core.data.summaries.bands import edges

BINS = 64


def bin_columns(train: Array, test: Array) -> tuple[Array, Array]:
    """Both sets as bin numbers, a column to a row. The training rows decide the bins."""
    binned = np.empty((train.shape[1], len(train) + len(test)), np.uint8)
    for j, column in enumerate(train.T):
        distinct = np.unique(column)
        ends = edges(column, BINS)
        cuts = (ends + distinct[np.searchsorted(distinct, ends, side="right")]) / 2
        binned[j] = np.searchsorted(cuts, np.append(column, test[:, j]))
    return binned[:, : len(train)].copy(), binned[:, len(train) :].copy()


@njit(inline="always")
def high_half(packed: int) -> int:
    """The first of two sums kept in one integer."""
    return packed >> 32


@njit(inline="always")
def low_half(packed: int) -> int:
    """The second of two sums kept in one integer, which is never negative."""
    return packed & 0xFFFFFFFF


@njit(cache=True)
def partition(rows: Array, start: int, end: int, column: Array, cut: int) -> int:
    """Move the rows whose bin is at most ``cut`` to the front, and say where the others start."""
    middle = np.uint64(start)
    for i in range(np.uint64(start), np.uint64(end)):
        row = rows[i]
        rows[i] = rows[middle]
        rows[middle] = row
        middle += np.uint64(column[row] <= cut)
    return int(np.int64(middle))
