"""Simulated experiments in which every customer's true effect is known."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

Formula = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Simulation:
    """``risk`` and ``effect`` are in log-odds; ``rate`` is about the control's churn rate."""

    rows: int
    columns: int
    rate: float
    treated: float
    risk: Formula
    effect: Formula

    def draw(self, rows: int, seed: int) -> tuple[np.ndarray, ...]:
        """Features, who was treated, who left, and the true fall in each one's chance of it."""
        random = np.random.default_rng(seed)
        X = 0.9 * random.normal(size=(rows, self.columns)) + 0.45 * random.normal(size=(rows, 1))
        untreated = logit(self.rate) + self.risk(X)
        without, with_action = expit(untreated), expit(untreated - self.effect(X))
        treated = random.random(rows) < self.treated
        churned = random.random(rows) < np.where(treated, with_action, without)
        # Real columns are often skewed or yes/no.
        X[:, 1::3] = np.exp(X[:, 1::3])
        X[:, 2::3] = X[:, 2::3] > 0
        return X, treated, churned.astype(int), without - with_action


def _plain(X: np.ndarray) -> np.ndarray:
    return 0.6 * X[:, 0] - 0.5 * X[:, 1] + 0.5 * (X[:, 2] > 0) - 0.4


def _tangled(X: np.ndarray) -> np.ndarray:
    return np.sin(2 * X[:, 0]) + 0.8 * X[:, 1] * X[:, 3] + np.abs(X[:, 4]) - 1


SIMULATIONS = {
    "one group responds": Simulation(8000, 12, 0.25, 0.5, _plain, lambda X: 0.8 * (X[:, 5] > 0)),
    "some are harmed": Simulation(5000, 20, 0.3, 0.8, _plain, lambda X: 0.2 + 0.5 * X[:, 3]),
    "same odds for all": Simulation(20_000, 30, 0.08, 0.5, _plain, lambda X: 0.5 + 0 * X[:, 0]),
    "rare, one pocket": Simulation(
        60_000, 7, 0.008, 0.5, lambda X: 0 * X[:, 0],
        lambda X: -1.2 * (X[:, 2] > 0) * (X[:, 3] < 0.5)
    ),
    "rare, 60 columns": Simulation(
        30_000, 60, 0.02, 0.75, _plain, lambda X: 0.3 + 0.5 * X[:, 6] - 0.5 * (X[:, 8] > 0)
    ),
    "many small causes": Simulation(
        15_000, 50, 0.15, 0.5, _plain, lambda X: 0.2 + 0.1 * (X[:, 10:40:2] - X[:, 11:40:2]).sum(1)
    ),
    "strong and tangled": Simulation(
        30_000, 40, 0.2, 0.5, lambda X: 2 * _tangled(X), lambda X: 1.5 * _tangled(X[:, 6:])
    ),
    "nearly certain": Simulation(
        20_000, 25, 0.5, 0.5, lambda X: 6 * _tangled(X), lambda X: 8 * X[:, 6] * X[:, 7] * X[:, 9]
    ),
    "small and tangled": Simulation(
        3000, 10, 0.4, 0.5, _tangled, lambda X: 1.5 * X[:, 0] * X[:, 6]
    ),
}  # fmt: skip
