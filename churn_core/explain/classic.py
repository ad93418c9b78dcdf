"""Classic LIME: the ``lime`` package as the telecom paper used it."""

from typing import Literal

import numpy as np
from lime.lime_tabular import LimeTabularExplainer
from scipy.special import expit

from churn_core._types import Array
from churn_core.data.summaries.bands import digitise, edges
from churn_core.explain.surrogate import SAMPLES, Case, Explanation
from churn_core.models.calibration import logit

_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


def classic(case: Case, seed: int) -> Explanation:
    """``lime`` is handed quartile numbers, and each one it draws becomes a real value here.

    Left to do that itself, it feeds the model 0 for a quartile that holds a single value.
    """
    rng = np.random.default_rng(seed)
    real = np.vstack([case.background, case.x])
    cuts = [
        np.unique(column[~np.isnan(column)]) if feature.categorical else edges(column, 4)
        for feature, column in zip(case.schema.features, real.T, strict=True)
    ]

    def binned(X: Array) -> Array:
        return np.column_stack([digitise(x, own) for x, own in zip(X.T, cuts, strict=True)])

    bins = binned(real)

    def predict(drawn: Array) -> Array:
        rows = np.empty(drawn.shape)
        for j in range(len(cuts)):
            order = np.argsort(bins[:, j], kind="stable")
            first, last = (np.searchsorted(bins[order, j], drawn[:, j], side) for side in _SIDES)
            rows[:, j] = real[order[rng.integers(first, last)], j]
        rows[0] = case.x
        churn = expit(case.log_odds(rows))
        return np.column_stack([1 - churn, churn])

    explainer = LimeTabularExplainer(
        bins.astype(float),
        categorical_features=range(len(cuts)),
        discretize_continuous=False,
        feature_selection="none",
        random_state=seed,
    )
    result = explainer.explain_instance(
        bins[-1].astype(float), predict, num_features=len(cuts), num_samples=SAMPLES
    )
    weights = np.array([weight for _, weight in sorted(result.local_exp[1])])

    def surrogate(X: Array) -> Array:
        return logit(result.intercept[1] + (binned(X) == bins[-1]) @ weights, 0.005)

    return Explanation(weights, float(result.score), surrogate)
