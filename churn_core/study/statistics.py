"""Paired comparisons of cells over shared folds, and the verdict drawn from them."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from churn_core._types import Array
from churn_core.data.wording import signed
from churn_core.models.evaluation.metrics import LOWER_IS_BETTER, METRICS
from churn_core.models.learners import LEARNERS, cell_label
from churn_core.models.treatments import TREATMENTS

ALPHA = 0.05
COMPARABLE = {**METRICS, "ece": "Calibration error"}
_COLUMNS = [
    "a", "b", "metric", "mean_difference", "p_wilcoxon", "p_holm", "cohens_dz", "rank_biserial",
    "p_corrected_t", "p_corrected_holm", "low", "high", "folds", "outcome",
]  # fmt: skip


def label(cell: str) -> str:
    return cell_label(*cell.split("/"))


def holm(p: Array) -> Array:
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def paired(differences: Array, folds: int) -> dict[str, float]:
    """Wilcoxon's test with its effect sizes, and the Nadeau–Bengio corrected t-test."""
    n, mean, spread = len(differences), differences.mean(), differences.std(ddof=1)
    error = spread * np.sqrt(1 / n + 1 / (folds - 1))
    half = error * stats.t.ppf(1 - ALPHA / 2, n - 1)
    moved = differences[differences != 0]
    ranks = stats.rankdata(np.abs(moved))
    # With ties SciPy would enumerate every permutation, which is slow for hundreds of pairs.
    method = "exact" if len(moved) <= 13 else "auto"
    return {
        "mean_difference": mean,
        "p_wilcoxon": stats.wilcoxon(moved, method=method).pvalue if len(moved) else 1.0,
        "cohens_dz": mean / spread if spread else (np.nan if mean else 0.0),
        "rank_biserial": ranks @ np.sign(moved) / ranks.sum() if len(moved) else 0.0,
        "p_corrected_t": 2 * stats.t.sf(abs(mean) / error, n - 1) if error else float(mean == 0),
        "low": mean - half,
        "high": mean + half,
        "folds": n,
    }


@dataclass(frozen=True)
class Comparison:
    """``scores`` has a column for each cell and a row for each fold that all of them finished."""

    scores: pd.DataFrame = field(repr=False)
    metric: str
    folds: int
    band: float

    @classmethod
    def of(cls, results: pd.DataFrame, metric: str, folds: int, band: float = 0.01) -> "Comparison":
        """A cell that failed on any fold is left out: its other folds are a biased sample."""
        cells = results.assign(cell=results.learner + "/" + results.treatment)
        sound = cells[~cells.cell.isin(cells.cell[cells.status != "ok"])]
        scores = sound.pivot(index=["repeat", "fold"], columns="cell", values=metric)
        shared = scores.dropna().astype(float)
        return cls(shared, metric, folds, band)

    @property
    def cache_key(self) -> tuple[object, ...]:
        return self.scores.to_dict("list"), self.metric, self.folds, self.band

    @property
    def ready(self) -> bool:
        return len(self.scores) >= 2 and len(self.scores.columns) >= 2

    @property
    def _sign(self) -> int:
        return -1 if self.metric in LOWER_IS_BETTER else 1

    @property
    def ranked(self) -> list[str]:
        means = self._sign * self.scores.mean()
        return sorted(means.index, key=lambda cell: (-means[cell], _complexity(cell)))

    def mean_ranks(self) -> pd.Series:
        return (-self._sign * self.scores).rank(axis=1).mean().sort_values()

    def best_against_rest(self) -> pd.DataFrame:
        ranked = self.ranked
        return self.table([(ranked[0], other) for other in ranked[1:]])

    def against_untreated(self) -> pd.DataFrame:
        cells = sorted(self.scores.columns, key=_complexity)
        pairs = [(cell, cell.split("/")[0] + "/none") for cell in cells]
        return self.table([(a, b) for a, b in pairs if a != b and b in cells])

    def all_pairs(self) -> pd.DataFrame:
        return self.table(list(combinations(self.ranked, 2)))

    def table(self, pairs: list[tuple[str, str]]) -> pd.DataFrame:
        """Holm's correction runs over the pairs given."""
        if not pairs or not self.ready:
            return pd.DataFrame(columns=_COLUMNS)
        table = pd.DataFrame(
            {"a": a, "b": b, **paired((self.scores[a] - self.scores[b]).to_numpy(), self.folds)}
            for a, b in pairs
        )
        corrected = holm(table.p_corrected_t.to_numpy())
        outcome = np.select(
            [
                (table.low > -self.band) & (table.high < self.band),
                corrected >= ALPHA,
                self._sign * table.mean_difference > 0,
            ],
            ["equivalent", "undecided", "better"],
            "worse",
        )
        adjusted = {"p_holm": holm(table.p_wilcoxon.to_numpy()), "p_corrected_holm": corrected}
        return table.assign(metric=self.metric, outcome=outcome, **adjusted)[_COLUMNS]

    def recommended(self) -> str:
        """The simplest cell that is shown to be equivalent to the best."""
        table = self.best_against_rest()
        return min([self.ranked[0], *table.b[table.outcome == "equivalent"]], key=_complexity)

    def verdict(self) -> str:
        best, choice, name = self.ranked[0], self.recommended(), COMPARABLE[self.metric]
        outcomes = self.best_against_rest().outcome.value_counts()
        parts = {
            "better": "better than {}",
            "equivalent": "equivalent to {}",
            "undecided": "undecided against {}",
        }
        said = ", ".join(
            text.format(outcomes[key]) for key, text in parts.items() if key in outcomes
        )
        lead = f"{label(best)} has the best {name} ({self.scores[best].mean():.3f}): {said}"
        why = (
            "nothing simpler is shown to match it"
            if choice == best
            else "it is as good and simpler"
        )
        return f"{lead} of the other cells. Use {label(choice)}: {why}."

    def treatment_verdict(self) -> str | None:
        """Whether treating the imbalance helps the best learner."""
        learner = self.ranked[0].split("/")[0]
        table = self.against_untreated()
        own = table[table.b == f"{learner}/none"]
        if own.empty:
            return None
        row = own.loc[(self._sign * own.mean_difference).idxmax()]
        effect = {"better": "improves", "undecided": "is not shown to improve"}.get(
            row.outcome, "does not improve"
        )
        return (
            f"Treating the imbalance {effect} {LEARNERS[learner].label}: at best "
            f"{COMPARABLE[self.metric]} {signed(row.mean_difference)} with "
            f"{TREATMENTS[row.a.split('/')[1]].label}, interval {signed(row.low)} "
            f"to {signed(row.high)}."
        )

    def wilcoxon_caveat(self, comparisons: int) -> str | None:
        floor = 2 / 2 ** len(self.scores)
        if floor * comparisons < ALPHA:
            return None
        return (
            f"{len(self.scores)} folds are too few for Wilcoxon's test to say anything: its "
            f"smallest possible p is {floor:.2g}, or {min(floor * comparisons, 1):.2g} after "
            "Holm's correction. Add repeats on the Ablation page."
        )


def _complexity(cell: str) -> tuple[int, int]:
    learner, treatment = cell.split("/")
    return list(LEARNERS).index(learner), list(TREATMENTS).index(treatment)
