"""Gradient boosting on binned columns that scores rows as it grows, and keeps no trees.

``Growth`` makes it follow the rules of scikit-learn's GBM, of XGBoost or of LightGBM. It is
quicker than they are on a fold of a few thousand rows because it visits only the cells that
differ from their column's commonest bin, and adds gradient and hessian as one integer.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from churn_core._types import Array
from churn_core.models.treatments import Rows
from churn_core.study.screening.binning import bin_columns, partition

_LOW = 0xFFFFFFFF


class Growth(NamedTuple):
    learning_rate: float
    leaves: int
    depth: int = 10_000
    penalty: float = 0.0
    least_hessian: float = 1e-3
    least_rows: int = 0
    subsample: float = 1.0
    # Friedman's GBM splits on the gradients' variance, and uses hessians only in the leaves.
    newton_splits: bool = True


class Binned(NamedTuple):
    """``cells[starts[i]:starts[i + 1]]`` are row i's slots in a histogram of all columns."""

    train: Array
    test: Array
    starts: Array
    cells: Array
    offsets: Array
    commonest: Array
    y: Array
    weights: Array


def prepare(rows: Rows, scored: Array, bins: int) -> Binned:
    columns = _distinct_columns(rows.X)
    train, test = bin_columns(rows.X[:, columns], scored[:, columns], bins)
    offsets = np.append(0, np.cumsum(train.max(axis=1).astype(np.int64) + 1))
    commonest = np.array([np.bincount(column).argmax() for column in train])
    kept = commonest != train.T
    starts = np.append(0, np.cumsum(kept.sum(axis=1))).astype(np.uint64)
    cells = (train.T + offsets[:-1])[kept].astype(np.uint32)
    y = rows.y.astype(float)
    weights = np.ones(len(y)) if rows.weights is None else rows.weights
    return Binned(train, test, starts, cells, offsets, commonest + offsets[:-1], y, weights)


def _distinct_columns(X: Array) -> list[int]:
    """A copied or mirrored column, such as the second level of two, offers no new split."""
    shifted = np.round(X - X[0], 9)
    signs = np.sign(shifted[np.argmax(shifted != 0, axis=0), np.arange(X.shape[1])])
    first: dict[bytes, int] = {}
    for j, column in enumerate((shifted * signs + 0.0).T):
        first.setdefault(column.tobytes(), j)
    return list(first.values())


def boost(data: Binned, growth: Growth, sizes: set[int], seed: int) -> dict[int, Array]:
    """The test rows' churn probabilities after each of ``sizes`` trees."""
    rng = np.random.default_rng(seed)
    rate = np.average(data.y, weights=data.weights)
    train, test = (np.full(bins.shape[1], np.log(rate / (1 - rate))) for bins in data[:2])
    # The largest factor at which the sums of either half of a packed integer cannot overflow.
    unit = 2.0**30 / data.weights.sum()
    histograms = np.empty((growth.leaves, data.offsets[-1]), np.int64)
    scores = {}
    for tree in range(1, max(sizes) + 1):
        weights = data.weights
        if growth.subsample < 1:
            weights = weights * (rng.random(len(train)) < growth.subsample)
        odds = np.exp(train.clip(-30, 30).astype(np.float32))
        _add_tree(data, growth, odds, weights, unit, histograms, train, test)
        if tree in sizes:
            scores[tree] = 1 / (1 + np.exp(-test.clip(-30, 30)))
    return scores


@njit(cache=True)
def _fill(histogram: Array, starts: Array, cells: Array, rows: Array, packed: Array) -> None:
    histogram[:] = 0
    for row in rows:
        value = packed[row]
        for i in range(starts[row], starts[row + np.uint32(1)]):
            histogram[cells[i]] += value


@njit(cache=True, error_model="numpy")
def _best_split(
    histogram: Array, offsets: Array, commonest: Array, total: int, least: int, penalty: float
) -> tuple[float, int, int, int]:
    """Gain, column, bin and the left-hand sums. Gradients are above bit 32, hessians below."""
    unsplit = float(total >> 32) ** 2 / ((total & _LOW) + penalty)
    best, column, cut, best_left = unsplit * (1 + 1e-9) + 1e-3, -1, 0, 0
    most = (total & _LOW) - least
    for j in range(len(commonest)):
        first, last = np.uint64(offsets[j]), np.uint64(offsets[j + 1])
        rest = total
        for slot in range(first, last):
            rest -= histogram[slot]
        histogram[commonest[j]] += rest
        left = 0
        for slot in range(first, last - np.uint64(1)):
            left += histogram[slot]
            right = total - left
            below, above = (left & _LOW) + penalty, (right & _LOW) + penalty
            score = float(left >> 32) ** 2 * above + float(right >> 32) ** 2 * below
            if (score > best * below * above * (1 + 1e-12)) & (least <= (left & _LOW) <= most):
                best, column, cut, best_left = score / (below * above), j, int(np.int64(slot)), left
    if column < 0:
        return 0.0, -1, 0, 0
    # Cut midway across the bins that no row of this node is in.
    following = cut + 1
    while histogram[following] == 0:
        following += 1
    return best - unsplit, column, int((cut + following - 1) // 2 - offsets[column]), best_left


@njit(cache=True, error_model="numpy")
def _add_tree(
    data: Binned,
    growth: Growth,
    odds: Array,
    weights: Array,
    unit: float,
    histograms: Array,
    train_scores: Array,
    test_scores: Array,
) -> None:
    packed, hessians = np.empty(len(odds), np.int64), np.empty(len(odds))
    for i in range(len(odds)):
        p = odds[i] / (1.0 + odds[i])
        hessians[i] = weights[i] * unit * p * (1 - p)
        mass = hessians[i] if growth.newton_splits else weights[i] * unit
        packed[i] = (np.int64(weights[i] * unit * (data.y[i] - p)) << 32) + np.int64(mass + 0.5)
    rows = np.arange(len(odds)).astype(np.uint32)
    scored = np.arange(len(test_scores)).astype(np.uint32)
    penalty = growth.penalty * unit + 1e-9

    # A row for each leaf: its training rows, its test rows, depth, sums, and its best split.
    leaves, gains = np.zeros((growth.leaves, 9), np.int64), np.zeros(growth.leaves)
    leaves[0, 1], leaves[0, 3], leaves[0, 5] = len(rows), len(scored), packed.sum()
    _fill(histograms[0], data.starts, data.cells, rows, packed)
    count, fresh = 1, (0, -1)
    while count < growth.leaves:
        for leaf in fresh:
            start, end, _, _, depth, total, _, _, _ = leaves[leaf]
            # LightGBM, too, counts a side's rows from its share of the hessian.
            by_rows = (growth.least_rows - 0.5) * (total & _LOW) / max(end - start, 1)
            least = int(max(growth.least_hessian * unit, by_rows, 1))
            if leaf >= 0 and depth < growth.depth and (total & _LOW) >= 2 * least:
                gains[leaf], leaves[leaf, 6], leaves[leaf, 7], leaves[leaf, 8] = _best_split(
                    histograms[leaf], data.offsets, data.commonest, total, least, penalty
                )
        parent = int(np.argmax(gains[:count]))
        if gains[parent] <= 0:
            break
        start, end, first, last, depth, total, column, cut, left = leaves[parent]
        middle = partition(rows, start, end, data.train[column], cut)
        split = partition(scored, first, last, data.test[column], cut)
        small = (start, middle, first, split, depth + 1, left)
        large = (middle, end, split, last, depth + 1, total - left)
        if middle - start > end - middle:
            small, large = large, small
        for i in range(6):
            leaves[parent, i], leaves[count, i] = large[i], small[i]
        gains[parent] = 0
        if depth + 1 < growth.depth:
            _fill(histograms[count], data.starts, data.cells, rows[small[0] : small[1]], packed)
            kept, taken = histograms[parent], histograms[count]
            for slot in range(len(kept)):
                kept[slot] -= taken[slot]
        count, fresh = count + 1, (parent, count)

    for leaf in range(count):
        own = rows[leaves[leaf, 0] : leaves[leaf, 1]]
        curvature = penalty
        for row in own:
            curvature += hessians[row]
        step = growth.learning_rate * (leaves[leaf, 5] >> 32) / curvature
        for row in own:
            train_scores[row] += step
        for row in scored[leaves[leaf, 2] : leaves[leaf, 3]]:
            test_scores[row] += step
