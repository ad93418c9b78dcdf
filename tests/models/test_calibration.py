import numpy as np
import pytest
from scipy.special import expit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from churn_core.models import calibration, training
from churn_core.models.calibration import Calibrator


def test_calibrators_equal_their_references():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=20_000)
    y = (rng.random(20_000) < expit(0.5 * scores - 1)).astype(int)
    designs = {"sigmoid": scores[:, None], "beta": np.log([expit(scores), 1 / expit(-scores)]).T}
    for method, X in designs.items():
        expected = LogisticRegression(C=1e9, tol=1e-8).fit(X, y).predict_proba(X)[:, 1]
        np.testing.assert_allclose(Calibrator.fit(method, scores, y)(scores), expected, atol=2e-3)
    isotonic = Calibrator.fit("isotonic", scores, y)(scores)
    np.testing.assert_allclose(isotonic, IsotonicRegression().fit_transform(scores, y), atol=1e-3)
    assert len(np.unique(isotonic)) == len(scores)
    assert training.choose_calibration(scores, y, np.arange(len(y))) == "sigmoid"
    parts = calibration.diagnostics(y, expit(scores))
    assert parts["slope"] == pytest.approx(0.5, abs=0.04)


def test_ece_and_brier_decomposition_by_hand():
    p, y = np.repeat([0.2, 0.8], 10), np.array([1] * 1 + [0] * 9 + [1] * 5 + [0] * 5)
    parts = calibration.diagnostics(y, p)
    assert [
        parts[k] for k in ("ece", "reliability", "resolution", "uncertainty", "within_bins")
    ] == pytest.approx([0.2, 0.05, 0.04, 0.21, 0])


def test_the_intercept_is_negative_exactly_when_risk_is_overstated():
    import statsmodels.api as sm

    # Too extreme, yet too low on average: a freely fitted intercept would be negative.
    rng = np.random.default_rng(0)
    scores = rng.normal(-3, 1, 5000)
    y = (rng.random(5000) < expit(0.4 * scores - 0.5)).astype(int)
    expected = sm.GLM(y, np.ones(5000), sm.families.Binomial(), offset=scores).fit().params[0]
    assert expected > 0
    assert calibration.diagnostics(y, expit(scores))["intercept"] == pytest.approx(expected)
