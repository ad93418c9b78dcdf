"""The nine learners, simplest first. To add one, add an entry to ``LEARNERS``.

Estimators are named by import path, so that listing the learners imports none of them.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any, Literal

from churn_core.data.wording import quoted
from churn_core.errors import ChurnError
from churn_core.models.treatments import TREATMENTS, Rows

DEFAULT = "blend"
Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Learner:
    label: str
    estimator: str
    quick: Settings
    space: Mapping[str, Sequence[Any]]
    fixed: Settings = field(default_factory=dict)
    explainer: Literal["linear", "tree", "sampling"] = "sampling"
    scaled: bool = False
    takes_weights: bool = True
    most_rows: int = 200_000

    def build(self, settings: Settings, seed: int) -> Any:
        with needing_openmp():
            estimator = resolve_name(self.estimator)(**self.fixed, **settings)
        if "random_state" in estimator.get_params():
            estimator.set_params(random_state=seed)
        return estimator

    def fit(self, rows: Rows, settings: Settings, seed: int) -> Any:
        weights = {} if rows.weights is None else {"sample_weight": rows.weights}
        return self.build(settings, seed).fit(rows.X, rows.y, **weights)


@contextmanager
def needing_openmp() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ChurnError(
            f"LightGBM could not load its OpenMP library ({error}). Install it with "
            "`apt install libgomp1` on Linux or `brew install libomp` on macOS."
        ) from error


_BOOSTING: dict[str, list[Any]] = {
    "n_estimators": [100, 200, 300],
    "learning_rate": [0.01, 0.05, 0.1],
}

# The search spaces are the telecom paper's Table 3.
LEARNERS: dict[str, Learner] = {
    "lr": Learner(
        "Logistic regression",
        "sklearn.linear_model:LogisticRegression",
        quick={"C": 1.0},
        space={"C": [0.01, 0.1, 1, 10, 100]},
        fixed={"max_iter": 2000, "solver": "newton-cholesky"},
        explainer="linear",
        scaled=True,
    ),
    "dt": Learner(
        "Decision tree",
        "sklearn.tree:DecisionTreeClassifier",
        quick={"max_depth": 6, "min_samples_leaf": 30},
        space={"min_samples_split": [2, 5, 10], "max_depth": [3, 4, 5, 8, 10, None]},
        explainer="tree",
    ),
    "nb": Learner(
        "Naive Bayes",
        "sklearn.naive_bayes:GaussianNB",
        quick={"var_smoothing": 1e-9},
        space={"var_smoothing": [1e-9, 1e-8, 1e-7, 1e-6]},
        scaled=True,
    ),
    "knn": Learner(
        "K-NN",
        "sklearn.neighbors:KNeighborsClassifier",
        quick={"n_neighbors": 25, "weights": "distance"},
        space={"weights": ["uniform", "distance"], "n_neighbors": [3, 5, 7, 9, 11, 15]},
        fixed={"algorithm": "brute"},
        scaled=True,
        takes_weights=False,
        most_rows=30_000,
    ),
    "svm": Learner(
        "SVM",
        "churn_core.models.svm:PlattSVC",
        quick={"C": 1.0, "gamma": "scale"},
        space={"gamma": [0.001, 0.01, 0.1, "scale"], "C": [0.1, 1, 10]},
        scaled=True,
        most_rows=10_000,
    ),
    "rf": Learner(
        "Random forest",
        "sklearn.ensemble:RandomForestClassifier",
        quick={"n_estimators": 100, "max_features": "sqrt", "max_depth": 10},
        space={
            "n_estimators": [100, 200, 500],
            "max_features": ["sqrt", "log2"],
            "max_depth": [5, 10, 20, None],
        },
        explainer="tree",
    ),
    "gbm": Learner(
        "GBM",
        "sklearn.ensemble:GradientBoostingClassifier",
        quick={"n_estimators": 100, "learning_rate": 0.05, "max_depth": 4},
        space={**_BOOSTING, "max_depth": [3, 4, 5]},
        explainer="tree",
    ),
    "xgboost": Learner(
        "XGBoost",
        "xgboost:XGBClassifier",
        quick={"n_estimators": 100, "learning_rate": 0.05, "max_depth": 6, "subsample": 1.0},
        space={**_BOOSTING, "max_depth": [3, 6, 9], "subsample": [0.8, 1.0]},
        fixed={"n_jobs": 1},
        explainer="tree",
    ),
    "lightgbm": Learner(
        "LightGBM",
        "lightgbm:LGBMClassifier",
        quick={"n_estimators": 100, "learning_rate": 0.05, "num_leaves": 15},
        space={**_BOOSTING, "num_leaves": [15, 31, 63]},
        fixed={"n_jobs": 1, "verbose": -1, "force_col_wise": True, "deterministic": True},
        explainer="tree",
    ),
}


def check_names(names: Sequence[str], known: Mapping[str, Any], noun: str) -> tuple[str, ...]:
    cleaned = tuple(dict.fromkeys(name.strip().lower() for name in names if name.strip()))
    if (unknown := [name for name in cleaned if name not in known]) or not cleaned:
        raise ChurnError(
            f"Unknown {noun} {quoted(unknown or [''])}. Choose from {', '.join(known)}."
        )
    return cleaned


def why_not_applicable(learner: str, treatment: str) -> str | None:
    """Why a learner cannot take a treatment, if it cannot."""
    if TREATMENTS[treatment].needs_weights and not LEARNERS[learner].takes_weights:
        return f"{LEARNERS[learner].label} cannot weight its rows."
    return None


def cell_label(learner: str, treatment: str) -> str:
    name = "Default blend" if learner == DEFAULT else LEARNERS[learner].label
    return name if treatment == "none" else f"{name} + {TREATMENTS[treatment].label}"
