"""The nine learners, simplest first. To add one, write its adapter and list it in ``LEARNERS``."""

from collections.abc import Mapping, Sequence
from typing import Any

from churn_core.data.wording import quoted
from churn_core.errors import ChurnError
from churn_core.models.learners.base import Learner
from churn_core.models.learners.decision_tree import DecisionTree
from churn_core.models.learners.forest import Forest
from churn_core.models.learners.gbm import GBM
from churn_core.models.learners.lightgbm import LightGBM
from churn_core.models.learners.logistic import Logistic
from churn_core.models.learners.naive_bayes import NaiveBayes
from churn_core.models.learners.neighbours import Neighbours
from churn_core.models.learners.svm import SupportVectors
from churn_core.models.learners.xgboost import XGBoost
from churn_core.models.treatments import TREATMENTS

# The default model is a blend of several estimators, and so has no adapter.
DEFAULT = "blend"

LEARNERS: dict[str, Learner] = {
    "lr": Logistic(),
    "dt": DecisionTree(),
    "nb": NaiveBayes(),
    "knn": Neighbours(),
    "svm": SupportVectors(),
    "rf": Forest(),
    "gbm": GBM(),
    "xgboost": XGBoost(),
    "lightgbm": LightGBM(),
}
LABELS = {name: learner.label for name, learner in LEARNERS.items()} | {DEFAULT: "Default blend"}


def check_names(names: Sequence[str], known: Mapping[str, Any], noun: str) -> tuple[str, ...]:
    """The names in lower case, each once. One that is not ``known`` is the user's mistake."""
    cleaned = tuple(dict.fromkeys(name.strip().lower() for name in names if name.strip()))
    if (unknown := [name for name in cleaned if name not in known]) or not cleaned:
        raise ChurnError(
            f"Unknown {noun} {quoted(unknown or [''])}. Choose from {', '.join(known)}."
        )
    return cleaned


def why_not_applicable(learner: str, treatment: str) -> str | None:
    """Why a learner cannot take a treatment, if it cannot."""
    if TREATMENTS[treatment].needs_weights and not LEARNERS[learner].takes_weights:
        return f"{LABELS[learner]} cannot weight its rows."
    return None


def cell_label(learner: str, treatment: str) -> str:
    """A learner with its treatment, as pages name them: "LightGBM + SMOTE"."""
    if treatment == "none":
        return LABELS[learner]
    return f"{LABELS[learner]} + {TREATMENTS[treatment].label}"
