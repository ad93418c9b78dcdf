"""Scoring all trees at once, by the bit masks of Lucchese and others' QuickScorer.

A value in one column rules out some leaves of every tree, and a row ends in each tree's leftmost
leaf that none of its values rules out. So scoring is one table look-up for each column.
"""

from dataclasses import dataclass

import numpy as np

from churn_core._types import Array
from churn_core.models.blend.flat_trees import MOST_LEAVES, FlatTrees

# Columns with few thresholds share a table of up to this many rows, which saves look-ups.
_LARGEST_TABLE = 128
# Rows times trees in one pass: few enough to stay in the processor's cache.
_CELLS = 100_000


@dataclass(frozen=True)
class _Table:
    """``ruled_out[slot, tree]`` has a bit for each leaf that rows in that slot cannot reach."""

    thresholds: dict[int, Array]
    ruled_out: Array

    def slots(self, X: Array) -> Array:
        """Each row's slot: its bin in each column, as the digits of one number."""
        slots = np.zeros(len(X), np.intp)
        for column, thresholds in self.thresholds.items():
            x = X[:, column]
            bins = np.isnan(x) * np.uint8(len(thresholds) + 1)
            for threshold in thresholds:
                bins += (x > threshold).view(np.uint8)
            slots *= len(thresholds) + 2
            slots += bins
        return slots

    def joined(self, other: "_Table") -> "_Table":
        """One table for every pair of this one's slots and the other's."""
        pairs = self.ruled_out[:, None] | other.ruled_out
        return _Table(self.thresholds | other.thresholds, pairs.reshape(-1, pairs.shape[-1]))


class QuickScorer:
    """Gives LightGBM's raw scores, to rounding, with NumPy alone."""

    def __init__(self, trees: FlatTrees) -> None:
        self._leaf_values = trees.leaf_values
        columns = [_column_table(trees, column) for column in np.unique(trees.splits["column"])]
        self._tables: list[_Table] = []
        for table in sorted(columns, key=lambda table: len(table.ruled_out)):
            size = len(table.ruled_out)
            if self._tables and len(self._tables[-1].ruled_out) * size <= _LARGEST_TABLE:
                table = self._tables.pop().joined(table)
            self._tables.append(table)

    def log_odds(self, X: Array) -> Array:
        """The sum of each row's leaf values."""
        trees = len(self._leaf_values)
        slots = [table.slots(X) for table in self._tables]
        before_first_leaf = np.arange(trees) * MOST_LEAVES - 1
        scores = np.empty(len(X))
        step = _CELLS // trees + 1
        for start in range(0, len(X), step):
            rows = slice(start, start + step)
            ruled_out = np.zeros((len(scores[rows]), trees), np.uint16)
            for table, own in zip(self._tables, slots, strict=True):
                ruled_out |= table.ruled_out.take(own[rows], axis=0)
            # Adding one flips every bit up to and including the lowest that is clear.
            leaf_number = np.bitwise_count(ruled_out ^ (ruled_out + 1))
            scores[rows] = self._leaf_values.take(before_first_leaf + leaf_number).sum(axis=1)
        return scores


def _column_table(trees: FlatTrees, column: int) -> _Table:
    """A slot for each gap between the column's thresholds, and a last one for blanks."""
    splits = trees.splits[trees.splits["column"] == column]
    thresholds, position = np.unique(splits["threshold"], return_inverse=True)
    ruled_out = np.zeros((len(thresholds) + 2, len(trees.leaf_values)), np.uint16)
    np.bitwise_or.at(ruled_out, (position + 1, splits["tree"]), splits["left_leaves"])
    ruled_out[:-1] = np.bitwise_or.accumulate(ruled_out[:-1])
    blank_right = splits[~splits["blank_left"]]
    np.bitwise_or.at(ruled_out[-1], blank_right["tree"], blank_right["left_leaves"])
    return _Table({column: thresholds}, ruled_out)
