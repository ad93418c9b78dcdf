"""LightGBM's exact SHAP values, computed once for each way that rows pass through a tree."""

import re
from typing import Any

import numpy as np

from churn_core._types import Array

_WORTHWHILE_ROWS = 400
_MOST_SPLITS = 16


def contributions(booster: Any, X: Array) -> Array:
    """Equal to ``booster.predict(X, pred_contrib=True)``.

    A tree's values depend only on which side of each split a row falls. Small trees have few
    such patterns, so one row can stand for all that share its pattern.
    """
    trees = _splits(booster) if len(X) >= _WORTHWHILE_ROWS else []
    if not trees or max(len(features) for features, _, _ in trees) > _MOST_SPLITS:
        return np.asarray(booster.predict(X, pred_contrib=True, num_threads=1))
    columns = np.ascontiguousarray(X.T)
    has_blanks = np.isnan(columns).any(axis=1)
    total = np.zeros((X.shape[1] + 1, len(X)))
    for number, (features, thresholds, blank_left) in enumerate(trees):
        pattern = np.zeros(len(X), np.uint16)
        for feature, threshold, left in zip(features, thresholds, blank_left, strict=True):
            side = columns[feature] <= threshold
            if left and has_blanks[feature]:
                side |= np.isnan(columns[feature])
            pattern += pattern + side
        patterns = pattern.astype(np.intp)
        example = np.full(2 ** len(features), -1)
        example[patterns] = np.arange(len(X))
        seen = example >= 0
        values = booster.predict(
            X[example[seen]],
            start_iteration=number,
            num_iteration=1,
            pred_contrib=True,
            num_threads=1,
        )
        rows = (np.cumsum(seen) - 1)[patterns]
        for feature in set(features):
            total[feature] += values[:, feature].take(rows)
        total[-1] += values[0, -1]
    return total.T


def _splits(booster: Any) -> list[tuple[list[int], list[float], list[bool]]]:
    """Each tree's split columns, thresholds, and whether a blank goes left."""
    text = booster.model_to_string()
    fields = (
        re.findall(f"^{name}=(.*)$", text, re.MULTILINE)
        for name in ("split_feature", "threshold", "decision_type")
    )
    trees = []
    for features, thresholds, kinds in zip(*fields, strict=True):
        cuts = [float(cut) for cut in thresholds.split()]
        # Bit 3 marks a split that saw blanks and bit 1 their side; any other reads them as zero.
        left = [
            bool(int(k) & 2) if int(k) & 8 else cut >= 0
            for k, cut in zip(kinds.split(), cuts, strict=True)
        ]
        trees.append(([int(feature) for feature in features.split()], cuts, left))
    return trees
