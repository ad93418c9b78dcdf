import numpy as np
import pytest

from churn_core.models.treatments import TREATMENTS, Balance, Rows


@pytest.mark.parametrize("name", [name for name in TREATMENTS if name != "none"])
def test_treatments_close_the_asked_share_of_the_gap(name):
    rng = np.random.default_rng(0)
    y = (np.arange(1000) < 200).astype(int)
    stayed, left = (
        TREATMENTS[name]
        .apply(Rows(rng.normal(size=(1000, 3)) + 2 * y[:, None], y), Balance(beta=0.5), 0)
        .class_totals()
    )
    assert left / stayed == pytest.approx(500 / 800, abs=0.03)


@pytest.mark.parametrize("beta", [0.05, 0.2, 0.75])
def test_adasyn_adds_the_papers_g_rows(beta):
    y = (np.arange(1000) < 250).astype(int)
    X = np.random.default_rng(0).normal(size=(1000, 3)) + y[:, None]
    treated = TREATMENTS["adasyn"].apply(Rows(X, y), Balance(beta=beta), 0)
    assert list(treated.class_totals()) == [750, 250 + beta * (750 - 250)]
    np.testing.assert_array_equal(treated.X[:1000], X)
