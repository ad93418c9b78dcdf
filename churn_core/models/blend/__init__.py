"""The default model's parts: four shapes of LightGBM and one additive logistic regression.

Their log-odds are added with fitted weights, so their SHAP values add up the same way.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np

from churn_core._types import Array, Value
from churn_core.models.blend.small_trees import Trees
from churn_core.models.encoding import Term, level_terms, sum_by_owner
from churn_core.models.evaluation import splits
from churn_core.models.learners import needing_openmp

with needing_openmp():
    import lightgbm

SHAPES: tuple[dict[str, Any], ...] = (
    {"num_leaves": 5, "learning_rate": 0.1, "feature_fraction": 0.5, "lambda_l2": 5},
    {"num_leaves": 12, "learning_rate": 0.07, "feature_fraction": 0.4, "lambda_l2": 10},
    {
        "num_leaves": 12,
        "learning_rate": 0.08,
        "lambda_l2": 5,
        "extra_trees": True,
        "min_data_in_leaf": 10,
    },
    {
        "num_leaves": 7,
        "learning_rate": 0.1,
        "lambda_l2": 3,
        "extra_trees": True,
        "min_data_in_leaf": 10,
    },
)
_SHARED = {
    "objective": "binary",
    "max_bin": 63,
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}
_SCOUT_ROUNDS = 220
_FEWEST_ROUNDS = 15
_MOST_ONE_HOT = 12
_PRIOR_ROWS = 10
_KNOTS = (0, 0.03, 0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 0.95, 1)


@dataclass(frozen=True)
class Training:
    X: Array
    y: Array
    groups: Array
    categorical: Array
    seed: int


class Raw(Value):
    """A number as it is, blanks included. ``raw`` tells it from a ``Term`` in JSON."""

    feature: int
    raw: Literal[True] = True

    def values(self, x: Array) -> Array:
        return x


class Ramp(Value):
    """Rises from 0 at ``low`` to 1 at ``high``; a few make a curve that cannot run away."""

    feature: int
    low: float
    high: float
    fill: float

    def values(self, x: Array) -> Array:
        return ((np.where(np.isnan(x), self.fill, x) - self.low) / (self.high - self.low)).clip(
            0, 1
        )


class Rate(Value):
    """A many-level category as its levels' churn, shrunk towards the overall rate."""

    feature: int
    rates: tuple[float, ...]

    @classmethod
    def fit(cls, feature: int, x: Array, y: Array) -> Self:
        slots = np.nan_to_num(x + 1).astype(int)
        excess = np.bincount(slots, y - y.mean()) / (np.bincount(slots) + _PRIOR_ROWS)
        return cls(feature=feature, rates=tuple(2 * excess / y.std()) if y.std() else ())

    def values(self, x: Array) -> Array:
        # Slot 0 is the blank; the slot after the last is for levels that were never seen.
        slots = np.where(x < 0, len(self.rates), np.nan_to_num(x + 1)).astype(int)
        return np.append(self.rates, 0.0).take(slots, mode="clip")


class Design(Value):
    terms: tuple[Term | Ramp | Rate | Raw, ...]
    weights: tuple[float, ...] = ()
    means: tuple[float, ...] = ()
    base: float = 0.0

    @classmethod
    def fit(cls, data: Training, ramps: bool) -> tuple[Self, Array]:
        """The design, and the training rows in it with no row's label in its own rate."""
        terms: list[Term | Ramp | Rate | Raw] = []
        for j, x in enumerate(data.X.T):
            if not data.categorical[j]:
                terms += _ramps(j, x) if ramps else [Raw(feature=j)]
            elif len(levels := level_terms(j, x)) <= _MOST_ONE_HOT:
                terms += levels[:1] if len(levels) == 2 else levels
            else:
                terms.append(Rate.fit(j, x, data.y))
        design = cls(terms=tuple(terms))
        encoded = design.transform(data.X)
        folds = splits.assign_folds(data.y, data.groups, 5, data.seed)
        for i, term in enumerate(terms):
            for fold in range(5) if isinstance(term, Rate) else ():
                x, own = data.X[:, term.feature], folds == fold
                encoded[own, i] = Rate.fit(term.feature, x[~own], data.y[~own]).values(x[own])
        return design, encoded

    def transform(self, X: Array) -> Array:
        encoded = np.empty((len(X), len(self.terms)), order="F")
        for i, term in enumerate(self.terms):
            encoded[:, i] = term.values(X[:, term.feature])
        return encoded

    def by_feature(self, values: Array, features: int) -> Array:
        return sum_by_owner(values, np.array([term.feature for term in self.terms]), features)


def _ramps(feature: int, x: Array) -> list[Term | Ramp]:
    known = x[~np.isnan(x)]
    knots = np.unique(np.quantile(known, _KNOTS)) if len(known) else ()
    terms: list[Term | Ramp] = [
        Ramp(feature=feature, low=low, high=high, fill=np.median(known))
        for low, high in pairwise(knots)
    ]
    return (
        [*terms, Term(feature=feature, flags_blank=True)]
        if len(known) < len(x) or not terms
        else terms
    )


@dataclass(frozen=True)
class BoostedMember:
    design: Design
    trees: Trees

    @classmethod
    def fit(cls, data: Training, shape: dict[str, Any]) -> Self:
        """A quick scout with double steps finds the size on training rows; then all of them fit."""
        design, encoded = Design.fit(data, ramps=False)
        settings = {**_SHARED, **shape, "seed": data.seed}
        rows = lightgbm.Dataset(encoded, data.y, params=settings).construct()
        watched = splits.take_share(data.y, data.groups, 0.2, data.seed)
        scout = lightgbm.train(
            {**settings, "learning_rate": 2 * shape["learning_rate"]},
            rows.subset(np.flatnonzero(~watched).tolist()),
            _SCOUT_ROUNDS,
            valid_sets=[rows.subset(np.flatnonzero(watched).tolist())],
            callbacks=[lightgbm.early_stopping(25, verbose=False)],
            keep_training_booster=True,
        )
        rounds = max(_FEWEST_ROUNDS, round(2.3 * scout.best_iteration))
        return cls(design, Trees(lightgbm.train(settings, rows, rounds)))

    def log_odds(self, X: Array) -> Array:
        return self.trees.log_odds(self.design.transform(X))

    def shap(self, X: Array) -> Array:
        values = self.trees.shap(self.design.transform(X))
        return np.column_stack([self.design.by_feature(values[:, :-1], X.shape[1]), values[:, -1]])

    def importance(self, features: int) -> Array | None:
        return self.design.by_feature(self.trees.booster.feature_importance("gain"), features)

    def dump(self) -> dict[str, bytes]:
        return {
            "design.json": self.design.model_dump_json().encode(),
            "lightgbm.txt": self.trees.booster.model_to_string().encode(),
        }

    @classmethod
    def load(cls, files: dict[str, bytes]) -> Self:
        booster = lightgbm.Booster(model_str=files["lightgbm.txt"].decode())
        return cls(Design.model_validate_json(files["design.json"]), Trees(booster))


@dataclass(frozen=True)
class AdditiveMember:
    design: Design

    @classmethod
    def fit(cls, data: Training) -> Self:
        from sklearn.linear_model import LogisticRegression

        design, encoded = Design.fit(data, ramps=True)
        means = encoded.mean(axis=0)
        encoded -= means
        fitted = LogisticRegression(C=0.1, max_iter=1000).fit(encoded, data.y)
        return cls(
            design.with_changes(
                weights=tuple(fitted.coef_[0]), means=tuple(means), base=fitted.intercept_[0]
            )
        )

    def log_odds(self, X: Array) -> Array:
        design = self.design
        return design.transform(X) @ design.weights + (
            design.base - np.dot(design.means, design.weights)
        )

    def shap(self, X: Array) -> Array:
        design = self.design
        values = design.by_feature(
            (design.transform(X) - design.means) * design.weights, X.shape[1]
        )
        return np.column_stack([values, np.full(len(X), design.base)])

    def importance(self, features: int) -> Array | None:
        return None

    def dump(self) -> dict[str, bytes]:
        return {"design.json": self.design.model_dump_json().encode()}

    @classmethod
    def load(cls, files: dict[str, bytes]) -> Self:
        return cls(Design.model_validate_json(files["design.json"]))
