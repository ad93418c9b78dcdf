"""One suite over every adapter."""

from functools import cache

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import ParameterGrid

from churn_core.models.learners import LEARNERS
from churn_core.models.learners.fitting import fit_member
from churn_core.models.learners.member import LearnerMember
from churn_core.models.member import Training
from churn_core.models.treatments import Balance, Rows

pytestmark = pytest.mark.parametrize("name", LEARNERS)

rng = np.random.default_rng(0)
X = np.column_stack([rng.normal(size=(500, 2)), rng.integers(0, 3, 500)])
y = (2 * X[:, 0] + (X[:, 2] == 1) + rng.normal(size=500) > 1).astype(int)
X[rng.random(500) < 0.1, 1] = np.nan
TEST = X[300:]


def small(name):
    quick = dict(LEARNERS[name].quick)
    return quick | ({"n_estimators": 20} if "n_estimators" in quick else {})


def fit(name, X=X):
    data = Training(X[:300], y[:300], np.arange(300), np.array([False, False, True]), 0)
    return fit_member(data, name, "none", small(name), Balance())


member = cache(fit)


def test_it_learns_and_its_log_odds_follow_the_librarys_probability(name):
    scores, own = member(name).log_odds(TEST), member(name)
    probability = LEARNERS[name].probability(own.fitted, own.about.encoder.transform(TEST))
    assert roc_auc_score(y[300:], scores) > 0.85
    assert np.diff(scores[np.argsort(probability)]).min() > -1e-5


def test_the_same_seed_gives_the_same_fit(name):
    np.testing.assert_array_equal(fit(name).log_odds(TEST), member(name).log_odds(TEST))


def test_every_searched_setting_reaches_the_estimator(name):
    for settings in [LEARNERS[name].quick, *ParameterGrid(LEARNERS[name].space)]:
        assert settings.items() <= LEARNERS[name].build(settings, 0).get_params().items()


def test_it_scores_the_same_after_saving_and_loading(name):
    loaded = LearnerMember.load(member(name).dump())
    np.testing.assert_array_equal(loaded.log_odds(TEST), member(name).log_odds(TEST))


def test_attributions_add_up_and_find_the_column_that_matters(name):
    values = member(name).shap(TEST[:20])
    np.testing.assert_allclose(values.sum(axis=1), member(name).log_odds(TEST[:20]), atol=1e-4)
    assert np.abs(values[:, :-1]).mean(axis=0).argmax() == 0
    if (importance := member(name).importance(3)) is not None:
        assert importance.argmax() == 0


def test_weights_raise_the_risk_or_are_refused(name):
    learner, encoded = LEARNERS[name], member(name).about.encoder.transform(X)
    weighted = Rows(encoded[:300], y[:300], np.where(y[:300], 5.0, 1.0))
    if not learner.takes_weights:
        with pytest.raises(TypeError):
            learner.fit(weighted, small(name), 0)
        return
    before, after = (
        learner.probability(fitted, encoded[300:]).mean()
        for fitted in (member(name).fitted, learner.fit(weighted, small(name), 0))
    )
    assert after > before + 0.02


@pytest.mark.parametrize("value", [1e39, -1e300])
def test_a_huge_value_is_learnt_from_and_scored(name, value):
    wild = X.copy()
    wild[[0, -1], 1] = value
    for fitted in (member(name), fit(name, wild)):
        assert np.abs(fitted.log_odds(wild[300:])).max() < 200
        assert np.isfinite(fitted.shap(wild[-1:])).all()
        assert roc_auc_score(y[300:], fitted.log_odds(wild[300:])) > 0.85
