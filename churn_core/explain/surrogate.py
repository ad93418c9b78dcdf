"""Faithful LIME: an additive surrogate in log-odds, fitted on neighbours that could exist."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from churn_core._types import Array
from churn_core.explain.attribution import coarse_codes
from churn_core.models.schema import Schema

SAMPLES = 5000
# The other neighbours are kept back to measure fidelity.
_FITTED = 4500
# With this many real customers, each gives exactly one of the fitted pairs.
BACKGROUND_ROWS = _FITTED // 2
_BINS = 6
_WIDTH = 2 * _BINS + 2
_RIDGE = 1.0


@dataclass(frozen=True)
class Case:
    """One customer, the model as it scores them, and real training customers to compare with."""

    schema: Schema
    x: Array
    log_odds: Callable[[Array], Array]
    background: Array


@dataclass(frozen=True)
class Explanation:
    """``predict`` is the surrogate's log-odds for any rows, for checking it."""

    weights: Array
    fidelity: float
    predict: Callable[[Array], Array]
    halves: tuple[Array, ...] = ()


def neighbours(case: Case, count: int, rng: np.random.Generator) -> Array:
    """Each keeps each of the customer's values with chance ½, else takes a real customer's.

    They come in mirrored pairs that share one real customer, which cancels much of the noise
    that interactions would leave in the weights.
    """
    pairs = (count + 1) // 2
    real = case.background[np.resize(rng.permutation(len(case.background)), pairs)]
    others = np.repeat(real, 2, axis=0)
    keep = np.repeat(rng.random((pairs, len(case.x))) < 0.5, 2, axis=0)
    keep[1::2] = ~keep[1::2]
    mixed = np.where(keep, case.x, others)
    # Whichever of the two gave a parent column has the value that its child then needs.
    return case.schema.make_possible(case.schema.make_possible(mixed, others), case.x)[:count]


def r_squared(actual: Array, predicted: Array) -> float:
    spread = np.var(actual)
    return float(1 - np.mean((actual - predicted) ** 2) / spread) if spread > 1e-18 else 1.0


@dataclass(frozen=True)
class Additive:
    """One term for each bin or level of each feature, and one for the customer's own value."""

    case: Case
    terms: Array

    @staticmethod
    def slots(case: Case, X: Array) -> Array:
        slots = np.empty(X.shape, int)
        for j, feature in enumerate(case.schema.features):
            own = (X[:, j] == case.x[j]) | (np.isnan(X[:, j]) & np.isnan(case.x[j]))
            codes = coarse_codes(feature, X[:, j], case.background[:, j], _BINS)
            slots[:, j] = j * _WIDTH + np.where(own, _WIDTH - 1, codes)
        return slots

    @classmethod
    def fit(cls, case: Case, slots: Array, scores: Array) -> list[Self]:
        """By ridge regression: on all rows, on their first half and on their second."""
        present = np.bincount(slots.ravel(), minlength=slots.shape[1] * _WIDTH) > 0
        # Products of zeros and ones are exact in single precision.
        design = np.zeros((len(slots), present.sum()), np.float32)
        np.put_along_axis(design, (np.cumsum(present) - 1)[slots], 1, axis=1)
        centred = (scores - scores.mean()).astype(np.float32)
        halves = zip(np.array_split(design, 2), np.array_split(centred, 2), strict=True)
        grams, sums = zip(*((rows.T @ rows, values @ rows) for rows, values in halves), strict=True)
        fits = []
        for gram, total in zip((sum(grams), *grams), (sum(sums), *sums), strict=True):
            terms = np.full(len(present), scores.mean() / slots.shape[1])
            terms[present] += np.linalg.solve(gram + _RIDGE * np.eye(design.shape[1]), total)
            fits.append(cls(case, terms))
        return fits

    def __call__(self, X: Array) -> Array:
        return self.terms[self.slots(self.case, X)].sum(axis=1)


def faithful(case: Case, seed: int) -> Explanation:
    """A weight is the customer's own term less the mean term of real customers."""
    near = neighbours(case, SAMPLES, np.random.default_rng(seed))
    scores = case.log_odds(near)
    slots = Additive.slots(case, np.vstack([near, case.x, case.background]))
    own, real = slots[SAMPLES], slots[SAMPLES + 1 :]
    whole, *halves = Additive.fit(case, slots[:_FITTED], scores[:_FITTED])
    weights = [fit.terms[own] - fit.terms[real].mean(axis=0) for fit in (whole, *halves)]
    fidelity = r_squared(scores[_FITTED:], whole.terms[slots[_FITTED:SAMPLES]].sum(axis=1))
    return Explanation(weights[0], fidelity, whole, tuple(weights[1:]))
