import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from churn_core.monitor.challenger import Gain


def two_models(rng, rows, extra):
    y = rng.random(rows) < 0.3
    shared = y + rng.normal(size=rows)
    noise = rng.normal(scale=0.5, size=(2, rows))
    return y.astype(int), (shared + noise[0]).round(1), shared + noise[1] + extra * y


def test_the_areas_are_scikit_learns_and_the_error_is_the_bootstraps():
    rng = np.random.default_rng(0)
    y, old, new = two_models(rng, 600, 0.5)
    gain = Gain.in_ranking(y, old, new)
    assert (gain.in_use, gain.challenger) == pytest.approx(
        (roc_auc_score(y, old), roc_auc_score(y, new))
    )
    draws = [
        roc_auc_score(y[rows], new[rows]) - roc_auc_score(y[rows], old[rows])
        for rows in rng.integers(600, size=(200, 600))
    ]
    assert gain.error == pytest.approx(np.std(draws), rel=0.15)
    assert (gain.outcome, Gain.in_ranking(y, new, old).outcome) == ("better", "worse")


def test_equal_models_are_level_nineteen_times_in_twenty():
    rng = np.random.default_rng(0)
    outcomes = [Gain.in_ranking(*two_models(rng, 300, 0)).outcome for _ in range(200)]
    assert 0.91 <= outcomes.count("level") / 200 < 1


def test_a_lower_brier_score_is_better():
    y = (np.arange(400) % 10 == 0).astype(int)
    gain = Gain.in_probabilities(y, np.full(400, 0.5), np.full(400, 0.1))
    assert (gain.size, gain.outcome) == (pytest.approx(0.25 - 0.09), "better")
