import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from churn_core.study.statistics import Comparison, holm, paired


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_equals_statsmodels(p):
    np.testing.assert_allclose(holm(np.array(p)), multipletests(p, method="holm")[1])


@pytest.mark.parametrize("n", [5, 10, 25])
def test_paired_tests_equal_scipys(n):
    differences = np.random.default_rng(n).normal(0.01, 0.02, n)
    result, plain = paired(differences, 5), stats.ttest_1samp(differences, 0)
    positive_ranks = stats.wilcoxon(differences, alternative="greater").statistic
    inflation = np.sqrt(1 + n / 4)
    assert result["p_wilcoxon"] == pytest.approx(stats.wilcoxon(differences).pvalue)
    assert result["rank_biserial"] == pytest.approx(4 * positive_ranks / (n * (n + 1)) - 1)
    assert result["cohens_dz"] == pytest.approx(plain.statistic / np.sqrt(n))
    assert result["p_corrected_t"] == pytest.approx(
        2 * stats.t.sf(abs(plain.statistic) / inflation, n - 1)
    )
    assert result["high"] - result["low"] == pytest.approx(
        np.ptp(plain.confidence_interval()) * inflation
    )


def test_identical_cells_have_nothing_between_them():
    result = paired(np.zeros(10), 5)
    assert (result["p_wilcoxon"], result["p_corrected_t"], result["cohens_dz"]) == (1, 1, 0)


def results(n=25, **cells):
    rng = np.random.default_rng(0)
    return pd.concat(
        pd.DataFrame(
            {
                "learner": name,
                "treatment": "none",
                "repeat": np.arange(n) // 5,
                "fold": np.arange(n) % 5,
                "status": "ok",
                "f1": (f1 := stats.zscore(rng.normal(size=n)) * spread + mean),
                "brier": f1,
            }
        )
        for name, (mean, spread) in cells.items()
    ).reset_index(drop=True)


def test_the_verdict_recommends_the_simplest_equivalent_cell():
    table = results(lightgbm=(0.702, 0.002), rf=(0.7, 0.002), dt=(0.69, 0.05), lr=(0.6, 0.002))
    comparison = Comparison.of(table, "f1", 5)
    assert dict(comparison.best_against_rest()[["b", "outcome"]].to_numpy()) == {
        "rf/none": "equivalent",
        "dt/none": "undecided",
        "lr/none": "better",
    }
    assert comparison.verdict().endswith("Use Random forest: it is as good and simpler.")
    assert "Use LightGBM: nothing simpler" in Comparison.of(table, "f1", 5, band=0.001).verdict()
    assert Comparison.of(table, "brier", 5).ranked[0] == "lr/none"
    assert comparison.wilcoxon_caveat(3) is None


def test_five_folds_are_too_few_for_wilcoxon_and_failed_cells_are_left_out():
    table = results(5, lr=(0.6, 0.01), rf=(0.7, 0.01), dt=(0.9, 0.01))
    table.loc[14, "status"] = "failed"
    comparison = Comparison.of(table, "f1", 5)
    assert comparison.ranked == ["rf/none", "lr/none"]
    assert "0.062" in comparison.wilcoxon_caveat(1)
