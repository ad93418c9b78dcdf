from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from churn_core.data import wording
from churn_core.data.roles import Roles
from churn_core.explain import changes, quality
from churn_core.explain.attribution import Attributions, reasons
from churn_core.explain.classic import classic
from churn_core.explain.surrogate import Case, faithful, neighbours
from churn_core.models.learners.sampled_shap import sampled_shap
from churn_core.models.schema import Feature, Schema
from churn_core.workflows.population import Population
from churn_core.workflows.retain.card import Cards
from churn_core.workflows.understand import drivers

SLOPES = np.array([2.0, -1.5, 1, 0.7, -0.4, 0.2, 0.1, 0])


def toy(log_odds, changeable=()):
    background = np.random.default_rng(0).integers(1, 5, (1000, 8)).astype(float)
    schema = Schema(
        features=tuple(Feature(name=name, kind="number") for name in "abcdefgh"),
        roles=Roles(changeable=changeable),
    )
    return Case(schema, np.array([4.0, 4, 1, 4, 1, 1, 4, 1]), log_odds, background)


def test_faithful_lime_recovers_an_additive_model():
    case = toy(lambda X: X @ SLOPES)
    explanation, truth = faithful(case, 0), SLOPES * (case.x - case.background.mean(axis=0))
    np.testing.assert_allclose(explanation.weights, truth, atol=0.02)
    assert explanation.fidelity > 0.999
    assert not quality.Reliability.of(explanation, truth).weak


def test_the_badge_warns_on_strong_interactions():
    case = toy(lambda X: 3 * np.prod(np.sign(X[:, :4] - 2.5), axis=1))
    shap = sampled_shap(case.log_odds, case.x[None], case.background[:24])[0, :-1]
    assert quality.Reliability.of(faithful(case, 0), shap).weak


def test_sampled_shap_is_exact_for_an_additive_model():
    case = toy(lambda X: X @ SLOPES)
    real = case.background[:24]
    np.testing.assert_allclose(
        sampled_shap(case.log_odds, case.x[None], real)[0, :-1],
        SLOPES * (case.x - real.mean(axis=0)),
        atol=1e-12,
    )


def test_classic_lime_feeds_the_model_only_real_values():
    fed = []
    case = toy(lambda X: fed.append(X) or (X - 2.5) @ SLOPES)
    weights = classic(case, 0).weights
    assert set(np.unique(fed[0])) == {1, 2, 3, 4}
    assert list(np.sign(weights[:4])) == [1, -1, -1, 1]


def test_quality_is_measured_over_different_seeds():
    case = toy(lambda X: (X - 2.5) @ SLOPES + np.sin(97 * X @ np.arange(1, 9)) * 6)
    result = quality.measure([case], (SLOPES * (case.x - 2.5))[None])
    assert 0.5 < result["faithful"]["rank_stability"] < 1
    assert result["faithful"]["r2_log_odds"] > result["classic"]["r2_log_odds"] - 0.2
    assert set(result["global"]) == {"r2_log_odds", "r2_probability"}
    assert quality.top5_jaccard(np.arange(8.0), np.arange(8.0)[::-1]) == 2 / 8


def test_the_smallest_changes_use_only_levers_and_observed_values():
    case = toy(lambda X: X @ SLOPES - 4.2, changeable=("a", "d"))
    assert expit(case.log_odds(case.x)) == pytest.approx(expit(1.8))
    options = changes.smallest_changes(case, expit, 0.5)
    assert [[(e.feature, e.value) for e in option.edits] for option in options] == [
        [(0, 3)],
        [(3, 1)],
    ]
    assert [len(option.edits) for option in changes.smallest_changes(case, expit, 0.005)] == [2]
    assert changes.smallest_changes(case, expit, 1e-6) == []
    assert (
        changes.smallest_changes(
            replace(case, schema=case.schema.with_changes(roles=Roles())), expit, 0.5
        )
        == []
    )


def test_reasons_and_interactions_name_the_users_columns():
    case = toy(None)
    X = case.background
    values = np.zeros(X.shape)
    values[:, 0], values[:, 1] = X[:, 0] * (X[:, 5] - 2.5), 0.1
    assert Attributions(case.schema, np.arange(1000), X, values).strongest_interaction("a") == "f"
    told = reasons(case.schema, case.x[None], np.array([[0.5, 2, -1, 0, 0, 0, 0, 0]]), 3)
    assert told.iloc[0].fillna("").tolist() == ["b is 4", "a is 4", ""]


def test_neighbours_are_possible_customers_and_not_too_near(stored):
    people = Population(stored)
    schema, real = stored.spec.inputs, drivers.background(stored)
    online, download, age = (
        schema.names.index(n)
        for n in ("Internet Service", "Avg Monthly GB Download", "Total Charges")
    )
    for level in ("Yes", "No"):
        case = drivers.case(people, int(np.argmax(people.table["Internet Service"] == level)), real)
        near = neighbours(case, 1000, np.random.default_rng(0))
        np.testing.assert_array_equal(
            np.isnan(near[:, download]), near[:, online] == schema.features[online].code("No")
        )
        assert np.mean(near[:, age] == case.x[age]) == pytest.approx(0.5, abs=0.02)


def test_a_risk_is_never_rounded_to_a_certainty():
    shown = [wording.risk(p) for p in (0.0, 0.005, 0.006, 0.994, 0.995, 1.0)]
    assert shown == ["under 1%", "under 1%", "1%", "99%", "over 99%", "over 99%"]


def test_a_card_agrees_with_the_model(stored):
    people = Population(stored)
    cards, row = Cards(people), int(people.by_risk[40])
    card = cards.card(row)
    assert stored.spec.calibrator(np.array([card.base + card.shap.sum()]))[0] == pytest.approx(
        card.probability
    )
    assert cards.what_if(card.case, {}) == pytest.approx(card.probability)
    assert (
        cards.what_if(card.case, {stored.spec.inputs.names.index("Contract"): 2.0})
        < card.probability
    )
    assert any(
        r.sentence.startswith("Contract is Month-to-Month") and r.talking_point and r.weight > 0
        for r in card.reasons
    )
    ways = cards.ways_down(row)
    assert ways
    assert all(
        risk < stored.spec.threshold and not text.startswith(("Age", "Gender"))
        for text, risk in ways
    )
    assert "Churn Reason" in list(cards.profile(row).Column)


@pytest.mark.parametrize(
    ("effect", "expected"),
    [
        ([0.5, -0.9, 2.5, 3.0], "products is at either extreme"),
        ([0.5, -0.5, -0.6, -0.7], "products is low"),
        ([-0.3, 0.1, 2.0, 3.0], "products is high"),
    ],
)
def test_a_driver_is_worded_by_its_shape(effect, expected):
    x = np.random.default_rng(0).choice([1, 2, 3, 4], 2000, p=[0.5, 0.45, 0.04, 0.01])
    schema = Schema(features=(Feature(name="products", kind="number"),), roles=Roles())
    known = Attributions(schema, np.arange(2000), x[:, None] * 1.0, np.array(effect)[x - 1, None])
    assert known.risk_factor("products") == expected


def test_a_typed_price_keeps_its_cents():
    assert [wording.price(amount, "$") for amount in (0.4, 1250.0)] == ["$0.40", "$1,250"]
