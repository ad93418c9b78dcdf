"""LightGBM's own scores and SHAP values, several times sooner for many rows and small trees."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from churn_core._types import Array

MOST_LEAVES = 16
# Below these, setting up costs more than LightGBM's row-by-row walk.
_ROWS_FOR_SCORES = 2_500
_ROWS_FOR_SHAP = 400


class Splits(NamedTuple):
    """Tree t owns the splits from ``starts[t]``. Going right at one rules out ``left_leaves``."""

    starts: Array
    features: Array
    thresholds: Array
    blank_left: Array
    left_leaves: Array
    leaf_values: Array


@dataclass(frozen=True)
class Trees:
    booster: Any

    @cached_property
    def _splits(self) -> Splits | None:
        return _parse(self.booster.model_to_string())

    def log_odds(self, X: Array) -> Array:
        if len(X) < _ROWS_FOR_SCORES or self._splits is None:
            return self.booster.predict(np.ascontiguousarray(X), raw_score=True, num_threads=1)
        from churn_core.models.blend.quickscorer import score

        return score(np.ascontiguousarray(X.T), *self._splits)

    def shap(self, X: Array) -> Array:
        """A tree's values depend only on which side of each split a row falls.

        Small trees have few such patterns, so one row stands for all that share its pattern.
        """
        X = np.ascontiguousarray(X)
        if len(X) < _ROWS_FOR_SHAP or (splits := self._splits) is None:
            return self.booster.predict(X, pred_contrib=True, num_threads=1)
        columns = np.ascontiguousarray(X.T)
        total = np.zeros((X.shape[1] + 1, len(X)))
        for tree, (first, last) in enumerate(pairwise(splits.starts)):
            pattern = np.zeros(len(X), np.uint16)
            for i in range(first, last):
                x, cut = columns[splits.features[i]], splits.thresholds[i]
                pattern += pattern + (x > cut if splits.blank_left[i] else ~(x <= cut))
            patterns = pattern.astype(np.intp)
            example = np.full(2 ** (last - first), -1)
            example[patterns] = np.arange(len(X))
            seen = np.flatnonzero(example >= 0)
            values = self.booster.predict(
                X[example[seen]],
                start_iteration=tree,
                num_iteration=1,
                pred_contrib=True,
                num_threads=1,
            )
            example[seen] = np.arange(len(seen))
            rows = example[patterns]
            for feature in set(splits.features[first:last]):
                total[feature] += values[:, feature].take(rows)
            total[-1] += values[0, -1]
        return total.T


def _parse(text: str) -> Splits | None:
    def field(name: str, kind: type) -> list[list[Any]]:
        return [
            list(map(kind, line.split()))
            for line in re.findall(f"^{name}=(.*)$", text, re.MULTILINE)
        ]

    values = field("leaf_value", float)
    if max(map(len, values)) > MOST_LEAVES:
        return None
    leaf_values, masks = np.zeros((len(values), MOST_LEAVES)), []
    for tree, (left, right) in enumerate(
        zip(field("left_child", int), field("right_child", int), strict=True)
    ):
        own, order = [0] * len(left), list[int]()
        _walk(0 if left else -1, left, right, order, own)
        leaf_values[tree, : len(order)] = [values[tree][leaf] for leaf in order]
        masks += own
    features = field("split_feature", int)
    thresholds = np.fromiter(chain(*field("threshold", float)), float)
    kinds = np.fromiter(chain(*field("decision_type", int)), int)
    return Splits(
        np.cumsum([0, *map(len, features)]),
        np.fromiter(chain(*features), int),
        thresholds,
        # Bit 3 marks a split that saw blanks and bit 1 their side; any other reads them as zero.
        np.where(kinds & 8, (kinds & 2) > 0, thresholds >= 0),
        np.array(masks, np.int64),
        leaf_values,
    )


def _walk(node: int, left: list[int], right: list[int], order: list[int], masks: list[int]) -> int:
    """List the leaves from left to right, and return those under ``node`` as bits."""
    if node < 0:
        order.append(~node)
        return 1 << (len(order) - 1)
    masks[node] = _walk(left[node], left, right, order, masks)
    return masks[node] | _walk(right[node], left, right, order, masks)
