import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from churn_core.data.samples import telecom
from churn_core.models.evaluation import metrics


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
