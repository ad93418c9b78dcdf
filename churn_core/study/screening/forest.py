"""A random forest on binned columns that scores rows as it grows, at every size and depth.

It samples rows and columns and splits by Gini impurity as scikit-learn's forest does, but
chooses among at most 64 thresholds a column and keeps no trees.
"""

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from churn_core._types import Array
from churn_core.models.treatments import Rows
from churn_core.study.screening.binning import bin_columns, partition

BINS = 64
UNLIMITED = 10_000


def forest_scores(
    rows: Rows, test: Array, tried: int, sizes: list[int], depths: list[int], seed: int
) -> dict[tuple[int, int], Array]:
    """Churn probabilities for each number of trees and depth, trying ``tried`` columns a split.

    ``depths[i]`` is the depth needed up to ``sizes[i]`` trees.
    """
    train_bins, test_bins = bin_columns(rows.X, test, BINS)
    limits = np.unique(depths)
    totals = np.zeros((len(limits), len(test)))
    # Weights act as in scikit-learn: on a row's chance of being drawn.
    weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
    tickets = np.repeat(np.arange(len(weights)), np.rint(16 * weights / weights.min()).astype(int))
    y = rows.y.astype(np.int64)
    rng = np.random.default_rng(seed)
    scores: dict[tuple[int, int], Array] = {}
    for tree in range(1, max(sizes) + 1):
        times = np.bincount(rng.choice(tickets, len(y)), minlength=len(y))
        deepest = max(depth for size, depth in zip(sizes, depths, strict=True) if size >= tree)
        state = rng.integers(1, 2**63, dtype=np.uint64)
        _grow(
            train_bins, times, times * y, test_bins, tried, limits[limits <= deepest], state, totals
        )
        if tree in sizes:
            scores |= {
                (tree, int(d)): totals[i] / tree for i, d in enumerate(limits) if d <= deepest
            }
    return scores


@njit(cache=True)
def _mix(state: np.uint64) -> np.uint64:
    """The SplitMix64 step. A node's draws depend on its path alone, not on the depth grown."""
    z = state + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@njit(cache=True, error_model="numpy")
def _best_cut(
    column: Array, rows: Array, packed: Array, total: int, histogram: Array
) -> tuple[float, int, int]:
    """Gain, bin and left-hand counts. Counts are packed: rows above bit 32, churners below."""
    occupied = np.uint64(0)
    for row in rows:
        histogram[column[row]] += packed[row]
        occupied |= np.uint64(1) << np.uint64(column[row])
    best, cut, best_left, left = -1.0, -1, 0, 0
    while occupied:
        at = np.int64(trailing_zeros(occupied))
        occupied &= occupied - np.uint64(1)
        left += histogram[at]
        histogram[at] = 0
        if occupied:
            right = total - left
            gain = (left & 0xFFFFFFFF) ** 2 / (left >> 32) + (right & 0xFFFFFFFF) ** 2 / (
                right >> 32
            )
            if gain > best:
                best, cut, best_left = (
                    gain,
                    int(at + np.int64(trailing_zeros(occupied)) - 1) // 2,
                    left,
                )
    return best, int(cut), best_left


@njit(cache=True, error_model="numpy")
def _grow(
    train: Array,
    times: Array,
    churners: Array,
    test: Array,
    tried: int,
    limits: Array,
    state: np.uint64,
    totals: Array,
) -> None:
    packed = (times << 32) + churners
    rows = np.flatnonzero(times).astype(np.uint32)
    scored = np.arange(test.shape[1]).astype(np.uint32)
    histogram = np.zeros(BINS, np.int64)
    order = np.empty(len(train), np.int64)
    stack = [(0, len(rows), 0, len(scored), 0, packed.sum(), np.uint64(state))]
    while stack:
        start, end, first, last, depth, total, state = stack.pop()
        size, left_us = total >> 32, total & 0xFFFFFFFF
        best, feature, cut, left = -1.0, -1, -1, 0
        if 0 < left_us < size and depth < limits[-1]:
            for i in range(len(order)):
                order[i] = i
            for i in range(len(order)):
                if i >= tried and feature >= 0:
                    break
                state = _mix(state)
                pick = i + np.int64(
                    ((state >> np.uint64(32)) * np.uint64(len(order) - i)) >> np.uint64(32)
                )
                order[i], order[pick] = order[pick], order[i]
                gain, at, counts = _best_cut(
                    train[order[i]], rows[start:end], packed, total, histogram
                )
                if gain > best:
                    best, feature, cut, left = gain, order[i], at, counts
        for level in range(len(limits)):
            if limits[level] == depth or (feature < 0 and limits[level] > depth):
                for i in range(first, last):
                    totals[level, scored[i]] += left_us / size
        if feature >= 0:
            middle = partition(rows, start, end, train[feature], cut)
            split = partition(scored, first, last, test[feature], cut)
            # A branch that no scored row reaches cannot change a score.
            if split > first:
                stack.append((start, middle, first, split, depth + 1, left, _mix(state)))
            if last > split:
                stack.append((middle, end, split, last, depth + 1, total - left, _mix(~state)))
