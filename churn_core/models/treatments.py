"""Imbalance treatments. To add one, add an entry to ``TREATMENTS``."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from churn_core._types import Array, Value


class Balance(Value):
    """``beta`` is the share of the gap between the classes that a treatment closes."""

    beta: float = Field(default=1.0, gt=0, le=1)
    neighbours: int = Field(default=5, ge=1)


class CannotTreat(Exception):
    """The treatment cannot run on these rows; the message says why."""


@dataclass(frozen=True)
class Rows:
    X: Array
    y: Array
    weights: Array | None = None

    def class_totals(self) -> Array:
        return np.bincount(self.y, self.weights, minlength=2).astype(float)


@dataclass(frozen=True)
class Treatment:
    label: str
    apply: Callable[[Rows, Balance, int], Rows]
    needs_weights: bool = False


def _wanted_minority(y: Array, beta: float) -> tuple[int, int, float]:
    counts = np.bincount(y, minlength=2)
    minority = int(counts.argmin())
    return minority, int(counts.min()), counts.min() + beta * np.ptp(counts)


def _weigh(rows: Rows, balance: Balance, seed: int) -> Rows:
    minority, have, want = _wanted_minority(rows.y, balance.beta)
    weights = np.where(rows.y == minority, want / have, 1.0)
    return Rows(rows.X, rows.y, weights / weights.mean())


def _resampler(name: str) -> Callable[[Rows, Balance, int], Rows]:
    def resample(rows: Rows, balance: Balance, seed: int) -> Rows:
        from imblearn.combine import SMOTETomek
        from imblearn.over_sampling import ADASYN, SMOTE

        minority, have, want = _wanted_minority(rows.y, balance.beta)
        if have <= balance.neighbours:
            raise CannotTreat(
                f"A training fold has {have} rows of the smaller class, too few for "
                f"{balance.neighbours} neighbours."
            )
        shared: dict[str, Any] = {
            "sampling_strategy": {minority: round(want)},
            "random_state": seed,
        }
        sampler = SMOTE(k_neighbors=balance.neighbours, **shared)
        if name == "adasyn":
            sampler = ADASYN(n_neighbors=balance.neighbours, **shared)
        elif name == "smote_tomek":
            sampler = SMOTETomek(smote=sampler)
        try:
            return Rows(*sampler.fit_resample(rows.X, rows.y))
        except (RuntimeError, ValueError) as error:
            raise CannotTreat(
                f"The classes are too well separated or too nearly balanced to resample ({error})"
            ) from error

    return resample


TREATMENTS: dict[str, Treatment] = {
    "none": Treatment("None", lambda rows, balance, seed: rows),
    "class_weight": Treatment("Class weights", _weigh, needs_weights=True),
    "smote": Treatment("SMOTE", _resampler("smote")),
    "adasyn": Treatment("ADASYN", _resampler("adasyn")),
    "smote_tomek": Treatment("SMOTE-Tomek", _resampler("smote_tomek")),
}
