import numpy as np
import pandas as pd
import pytest
from scipy import stats

from churn_core.study import verdicts
from churn_core.study.protocol import Protocol
from churn_core.study.statistics import Comparison


def results(cells, n=25):
    """Fold results with exactly these means and standard deviations."""
    rng, tables = np.random.default_rng(0), []
    for cell, (mean, spread) in cells.items():
        learner, _, treatment = cell.partition("/")
        f1 = stats.zscore(rng.normal(size=n)) * spread + mean
        table = pd.DataFrame({"repeat": np.arange(n) // 5, "fold": np.arange(n) % 5, "f1": f1})
        about = {"learner": learner, "treatment": treatment or "none", "status": "ok", "reason": ""}
        tables.append(table.assign(brier=f1, **about))
    return pd.concat(tables, ignore_index=True)


def compare(table, metric="f1", **options):
    return Comparison.of(table, metric, Protocol(), **options)


def test_the_simplest_equivalent_cell_is_recommended_and_losers_are_called_worse():
    table = results(
        {"lightgbm": (0.702, 0.002), "rf": (0.7, 0.002), "dt": (0.69, 0.05), "lr": (0.6, 0.002)}
    )
    rest = compare(table).rest_against_best().set_index("a")
    assert dict(rest.outcome) == {
        "rf/none": "equivalent",
        "dt/none": "undecided",
        "lr/none": "worse",
    }
    assert (rest.mean_difference < 0).all()
    assert verdicts.verdict(compare(table)).endswith("Random forest: it is as good and simpler.")
    assert "choose LightGBM: nothing simpler" in verdicts.verdict(compare(table, band=0.001))
    assert compare(table, "brier").ranked[0] == "lr/none"
    assert verdicts.wilcoxon_caveat(compare(table)) is None


@pytest.mark.parametrize(("treated", "expected"), [(0.703, "rf/none"), (0.8, "rf/smote")])
def test_a_treatment_is_recommended_only_if_it_is_shown_to_help(treated, expected):
    table = results({"rf": (0.7, 0.03), "rf/smote": (treated, 0.03), "lr": (0.5, 0.03)})
    assert verdicts.Recommendation.of(compare(table)).cell == expected


@pytest.mark.parametrize(
    ("mean", "advice"),
    [
        (0.701, "Use the default blend"),
        (0.8, "Use Logistic regression rather than the default"),
    ],
)
def test_the_default_model_stays_unless_it_is_beaten(mean, advice):
    assert advice in verdicts.verdict(compare(results({"blend": (0.7, 0.01), "lr": (mean, 0.01)})))


def test_a_cell_that_failed_on_one_fold_is_counted_but_not_ranked():
    table = results({"lr": (0.6, 0.01), "rf": (0.7, 0.01), "dt": (0.9, 0.01)}, 5)
    table.loc[14, "status"] = "failed"
    comparison = compare(table)
    assert comparison.ranked == ["rf/none", "lr/none"]
    assert "1 worse, 1 failed" in verdicts.verdict(comparison)
    assert "0.062" in verdicts.wilcoxon_caveat(comparison)
