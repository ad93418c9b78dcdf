from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import metrics as sk
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import churn_core
from churn_core.data.options import Choices
from churn_core.data.samples import bank, telecom
from churn_core.data.sources.raw import Files
from churn_core.data.summaries.bands import Bands
from churn_core.models import calibration, training
from churn_core.models.blend.trees import Trees
from churn_core.models.calibration import Calibrator
from churn_core.models.encoding import Encoder
from churn_core.models.evaluation import metrics, splits
from churn_core.models.learners import DEFAULT, LEARNERS
from churn_core.models.model import NEW, TrainSettings
from churn_core.models.treatments import TREATMENTS, Balance, Rows
from churn_core.monitor import fairness
from churn_core.workflows.actor import Actor
from churn_core.workflows.build import evaluate, train
from churn_core.workspace import models
from tests.conftest import prepare_file, real_file


@pytest.fixture
def small(save, telecom_sample):
    return prepare_file(save(telecom_sample.table[:500]))


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 10)), max_size=60), st.integers(0, 10))
def test_metrics_equal_scikit_learns(rows, cut):
    y, p = np.array([(True, 5), (False, 5), *rows], float).T
    y, p, flagged = y.astype(int), p / 10, p >= cut
    assert metrics.evaluate(y, p, cut / 10) == pytest.approx(
        {
            "accuracy": sk.accuracy_score(y, flagged),
            "precision": sk.precision_score(y, flagged, zero_division=0),
            "recall": sk.recall_score(y, flagged),
            "f1": sk.f1_score(y, flagged),
            "roc_auc": sk.roc_auc_score(y, p),
            "pr_auc": sk.average_precision_score(y, p),
            "brier": sk.brier_score_loss(y, p),
        }
    )
    best = metrics.Ranking.of(y, p).best_f1_threshold()
    assert sk.f1_score(y, p >= best) == pytest.approx(max(sk.f1_score(y, p >= t) for t in set(p)))


@given(st.integers(0, 1000), st.integers(2, 6))
def test_splits_keep_groups_whole_and_classes_even(seed, folds):
    rng = np.random.default_rng(seed)
    groups = rng.integers(0, 150, 400)
    y = (groups % 4 == 0).astype(int)
    frame = pd.DataFrame(
        {"fold": splits.assign_folds(y, groups, folds, seed), "held": splits.holdout(y, groups)}
    )
    assert (frame.groupby(groups).nunique() == 1).all(axis=None)
    assert np.ptp(np.bincount(frame.fold.groupby(groups).first()[lambda s: s.index % 4 == 0])) <= 1


def test_the_encoder_equals_a_plain_pipeline():
    rng = np.random.default_rng(0)
    X = np.column_stack(
        [np.where(rng.random(80) < 0.2, np.nan, rng.normal(size=80)), rng.integers(0, 3, 80)]
    )
    X[-1, 1] = 7
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    plain = make_column_transformer(
        (numbers, [0]), (OneHotEncoder(handle_unknown="ignore"), [1])
    ).fit(X[:60])
    np.testing.assert_allclose(
        Encoder.fit(X[:60], np.array([False, True]), True).transform(X[60:]),
        plain.transform(X[60:]),
    )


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
    assert (parts["slope"], parts["intercept"]) == pytest.approx((0.5, -1), abs=0.04)


def test_ece_and_brier_decomposition_by_hand():
    p, y = np.repeat([0.2, 0.8], 10), np.array([1] * 1 + [0] * 9 + [1] * 5 + [0] * 5)
    parts = calibration.diagnostics(y, p)
    assert [
        parts[k] for k in ("ece", "reliability", "resolution", "uncertainty", "within_bins")
    ] == pytest.approx([0.2, 0.05, 0.04, 0.21, 0])


@pytest.mark.parametrize(
    ("learner", "treatment"),
    [(DEFAULT, "none"), ("lr", "smote"), ("lightgbm", "class_weight"), ("rf", "adasyn")],
)
def test_both_paths_match_the_true_probabilities(save, learner, treatment):
    sample = bank.generate(9000, seed=5)
    fitted = training.train(
        prepare_file(save(sample.table)),
        TrainSettings(learner=learner, treatment=treatment, holdout=0.4),
    )
    risk = fitted.model.spec.calibrator(fitted.scores)
    for rows in (fitted.development, fitted.holdout):
        assert calibration.ece(sample.true_probability[rows], risk[rows]) < 0.025


@pytest.mark.parametrize("learner", [DEFAULT, *LEARNERS])
def test_shap_adds_up_and_a_stored_model_scores_the_same(workspace, save, telecom_sample, learner):
    dataset = train.add_dataset(
        workspace, Files.of(save(telecom_sample.table[:400])), Choices(), Actor.local()
    )
    train.train(dataset, "m", TrainSettings(learner=learner), Actor.local())
    stored = models.find(workspace, "m")
    rows = np.append(
        np.flatnonzero(stored.rows.holdout)[:3], np.flatnonzero(stored.rows.development)[:5]
    )
    X = stored.spec.inputs.matrix(dataset.prepared.table.iloc[rows])
    values, base = stored.model.shap(X, stored.folds[rows])
    np.testing.assert_allclose(
        stored.model.log_odds(X, stored.folds[rows]), stored.rows.score[rows], atol=1e-6
    )
    np.testing.assert_allclose(values.sum(axis=1) + base, stored.rows.score[rows], atol=1e-4)
    assert stored.summary.out_of_fold["roc_auc"] > 0.7
    assert (stored.model.importance() is not None) == (
        learner == DEFAULT or learner in ("dt", "rf", "gbm", "xgboost", "lightgbm")
    )


@pytest.mark.filterwarnings("ignore:LightGBM binary classifier")
def test_small_trees_equal_lightgbm_and_the_shap_package():
    import shap

    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, 5))
    y = X[:, 0] * X[:, 1] + X[:, 2] > 0
    X[rng.random(1200) < 0.2, 0] = np.nan
    booster = lightgbm.train(
        {"objective": "binary", "num_leaves": 12, "verbose": -1, "num_threads": 1},
        lightgbm.Dataset(X, y),
        30,
    )
    X[rng.random(1200) < 0.2, 2] = np.nan
    np.testing.assert_allclose(
        Trees.of(booster).shap(X)[:, :-1], shap.TreeExplainer(booster).shap_values(X), atol=1e-9
    )
    many = np.tile(X, (3, 1))
    np.testing.assert_allclose(
        Trees.of(booster).log_odds(many), booster.predict(many, raw_score=True), atol=1e-12
    )
    stump = lightgbm.train(
        {"objective": "binary", "verbose": -1}, lightgbm.Dataset(X[:5], y[:5]), 3
    )
    np.testing.assert_array_equal(
        Trees.of(stump).log_odds(many), stump.predict(many, raw_score=True)
    )


@pytest.mark.parametrize(("learner", "treatment"), [(DEFAULT, "none"), ("knn", "smote")])
def test_no_fitted_step_sees_the_holdout(small, learner, treatment):
    settings = TrainSettings(learner=learner, treatment=treatment)
    fitted = training.train(small, settings)
    spoiled = small.table.copy()
    spoiled.loc[fitted.holdout, ["Monthly Charge", "Age", "Contract"]] = [1e6, np.nan, "Two Year"]
    again = training.train(replace(small, table=spoiled), settings)
    assert again.model.spec == fitted.model.spec
    np.testing.assert_array_equal(
        again.scores[fitted.development], fitted.scores[fitted.development]
    )


def test_a_customers_models_never_saw_their_label(small, monkeypatch):
    held = splits.holdout(small.labels, small.groups)
    monkeypatch.setattr(splits, "holdout", lambda *args: held)
    monkeypatch.setattr(
        splits, "assign_folds", lambda y, groups, folds, seed: (groups + seed) % folds
    )
    row = int(np.argmin(held))
    flipped = small.labels.copy()
    flipped[row] = 1 - flipped[row]
    before, after = (
        training.train(replace(small, labels=labels), TrainSettings())
        for labels in (small.labels, flipped)
    )
    X = before.model.spec.inputs.matrix(small.table)[[row]]
    own, anyone = (
        [fit.model.component_scores(X, folds) for fit in (before, after)]
        for folds in (before.folds[row], NEW)
    )
    np.testing.assert_array_equal(*own)
    assert not np.allclose(*anyone)


def test_the_result_does_not_depend_on_the_number_of_threads(small, monkeypatch):
    expected = training.train(small, TrainSettings()).scores
    monkeypatch.setattr(training, "THREADS", 1)
    np.testing.assert_array_equal(training.train(small, TrainSettings()).scores, expected)


def test_noise_is_called_no_better_than_chance(save, bank_sample, caplog):
    table = bank_sample.table.assign(
        Exited=np.random.default_rng(0).permutation(bank_sample.table.Exited)
    )
    assert not churn_core.train(save(table), name="m")["beats_chance"]
    assert "no better than chance" in caplog.text


def test_the_latest_period_can_be_the_holdout(save, bank_sample):
    table = bank_sample.table.assign(signup_date=pd.date_range("2020-01-01", periods=1500))
    fitted = training.train(
        prepare_file(save(table)), TrainSettings(learner="lr", holdout_by="signup_date")
    )
    np.testing.assert_array_equal(np.flatnonzero(fitted.holdout), np.arange(1200, 1500))


def test_leaving_out_a_sensitive_column_leaves_out_its_ratios(workspace, save, bank_sample):
    dataset = train.add_dataset(
        workspace, Files.of(save(bank_sample.table)), Choices(), Actor.local()
    )
    using = train.train(dataset, "m", TrainSettings(learner="lr"), Actor.local())
    blind = train.train(
        dataset, "m", TrainSettings(learner="lr", without=dataset.roles.sensitive), Actor.local()
    )
    assert set(using.summary.features) - set(blind.summary.features) == {
        "Age",
        "Gender",
        "TenureToAge",
    }
    assert evaluate.sensitive_pair(blind) == (using, blind)
    assert (models.find(workspace, "m").version, models.find(workspace, "m@1").id) == (2, using.id)


def test_group_warnings_need_a_gap_beyond_noise():
    rng = np.random.default_rng(0)
    p, groups = rng.beta(2, 5, 4000), Bands(np.arange(4000) % 2, ["a", "b"])
    fair = fairness.by_group(groups, (rng.random(4000) < p).astype(int), p, 0.4)
    unfair = fairness.by_group(
        groups, (rng.random(4000) < p + 0.1 * groups.codes).astype(int), p, 0.4
    )
    assert list(fair.warning) == ["", ""]
    assert "risk is understated" in unfair.warning[1]


def test_bootstrap_intervals_have_the_textbook_width():
    sample = telecom.generate(1500, seed=1)
    y = (sample.table["Customer Status"] == "Churned").to_numpy(int)
    row = (
        metrics.with_intervals(y, sample.true_probability, 0.5, np.arange(1500))
        .set_index("metric")
        .loc["accuracy"]
    )
    assert row.high - row.low == pytest.approx(
        2 * 1.96 * np.sqrt(row.value * (1 - row.value) / 1500), rel=0.15
    )


@pytest.mark.parametrize(
    ("name", "least"),
    [("maven_telecom_customer_churn.csv", 0.89), ("bank_Churn_Modelling.csv", 0.84)],
)
def test_the_papers_files_reach_their_holdout_auc(name, least):
    assert least <= churn_core.train(real_file(name), name="m")["holdout"]["roc_auc"] < 0.95
