"""Scoring trees without branching, by the bit masks of Lucchese and others' QuickScorer."""

from typing import Any

import numpy as np
from numba import njit
from numba.cpython.unsafe import numbers

from churn_core._types import Array

_BLOCK = 512
trailing_zeros: Any = numbers.trailing_zeros


@njit(cache=True, nogil=True)
def score(
    columns: Array,
    starts: Array,
    features: Array,
    thresholds: Array,
    blank_left: Array,
    left_leaves: Array,
    leaf_values: Array,
) -> Array:
    """Every split is tested for every row; the row's leaf is the leftmost not ruled out."""
    scores = np.zeros(columns.shape[1])
    ruled_out = np.zeros(_BLOCK, np.int64)
    for first in range(0, len(scores), _BLOCK):
        total = scores[first : first + _BLOCK]
        for tree in range(len(leaf_values)):
            for split in range(starts[tree], starts[tree + 1]):
                x = columns[features[split]][first : first + _BLOCK]
                cut, leaves = thresholds[split], left_leaves[split]
                if blank_left[split]:
                    for i in range(len(x)):
                        ruled_out[i] |= leaves if x[i] > cut else 0
                else:
                    for i in range(len(x)):
                        ruled_out[i] |= 0 if x[i] <= cut else leaves
            values = leaf_values[tree]
            for i in range(len(total)):
                total[i] += values[np.uint64(trailing_zeros(~ruled_out[i]))]
                ruled_out[i] = 0
    return scores
