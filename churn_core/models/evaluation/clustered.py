"""The mean ROC-AUC of several periods, with an error that allows for their sharing customers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from churn_core._types import Array


@dataclass(frozen=True)
class MeanAuc:
    """``influence`` is each customer's part in the estimate's error, over all the periods.

    These are DeLong's placements added up by customer, so windows that overlap, and so repeat one
    customer's outcome, do not count as fresh evidence.
    """

    value: float
    influence: Array

    @classmethod
    def of(cls, periods: Sequence[tuple[Array, Array, Array]], customers: int) -> Self:
        """Each period is its outcomes, scores and customer numbers, and has both outcomes."""
        aucs, influence = [], np.zeros(customers)
        for y, scores, groups in periods:
            left = y == 1
            placements = np.empty(len(y))
            placements[left] = _share_below(scores[~left], scores[left])
            placements[~left] = 1 - _share_below(scores[left], scores[~left])
            aucs.append(placements[left].mean())
            sizes = np.where(left, left.sum(), (~left).sum())
            influence += np.bincount(groups, (placements - aucs[-1]) / sizes, customers)
        return cls(float(np.mean(aucs)), influence / len(periods))

    @property
    def error(self) -> float:
        return float(np.sqrt(self.influence @ self.influence))

    def minus(self, other: Self) -> Self:
        """The difference from another score's on the same customers."""
        return type(self)(self.value - other.value, self.influence - other.influence)


def _share_below(others: Array, scores: Array) -> Array:
    """For each score, the share of the others that are lower; a tie counts half."""
    ordered = np.sort(others)
    below = np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")
    return below / (2 * len(ordered))
