import numpy as np
import pytest

from churn_core.charts import model as charts
from churn_core.models import calibration


@pytest.mark.parametrize("highest_risk", [0.05, 0.3, 1.0])
def test_the_reliability_diagram_fills_its_axes_and_hides_no_interval(highest_risk):
    rng = np.random.default_rng(0)
    risk = rng.uniform(0, highest_risk, 2000)
    curve = calibration.reliability(rng.binomial(1, risk), risk)
    layout = charts.reliability({"Model": curve}).layout
    bottom, top = layout.yaxis.range
    assert layout.xaxis.range == (bottom, top)
    assert bottom == 0
    assert 0.8 * top < max(curve.high.max(), curve.predicted.max()) < top
