"""Shapley values of any scoring function, estimated from a fixed number of random walks."""

from collections.abc import Callable

import numpy as np

from churn_core._types import Array

WALKS = 24
_CELLS_AT_ONCE = 2_000_000


def sampled_shap(log_odds: Callable[[Array], Array], X: Array, background: Array) -> Array:
    """Each feature's part in each row's log-odds, and the base last.

    A walk starts at a row of ``background`` and takes the customer's values one at a time, in a
    random order, so its steps add up exactly. Half of the walks reverse the others' order. This
    is ``shap.PermutationExplainer``'s method, at one background row a walk instead of all.
    """
    walks, features = background.shape
    in_order = np.tile(np.arange(features), (walks // 2, 1))
    switched_at = np.random.default_rng(0).permuted(in_order, axis=1)
    switched_at = np.vstack([switched_at, features - 1 - switched_at])
    # Indexed by walk, step and feature.
    switched = switched_at[:, None, :] < np.arange(features + 1)[:, None]
    blocks = min(len(X), len(X) * switched.size // _CELLS_AT_ONCE + 1)
    parts = []
    for rows in np.array_split(X, blocks):
        steps = np.where(switched, rows[:, None, None, :], background[:, None, :])
        scores = log_odds(steps.reshape(-1, features)).reshape(steps.shape[:3])
        values = np.take_along_axis(np.diff(scores), switched_at[None], axis=2).mean(axis=1)
        parts.append(np.column_stack([values, scores[:, :, 0].mean(axis=1)]))
    return np.vstack(parts)
