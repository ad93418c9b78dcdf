from itertools import islice, repeat

import numpy as np
import pytest
from scipy.special import expit
from statsmodels.duration.survfunc import SurvfuncRight

from churn_core.value import lifetime, spells, survival
from churn_core.value.lifetime import Valuation
from churn_core.value.spells import Spells


@pytest.fixture(scope="module")
def watched():
    """Each customer leaves at a steady monthly rate, and is watched for up to 15 months."""
    rng = np.random.default_rng(0)
    hazard = expit(rng.normal(-2.8, 0.7, 6000))
    leaves, seen = rng.geometric(hazard), rng.integers(1, 16, 6000)
    start = np.zeros(6000, int)
    return Spells(np.arange(6000), start, np.minimum(leaves, seen), leaves <= seen, hazard, start)


def test_kaplan_meier_equals_statsmodels_with_late_entry(watched):
    entry = np.where(watched.customer % 2, watched.exit // 2, 0)
    late = Spells(**vars(watched) | {"entry": entry})
    expected = SurvfuncRight(late.exit, late.left, entry=entry + 0.5)
    share, low, high = survival.kaplan_meier(late, 6)
    assert share == pytest.approx(expected.surv_prob[5])
    assert high - low == pytest.approx(2 * 1.96 * expected.surv_prob_se[5], rel=0.01)


def test_the_forecast_recovers_the_truth_despite_censoring(watched):
    fitted, hazard = survival.fit(watched), np.array([0.02, 0.06, 0.15])
    months = list(islice(fitted.staying(hazard, np.zeros(3, int), None), 12))
    assert months[11] == pytest.approx((1 - hazard) ** 12, abs=0.03)
    assert len(fitted.check) == 12
    assert max(abs(row.forecast - row.observed) for row in fitted.check) < 0.06


def test_within_the_window_it_is_the_risk_and_a_kept_customer_is_worth_more(watched):
    fitted, risk, now = survival.fit(watched), np.array([0.01, 0.5, 0.9]), np.zeros(3, int)
    assert list(islice(fitted.staying(risk, now, 90), 3))[-1] == pytest.approx(1 - risk)
    expected = lifetime.paying_months(fitted.staying(risk, now, 90), Valuation())
    kept = lifetime.paying_months(fitted.staying_if_kept(risk, now, 90), Valuation())
    assert (kept > expected).all()
    assert kept[1] == kept[2]


def test_examples_are_followed_until_a_window_in_which_they_left():
    customer, day = np.array([0, 0, 0, 1, 1, 1, 2]), np.array([0, 30, 60, 0, 30, 60, 0])
    found = spells.from_examples(customer, day, np.array([0, 0, 1, 0, 0, 0, 0]), np.zeros(7), 30)
    assert found.exit.tolist() == [3, 2, 1, 3, 2, 1, 1]
    assert found.left.tolist() == [True, True, True, False, False, False, True]


def test_with_a_window_nobody_counts_for_the_time_before_it():
    months, left = np.array([10.0, 20.0, 2.0]), np.array([True, False, False])
    found = spells.from_tenure(months, left, np.zeros(3), np.arange(3), 90)
    assert (found.entry.tolist(), found.exit.tolist()) == ([9, 17, 0], [10, 20, 2])


def test_lifetime_value_by_hand():
    forever = repeat(np.ones(1))
    assert lifetime.paying_months(forever, Valuation(margin=0.4, months=2.5)) == pytest.approx(1)
    halving = lifetime.at_constant_risk(np.array([0.5]), 1)
    assert lifetime.paying_months(halving, Valuation(margin=1, months=2)) == 0.75 + 0.375
    discounted = lifetime.paying_months(forever, Valuation(margin=1, months=12, discount=0.1))
    assert discounted == pytest.approx(12 * (1 - 1 / 1.1) / np.log(1.1), rel=1e-4)
