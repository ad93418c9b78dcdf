"""Scores of a ranking and of a threshold, all read off one sorted pass."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from churn_core._types import Array

METRICS = {
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "roc_auc": "ROC-AUC",
    "pr_auc": "PR-AUC",
    "brier": "Brier score",
}
LOWER_IS_BETTER = ("brier", "ece")
_LARGEST_BOOTSTRAP = 5_000_000


@dataclass(frozen=True)
class Confusion:
    caught: int
    false_alarms: int
    missed: int
    true_negatives: int

    @classmethod
    def of(cls, y: Array, flagged: Array) -> Self:
        true_negatives, false_alarms, missed, caught = np.bincount(
            2 * y + flagged, minlength=4
        ).tolist()
        return cls(caught, false_alarms, missed, true_negatives)

    def scores(self) -> dict[str, float]:
        """Accuracy, precision, recall and F1. The last three are 0 where they are undefined."""
        flagged, churners = self.caught + self.false_alarms, self.caught + self.missed
        return {
            "accuracy": (self.caught + self.true_negatives)
            / (flagged + self.missed + self.true_negatives),
            "precision": self.caught / max(flagged, 1),
            "recall": self.caught / max(churners, 1),
            "f1": 2 * self.caught / max(flagged + churners, 1),
        }

    def by_class(self) -> pd.DataFrame:
        """Precision, recall and F1, with leavers and then stayers as the positives."""
        mirrored = Confusion(self.true_negatives, self.missed, self.false_alarms, self.caught)
        rows = {"Left": self.scores(), "Stayed": mirrored.scores()}
        return pd.DataFrame(rows).T.drop(columns="accuracy").rename_axis("class").reset_index()


@dataclass(frozen=True)
class Ranking:
    """At each distinct score, highest first: how many are flagged, and how many of them left."""

    thresholds: Array
    flagged: Array
    caught: Array

    @classmethod
    def of(cls, y: Array, scores: Array) -> Self:
        order = np.argsort(-scores)
        ends = np.append(np.flatnonzero(np.diff(scores[order])), len(y) - 1)
        return cls(scores[order][ends], ends + 1, np.cumsum(y[order], dtype=int)[ends])

    @property
    def recall(self) -> Array:
        return self.caught / max(self.caught[-1], 1)

    @property
    def false_alarm_rate(self) -> Array:
        return (self.flagged - self.caught) / max(self.flagged[-1] - self.caught[-1], 1)

    def roc_auc(self) -> float:
        """NaN where there is only one class."""
        if self.caught[-1] in (0, self.flagged[-1]):
            return float("nan")
        return float(np.trapezoid(np.append(0, self.recall), np.append(0, self.false_alarm_rate)))

    def pr_auc(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ (self.caught / self.flagged))

    def best_f1_threshold(self) -> float:
        """Midway between the last score flagged and the next, so that neither sits on it."""
        best = int(np.argmax(self.caught / (self.flagged + self.caught[-1])))
        return float(self.thresholds[best : best + 2].mean())

    def confusion(self, threshold: float) -> Confusion:
        """The four counts when scores from ``threshold`` up are flagged."""
        above = int(np.searchsorted(-self.thresholds, -threshold, side="right"))
        flagged, caught = (
            (int(self.flagged[above - 1]), int(self.caught[above - 1])) if above else (0, 0)
        )
        missed = int(self.caught[-1]) - caught
        return Confusion(caught, flagged - caught, missed, int(self.flagged[-1]) - flagged - missed)

    def curves(self, points: int = 300) -> pd.DataFrame:
        """The ROC, precision-recall, gains and lift curves, at up to ``points`` thresholds."""
        share = self.flagged / self.flagged[-1]
        table = pd.DataFrame(
            {
                "threshold": self.thresholds,
                "contacted": share,
                "recall": self.recall,
                "false_alarm_rate": self.false_alarm_rate,
                "precision": self.caught / self.flagged,
                "lift": self.recall / share,
            }
        )
        return table.iloc[np.unique(np.linspace(0, len(table) - 1, points).astype(int))]


def evaluate(y: Array, probability: Array, threshold: float) -> dict[str, float]:
    """Accuracy, precision, recall and F1 at ``threshold``; ROC-AUC, PR-AUC and Brier score."""
    ranking = Ranking.of(y, probability)
    return {
        **ranking.confusion(threshold).scores(),
        "roc_auc": ranking.roc_auc(),
        "pr_auc": ranking.pr_auc(),
        "brier": float(np.mean((probability - y) ** 2)),
    }


def chance_levels(y: Array, flagged_share: float) -> dict[str, float]:
    """What flagging as many customers at random, or predicting the base rate, would score."""
    rate = float(y.mean())
    return {
        "accuracy": rate * flagged_share + (1 - rate) * (1 - flagged_share),
        "precision": rate,
        "recall": flagged_share,
        "f1": 2 * rate * flagged_share / (rate + flagged_share),
        "roc_auc": 0.5,
        "pr_auc": rate,
        "brier": rate * (1 - rate),
    }


def with_intervals(y: Array, probability: Array, threshold: float, groups: Array) -> pd.DataFrame:
    """Each metric with its chance level and a 95% bootstrap interval over whole groups."""
    rng = np.random.default_rng(0)
    codes = pd.factorize(groups)[0]
    size = codes.max() + 1
    draws = []
    for _ in range(int(np.clip(_LARGEST_BOOTSTRAP // len(y), 100, 500))):
        times = np.bincount(rng.integers(size, size=size), minlength=size)
        rows = np.repeat(np.arange(len(y)), times[codes])
        draws.append(evaluate(y[rows], probability[rows], threshold))
    low, high = pd.DataFrame(draws).quantile([0.025, 0.975]).to_numpy()
    table = pd.Series(evaluate(y, probability, threshold)).to_frame("value")
    chance = pd.Series(chance_levels(y, float((probability >= threshold).mean())))
    return table.assign(low=low, high=high, chance=chance).rename_axis("metric").reset_index()


def auc_error(auc: float, churners: int, stayers: int) -> float:
    """Hanley and McNeil's standard error of a ROC-AUC."""
    spread = (churners - 1) * (auc / (2 - auc) - auc**2) + (stayers - 1) * (
        2 * auc**2 / (1 + auc) - auc**2
    )
    return float(np.sqrt((auc * (1 - auc) + spread) / max(churners * stayers, 1)))
