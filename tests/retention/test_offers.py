import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from churn_core.retention import offers
from churn_core.retention.value import Assumptions


def test_a_tight_budget_goes_on_cheap_offers_for_more_customers():
    gains, costs = np.tile([30.0, 70.0], (4, 1)), np.array([10.0, 40.0])
    assert offers.choose(gains, costs, Assumptions()).rules.tolist() == [1, 1, 1, 1]
    assert offers.choose(gains, costs, Assumptions(budget=40)).rules.tolist() == [0, 0, 0, 0]


@given(st.integers(0, 999), st.none() | st.integers(0, 30), st.none() | st.floats(0, 300))
def test_a_list_keeps_within_its_limits_and_every_line_pays(seed, capacity, budget):
    rng = np.random.default_rng(seed)
    gains, costs = rng.normal(20, 20, (25, 3)), rng.uniform(0, 30, 3)
    chosen = offers.choose(gains, costs, Assumptions(capacity=capacity, budget=budget))
    assert len(set(chosen.rows)) == len(chosen.rows) <= (25 if capacity is None else capacity)
    assert (chosen.net == gains[chosen.rows, chosen.rules] - chosen.costs).all()
    assert (chosen.net > 0).all() and (np.diff(chosen.net) <= 0).all()
    if budget is None:
        best = np.sort((gains - costs).max(axis=1).clip(0))[::-1][:capacity]
        assert np.isclose(chosen.net.sum(), best.sum())
    else:
        assert chosen.costs.sum() <= budget + 1e-9
