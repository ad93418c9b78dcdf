import numpy as np
import pytest

import churn_core
from churn_core import ChurnError
from churn_core.retention.assignment import assign
from churn_core.workflows.population import Population
from churn_core.workflows.retain import experiment_table
from churn_core.workspace import campaigns
from tests.workflows.company import ACTIVE, ID, MONEY, start, upload, week


def test_a_campaign_is_the_top_of_the_list_split_at_random(small):
    contacts, controls = churn_core.worklist(**MONEY, capacity=40, campaign="c", agents=["A", "B"])
    people = Population(small)
    assert {*contacts[ID], *controls[ID]} == set(people.ids[people.by_risk[:50]])
    assert controls.churn_probability.max() > contacts.churn_probability.median()
    assert dict(contacts.agent.value_counts()) == {"A": 20, "B": 20}


def test_offers_and_exploration_make_an_experiment_that_keeps_its_features(small):
    calls, _ = churn_core.worklist(
        **MONEY, capacity=40, campaign="c", offers=["gift", "call"], explore=0.2
    )
    upload(small, week(number=5))
    features, parts = experiment_table.of_campaign(campaigns.find(small.workspace, "c"))
    assert dict(calls.offer.value_counts()) == {"gift": 20, "call": 20}
    assert dict(parts.groupby("arm").propensity.mean()) == pytest.approx(
        {"gift": 0.4, "call": 0.4, "control": 0.2}
    )
    people = Population(small)
    assert list(parts.customer[:40]) == list(people.ids[people.by_risk[:40]])
    assert list(parts.inclusion) == [1] * 40 + [10 / (len(ACTIVE) - 40)] * 10
    assert list(features.fee) == list(ACTIVE.set_index(ID).fee[parts.customer])


def test_the_stated_propensity_is_each_customers_real_chance():
    draws = [assign(11, 0.2, ["a", "b"], seed) for seed in range(600)]
    firsts = np.array([str(draw.offer[0]) for draw in draws])
    for offer, chance in draws[0].groupby("offer").propensity.first().items():
        assert np.mean(firsts == offer) == pytest.approx(chance, abs=0.06)


def test_closing_is_undone_unless_its_customers_have_moved_on(small):
    start(small)
    assert list(churn_core.campaigns(close="c", dry_run=True).state) == ["open"]
    assert list(churn_core.campaigns(close="c").state) == ["closed"]
    assert list(churn_core.campaigns(reopen="c").state) == ["open"]
    churn_core.campaigns(close="c")
    start(small, "next")
    with pytest.raises(ChurnError, match='joined "next"'):
        churn_core.campaigns(reopen="c")
