"""Each shortcut against the plain estimator, and the protocol against leaks."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.svm import SVC

from churn_core.data.samples import telecom
from churn_core.models import calibration, svm
from churn_core.models.encoding import Encoder
from churn_core.models.evaluation import splits
from churn_core.models.learners import LEARNERS
from churn_core.models.schema import Schema
from churn_core.models.treatments import TREATMENTS, Balance, Rows
from churn_core.study import folds
from churn_core.study.folds import StudyData, candidates, run_task
from churn_core.study.protocol import Protocol, Task
from churn_core.study.screening.sweeps import Split, sweep
from churn_core.workflows.build import study
from churn_core.workflows.operate import demo
from tests.conftest import prepare_file


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    path = tmp_path_factory.mktemp("engine") / "telecom.csv"
    telecom.generate(3000, seed=2).table.to_csv(path, index=False)
    prepared = prepare_file(path)
    schema = Schema.of(prepared.table, prepared.roles, list(prepared.roles.study_features))
    return StudyData(
        schema.matrix(prepared.table),
        prepared.labels.astype(int),
        prepared.groups,
        schema.categorical,
        np.arange(3000) >= 1000,
    )


def split_of(data, treatment, scaled=False):
    encoder = Encoder.fit(data.X[:1000], data.categorical, scaled)
    rows = TREATMENTS[treatment].apply(
        Rows(encoder.transform(data.X[:1000]), data.y[:1000]), Balance(), 0
    )
    return Split(rows, encoder.transform(data.X[1000:]), 0, searching=True)


def plain(learner, split, settings):
    return LEARNERS[learner].probability(LEARNERS[learner].fit(split.rows, settings, 0), split.test)


def test_one_neighbour_query_equals_each_knn(data):
    split, drawn = split_of(data, "smote", True), candidates("knn", Protocol(preset="paper"), 0)
    for settings, scores in zip(drawn, sweep("knn", split, drawn), strict=True):
        np.testing.assert_allclose(scores, plain("knn", split, settings), atol=1e-9)


def test_one_tree_equals_each_smaller_tree():
    # Continuous columns and shallow trees, so that no tie is broken at random.
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 4))
    split = Split(
        Rows(X[:5000], (X[:5000, 0] + rng.normal(size=5000) > 0).astype(int)), X[5000:], 0, True
    )
    drawn = [
        {"max_depth": depth, "min_samples_split": least}
        for depth, least in ((2, 2), (3, 10), (None, 400))
    ]
    for settings, scores in zip(drawn, sweep("dt", split, drawn), strict=True):
        np.testing.assert_allclose(scores, plain("dt", split, settings))


@pytest.mark.parametrize("largest", [9000, 10])
def test_shared_kernels_equal_libsvms_own(data, monkeypatch, largest):
    monkeypatch.setattr(svm, "_LARGEST_KERNEL", largest)
    split = split_of(data, "class_weight", True)
    drawn = [{"C": 10, "gamma": 0.01}, {"C": 1, "gamma": "scale"}, {"C": 0.1, "gamma": 0.01}]
    for settings, scores in zip(drawn, sweep("svm", split, drawn), strict=True):
        expected = (
            SVC(**settings)
            .fit(split.rows.X, split.rows.y, split.rows.weights)
            .decision_function(split.test)
        )
        np.testing.assert_allclose(calibration.logit(scores, 1e-15), expected, atol=5e-3)


def test_platt_scaling_is_close_to_scikit_learns(data):
    split = split_of(data, "none", True)
    expected = (
        CalibratedClassifierCV(SVC(), cv=3, ensemble=False)
        .fit(split.rows.X, split.rows.y)
        .predict_proba(split.test)[:, 1]
    )
    assert np.abs(plain("svm", split, {}) - expected).mean() < 0.015


@pytest.mark.parametrize("learner", ["rf", "gbm", "xgboost", "lightgbm"])
def test_candidates_read_off_a_larger_model_equal_their_own(data, learner):
    split, drawn = split_of(data, "smote"), candidates(learner, Protocol(preset="paper"), 1)
    for settings, scores in list(zip(drawn, sweep(learner, split, drawn), strict=True))[:4]:
        np.testing.assert_allclose(scores, sweep(learner, split, [settings])[0], atol=1e-12)


@pytest.mark.parametrize("treatment", ["adasyn", "class_weight"])
@pytest.mark.parametrize(
    ("learner", "settings"),
    [
        ("rf", {"n_estimators": 200, "max_features": "sqrt", "max_depth": None}),
        ("rf", {"n_estimators": 200, "max_features": "log2", "max_depth": 5}),
        ("gbm", {"n_estimators": 100, "max_depth": 4, "learning_rate": 0.05}),
        ("xgboost", {"n_estimators": 100, "max_depth": 6, "learning_rate": 0.05, "subsample": 0.8}),
        ("lightgbm", {"n_estimators": 100, "num_leaves": 15, "learning_rate": 0.05}),
    ],
)
def test_binned_engines_are_within_fold_noise_of_the_libraries(data, learner, settings, treatment):
    """Between folds ROC-AUC varies by about 0.01 and the Brier score by about 0.006."""
    split, y = split_of(data, treatment), data.y[1000:]
    (ours,), theirs = sweep(learner, split, [settings]), plain(learner, split, settings)
    assert roc_auc_score(y, ours) == pytest.approx(roc_auc_score(y, theirs), abs=0.005)
    assert brier_score_loss(y, ours) == pytest.approx(brier_score_loss(y, theirs), abs=0.003)
    assert np.corrcoef(ours, theirs)[0, 1] > 0.975


def test_the_paper_preset_draws_ten_candidates_or_the_whole_grid():
    sizes = {name: len(candidates(name, Protocol(preset="paper"), 0)) for name in LEARNERS}
    assert sizes == dict.fromkeys(LEARNERS, 10) | {"lr": 5, "nb": 4}


@pytest.mark.parametrize("treatment", TREATMENTS)
def test_shuffled_labels_score_at_chance(data, treatment):
    """One shuffle's ROC-AUC varies by 0.02, so the mean of eight is held to 0.025."""
    rng, scores = np.random.default_rng(0), []
    for _ in range(8):
        shuffled = replace(data, y=rng.permutation(data.y), held_out=np.arange(3000) >= 2000)
        results = run_task(shuffled, Task(0, 0, treatment, ("rf", "lr")), Protocol(folds=2))
        scores += [result.scores["roc_auc"] for result in results]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.025)


def test_settings_and_threshold_ignore_the_test_fold_and_the_holdout(data):
    protocol, task = Protocol(preset="standard"), Task(0, 0, "adasyn", ("lr", "knn", "lightgbm"))
    outer = splits.assign_folds(data.y[:1000], data.groups[:1000], 5, splits.derive_seed(0, 0))
    X = data.X.copy()
    X[np.append(outer == 0, np.ones(2000, bool))] += 1000
    for clean, spoiled in zip(
        run_task(data, task, protocol), run_task(replace(data, X=X), task, protocol), strict=True
    ):
        assert (clean.params, clean.scores["threshold"]) == (
            spoiled.params,
            spoiled.scores["threshold"],
        )
        assert clean.scores["roc_auc"] > spoiled.scores["roc_auc"]


def test_only_real_rows_are_scored(data, monkeypatch):
    scored = []
    monkeypatch.setattr(
        folds,
        "sweep",
        lambda name, split, drawn: scored.append(len(split.test)) or sweep(name, split, drawn),
    )
    run_task(data, Task(0, 0, "smote", ("lr",)), Protocol(preset="paper"))
    assert (len(scored), sum(scored)) == (4, 1000)


def test_what_cannot_run_says_why(data):
    (knn,) = run_task(data, Task(0, 0, "class_weight", ("knn",)), Protocol())
    (lr,) = run_task(data, Task(0, 0, "smote", ("lr",)), Protocol(balance=Balance(neighbours=500)))
    assert (knn.status, lr.status) == ("not_applicable", "failed")
    assert "too few for 500 neighbours" in lr.reason


def test_a_cell_of_the_stored_demo_study_recomputes(workspace):
    shipped = demo.stored_results()
    dataset = demo.add_sample(workspace, "telecom")
    plan = study.Plan.model_validate(shipped["plan"])
    assert plan == study.Plan.of(Protocol(preset="paper"))
    again = study.register(
        dataset, plan.with_changes(learners=("gbm",), treatments=("adasyn",), repeats=1)
    )
    study.run(dataset, again, study.Compute(2))
    for result in again.results():
        (stored,) = [
            r
            for r in shipped["folds"]
            if (r["learner"], r["treatment"], r["repeat"], r["fold"])
            == ("gbm", "adasyn", 0, result.fold)
        ]
        assert result.params == stored["params"]
        assert result.scores == pytest.approx(stored["scores"], abs=2e-3)
