"""LightGBM's SHAP values of a few rows, without the second that importing LightGBM takes.

A leaf's path tests a few columns. For each, a row either passes (1) or not (0), and a known share
of the training rows passed. The column's Shapley value in that leaf is

    leaf value × (passes − share) × ∫₀¹ Π (share + t × (passes − share)) dt

with the product over the path's other columns.
"""

import numpy as np

from churn_core._types import Array
from churn_core.models.blend.flat_trees import MOST_LEAVES, FlatTrees

# Gauss–Legendre quadrature, moved to [0, 1]. It is exact for the longest possible path.
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(MOST_LEAVES // 2)
_POINTS, _WEIGHTS = (_NODES + 1) / 2, _NODE_WEIGHTS / 2


class PathShap:
    """A *step* is one split on one leaf's path; a *test* is a path's steps on one column."""

    def __init__(self, trees: FlatTrees) -> None:
        bits = (1 << np.arange(MOST_LEAVES)).astype(np.uint16)
        below = trees.splits["left_leaves"] | trees.splits["right_leaves"]
        split, leaf = np.nonzero(below[:, None] & bits)
        paths = trees.splits["tree"][split] * MOST_LEAVES + leaf
        order = np.lexsort((trees.splits["column"][split], paths))
        self._steps, paths = trees.splits[split[order]], paths[order]
        self._turns_left = (self._steps["left_leaves"] & bits[leaf[order]]) > 0

        columns, left_share = self._steps["column"], self._steps["left_share"]
        changes = np.diff(paths, prepend=-1) | np.diff(columns, prepend=-1)
        self._first_steps = np.flatnonzero(changes)
        step_shares = np.where(self._turns_left, left_share, 1 - left_share)
        self._shares = np.multiply.reduceat(step_shares, self._first_steps)
        self._columns = columns[self._first_steps]
        leaves, self._first_tests, self._path_of_test = np.unique(
            paths[self._first_steps], return_index=True, return_inverse=True
        )
        self._leaf_values = trees.leaf_values.take(leaves)
        # A tree with no split adds its one leaf to the base.
        stumps = np.delete(trees.leaf_values[:, 0], trees.splits["tree"]).sum()
        self._base = stumps + self._leaf_values @ np.multiply.reduceat(
            self._shares, self._first_tests
        )

    def values(self, x: Array) -> Array:
        """Each column's part in one row's log-odds, and the base last."""
        value = x[self._steps["column"]]
        goes_left = np.where(
            np.isnan(value), self._steps["blank_left"], value <= self._steps["threshold"]
        )
        passes = np.logical_and.reduceat(goes_left == self._turns_left, self._first_steps)
        surprise = passes - self._shares
        factors = self._shares + _POINTS[:, None] * surprise
        products = self._leaf_values * np.multiply.reduceat(factors, self._first_tests, axis=1)
        by_test = surprise * (_WEIGHTS @ (products[:, self._path_of_test] / factors))
        return np.append(np.bincount(self._columns, by_test, len(x)), self._base)
