import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from churn_core.monitor import feed, log_feed

TABLE = pd.DataFrame(
    {
        "id": [f"C{number}" for number in range(50)],
        "tenure": np.arange(50.0),
        "last_login": pd.date_range("2024-01-01", periods=50),
    }
)


def listed(table):
    return feed.CustomerList(table, table.id, np.ones(len(table), bool), "tenure")


@given(st.permutations(range(50)), st.integers(0, 49))
def test_the_fingerprint_ignores_the_order_of_rows_and_nothing_else(order, row):
    shuffled = TABLE.iloc[order]
    assert feed.fingerprint(shuffled) == feed.fingerprint(TABLE)
    changed = shuffled.assign(tenure=shuffled.tenure + (shuffled.index == row))
    for other in (changed, pd.concat([TABLE, TABLE.iloc[[row, row]]])):
        assert feed.fingerprint(other) != feed.fingerprint(TABLE)


@pytest.mark.parametrize(("kept", "short"), [(40, False), (39, True)])
def test_a_fifth_of_the_customers_may_go_in_a_week(kept, short):
    assert bool(feed.cut_short(listed(TABLE), listed(TABLE[:kept]))) == short


def test_a_list_is_stale_if_its_tenure_or_its_dates_go_back():
    week = pd.Timedelta(days=7)
    for change in ({"tenure": TABLE.tenure + 1}, {"last_login": TABLE.last_login + week}):
        earlier, later = listed(TABLE), listed(TABLE.assign(**change))
        assert feed.stale(earlier, later) == []
        assert [finding.code for finding in feed.stale(later, earlier)] == ["feed_stale"]


@pytest.mark.parametrize("orders_a_day", [1, 10, 300])
def test_sound_weeks_of_a_shop_that_closes_at_weekends_pass(orders_a_day):
    rng, days = np.random.default_rng(0), np.arange(400)
    customers = rng.poisson(orders_a_day * (days % 7 < 5))
    daily = pd.DataFrame({"customers": customers, "rows": customers + rng.poisson(customers)})
    daily = daily[daily.rows > 0]
    for last in range(60, 390, 11):
        assert log_feed.objections(daily.loc[:last], daily.loc[: last + 7], events=True) == []
