import numpy as np
import pytest


def test_psi_by_hand():
    from churn_core.monitor.drift import psi

    assert psi(np.array([49.5, 49.5]), np.array([24.5, 74.5])) == pytest.approx(0.25 * np.log(3))
