"""Scoring many candidate settings of one learner with as little fitting as possible.

A sweep returns each candidate's churn probability for the test rows. A learner without an
entry in ``SWEEPS`` is fitted once for each candidate.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import expit

from churn_core._types import Array
from churn_core.models.learners import LEARNERS
from churn_core.models.learners.base import Settings
from churn_core.models.svm import KernelMachines, margins
from churn_core.models.treatments import Rows
from churn_core.study.screening import boosting
from churn_core.study.screening.boosting import Growth
from churn_core.study.screening.forest import UNLIMITED, forest_scores

SEARCH_BINS = 64


@dataclass(frozen=True)
class Split:
    """Treated training rows and real test rows; ``searching`` is true on an inner fold."""

    rows: Rows
    test: Array
    seed: int
    searching: bool = False

    @cached_property
    def binned(self) -> boosting.Binned:
        return boosting.prepare(self.rows, self.test, SEARCH_BINS if self.searching else 255)


Candidates = Sequence[Settings]


def sweep(learner: str, split: Split, candidates: Candidates) -> list[Array]:
    refit = not split.searching and learner in _REFITTED_PLAIN
    if learner in SWEEPS and not refit:
        return SWEEPS[learner](split, candidates)
    fitted = (LEARNERS[learner].fit(split.rows, settings, split.seed) for settings in candidates)
    return [LEARNERS[learner].probability(estimator, split.test) for estimator in fitted]


def _tree(split: Split, candidates: Candidates) -> list[Array]:
    """One full tree; each candidate stops its descent earlier."""
    alone = candidates[0] if len(candidates) == 1 else {}
    tree = LEARNERS["dt"].fit(split.rows, alone, split.seed).tree_
    test, every_row = split.test.astype(np.float32), np.arange(len(split.test))

    def descend(settings: Settings) -> Array:
        splits = (tree.children_left >= 0) & (
            tree.n_node_samples >= settings.get("min_samples_split", 2)
        )
        node = np.zeros(len(test), int)
        for _ in range(settings["max_depth"] or tree.max_depth):
            left = test[every_row, tree.feature[node].clip(0)] <= tree.threshold[node]
            child = np.where(left, tree.children_left[node], tree.children_right[node])
            node = np.where(splits[node], child, node)
        return tree.value[node, 0, 1]

    return [descend(settings) for settings in candidates]


def _neighbours(split: Split, candidates: Candidates) -> list[Array]:
    """One query for the most neighbours that any candidate wants."""
    most = min(max(settings["n_neighbors"] for settings in candidates), len(split.rows.y))
    index = LEARNERS["knn"].fit(split.rows, {"n_neighbors": most}, split.seed)
    distances, neighbours = index.kneighbors(split.test)

    def vote(settings: Settings) -> Array:
        near = distances[:, : settings["n_neighbors"]]
        weights = np.ones_like(near)
        if settings["weights"] == "distance":
            weights = np.where(near[:, :1] == 0, near == 0, 1 / np.maximum(near, 1e-300))
        return np.average(split.rows.y[neighbours[:, : near.shape[1]]], weights=weights, axis=1)

    return [vote(settings) for settings in candidates]


def _svm(split: Split, candidates: Candidates) -> list[Array]:
    """One matrix of distances. Margins pass through a plain sigmoid until Platt scaling."""
    machines = KernelMachines(split.rows.X, split.rows.y, split.rows.weights)
    by_gamma = sorted(enumerate(candidates), key=lambda entry: str(entry[1]["gamma"]))
    scores = {i: margins(split.test, *machines.fit(**settings)) for i, settings in by_gamma}
    return [expit(scores[i]) for i in range(len(candidates))]


def _forest(split: Split, candidates: Candidates) -> list[Array]:
    """One forest for each number of columns tried; smaller and shallower ones are read off it."""
    rules = {"sqrt": np.sqrt, "log2": np.log2}
    wanted = [
        (
            max(1, int(rules[s["max_features"]](split.test.shape[1]))),
            s["n_estimators"],
            s["max_depth"] or UNLIMITED,
        )
        for s in candidates
    ]
    forests = {}
    for tried in {entry[0] for entry in wanted}:
        sizes, depths = ([entry[i] for entry in wanted if entry[0] == tried] for i in (1, 2))
        forests[tried] = forest_scores(split.rows, split.test, tried, sizes, depths, split.seed)
    return [forests[tried][size, depth] for tried, size, depth in wanted]


def _staged(
    split: Split, candidates: Candidates, rules: Callable[[Settings], Growth]
) -> list[Array]:
    """Grow each booster once, to the largest size asked of it."""
    sizes: dict[Growth, set[int]] = defaultdict(set)
    for settings in candidates:
        sizes[rules(settings)].add(settings["n_estimators"])
    grown = {g: boosting.boost(split.binned, g, wanted, split.seed) for g, wanted in sizes.items()}
    return [grown[rules(settings)][settings["n_estimators"]] for settings in candidates]


def _gbm_rules(s: Settings) -> Growth:
    return Growth(s["learning_rate"], 2 ** s["max_depth"], s["max_depth"], newton_splits=False)


def _xgboost_rules(s: Settings) -> Growth:
    depth = s["max_depth"]
    return Growth(s["learning_rate"], 2**depth, depth, 1.0, 1.0, subsample=s["subsample"])


def _lightgbm_rules(s: Settings) -> Growth:
    return Growth(s["learning_rate"], s["num_leaves"], least_rows=20)


SWEEPS: dict[str, Callable[[Split, Candidates], list[Array]]] = {
    "dt": _tree,
    "knn": _neighbours,
    "svm": _svm,
    "rf": _forest,
    "gbm": partial(_staged, rules=_gbm_rules),
    "xgboost": partial(_staged, rules=_xgboost_rules),
    "lightgbm": partial(_staged, rules=_lightgbm_rules),
}
# The winner of these searches is fitted and scored by the library itself.
_REFITTED_PLAIN = ("dt", "xgboost", "lightgbm")
