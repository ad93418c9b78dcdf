"""The customers whom an action helps or harms, in a few plain groups."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from churn_core._types import Array, Value
from churn_core.models.encoding import level_terms
from churn_core.models.schema import Feature
from churn_core.uplift.experiment import Effect
from churn_core.uplift.learner import Unseen

_SMALLEST_SHARE = 0.1
_LEAST_EXPLAINED = 0.05


class Group(Value):
    description: str
    customers: int
    share: float
    effect: Effect


def responding(unseen: Unseen, X: Array, features: Sequence[Feature]) -> tuple[Group, ...]:
    """Up to four groups that sum up the model, each with its measured effect, the best first.

    The intervals hold for all the groups together.
    """
    from sklearn.tree import DecisionTreeRegressor

    questions = list(_questions(X, features))
    answers = np.column_stack([answer for _, answer, _ in questions])
    summary = DecisionTreeRegressor(
        max_depth=2,
        min_samples_leaf=_SMALLEST_SHARE,
        min_impurity_decrease=_LEAST_EXPLAINED * unseen.uplift.var(),
        random_state=0,
    ).fit(answers, unseen.uplift)
    leaves = list(_leaves(summary.tree_, 0, np.ones(len(X), bool), questions))
    z = ndtri(1 - 0.025 / len(leaves))
    groups = (_measure(unseen, " and ".join(words), rows, z) for words, rows in leaves if words)
    return tuple(sorted(filter(None, groups), key=lambda group: -group.effect.size))


def harmed(unseen: Unseen) -> Group | None:
    """Those whom the model expects the action to drive away, if it measurably did."""
    group = _measure(unseen, "expected to be put off", unseen.uplift < 0, ndtri(0.975))
    return group if group and group.effect.high < 0 else None


def _measure(unseen: Unseen, description: str, rows: Array, z: float) -> Group | None:
    if (effect := unseen.contrast.take(rows).effect(z)) is None:
        return None
    return Group(description=description, customers=rows.sum(), share=rows.mean(), effect=effect)


Question = tuple[Feature, Array, float | None]


def _questions(X: Array, features: Sequence[Feature]) -> Iterator[Question]:
    """What a tree can ask about: each number, and each level as a yes or a no."""
    for column, feature in enumerate(features):
        values = X[:, column]
        if feature.categorical:
            for term in level_terms(column, values):
                if term.level is not None:
                    yield feature, values == term.level, term.level
        else:
            yield feature, values, None


def _leaves(
    tree: Any, node: int, rows: Array, questions: list[Question]
) -> Iterator[tuple[list[str], Array]]:
    """The conditions on the way to each leaf, and the rows that meet them."""
    if tree.children_left[node] < 0:
        yield [], rows
        return
    question = questions[tree.feature[node]]
    values = question[1].astype(np.float32)
    lower = np.where(
        np.isnan(values), tree.missing_go_to_left[node], values <= tree.threshold[node]
    )
    for child, upper in ((tree.children_left[node], False), (tree.children_right[node], True)):
        side = rows & (lower != upper)
        for words, members in _leaves(tree, child, side, questions):
            yield [_condition(question, side, upper), *words], members


def _condition(question: Question, side: Array, upper: bool) -> str:
    feature, values, level = question
    if level is not None:
        return f"{feature.name} is {'' if upper else 'not '}{feature.show(level)}"
    known = values[side & ~np.isnan(values)]
    if not len(known):
        return f"{feature.name} is blank"
    bound = known.min() if upper else known.max()
    limit = "" if known.min() == known.max() else "at least " if upper else "at most "
    blank = " or blank" if len(known) < side.sum() else ""

    return f"{feature.name} is {limit}{feature.show(bound)}{blank}"
