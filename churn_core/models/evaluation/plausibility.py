"""Naming the columns behind a model that is too good to be believed."""

from collections.abc import Callable, Sequence

import numpy as np

from churn_core._types import Array
from churn_core.data.summaries.separation import auc
from churn_core.data.wording import quoted

# Honest churn models seldom reach this; one that has seen the outcome usually does.
IMPLAUSIBLE_AUC = 0.98
_MOST_NAMED = 4


def implausibility(
    score: Callable[[Array], Array], X: Array, churned: Array, names: Sequence[str]
) -> str:
    """A warning that names the columns without which ``score`` ranks these rows much worse."""
    rng, whole = np.random.default_rng(0), auc(churned, score(X))
    losses = []
    for column in range(X.shape[1]):
        shuffled = X.copy(order="F")
        shuffled[:, column] = rng.permutation(X[:, column])
        losses.append(whole - auc(churned, score(shuffled)))
    ranked = np.argsort(losses)[::-1][:_MOST_NAMED]
    responsible = [names[column] for column in ranked if losses[column] >= max(losses) / 4]
    return (
        f"This model is unusually good, and owes that mostly to {quoted(responsible)}. If any of "
        "that is recorded or changed after a customer leaves, it is a leak: exclude it "
        "(--exclude) and train again."
    )
