"""Running one task: search, threshold, fit and score, for each learner on one outer fold."""

import time
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from churn_core._types import Array
from churn_core.data.prepare import Prepared
from churn_core.models import calibration
from churn_core.models.evaluation import splits
from churn_core.models.evaluation.metrics import Ranking
from churn_core.models.learners import LEARNERS, why_not_applicable
from churn_core.models.learners.fitting import encode_and_treat
from churn_core.models.member import Training
from churn_core.models.schema import Schema
from churn_core.models.treatments import CannotTreat
from churn_core.study.outer_folds import OuterFolds
from churn_core.study.protocol import PRESETS, Task
from churn_core.study.results import HOLDOUT, FoldResult, fold_scores
from churn_core.study.screening.engine import Split
from churn_core.study.search import search

INNER_FOLDS = 3
_CURVE_POINTS = 150


@dataclass(frozen=True)
class StudyData:
    """All that a worker needs: the schema's matrix of the whole table, and its folds."""

    X: Array
    y: Array
    groups: Array
    categorical: Array
    folds: OuterFolds

    @classmethod
    def of(cls, prepared: Prepared, folds: OuterFolds) -> Self:
        schema = Schema.of(prepared.table, prepared.roles, list(prepared.roles.study_features))
        X, y = schema.matrix(prepared.table), prepared.labels.astype(int)
        return cls(X, y, prepared.groups, schema.categorical, folds)


def run_task(data: StudyData, task: Task) -> list[FoldResult]:
    """A result for each of the task's learners; one that cannot run has the reason."""
    fold = _OuterFold(data, task)
    results = []
    for learner in task.learners:
        result = FoldResult(
            learner=learner, treatment=task.treatment, repeat=task.repeat, fold=task.fold
        )
        started = time.perf_counter()
        if reason := why_not_applicable(learner, task.treatment):
            results.append(result.with_changes(status="not_applicable", reason=reason))
            continue
        try:
            with threadpool_limits(1):
                outcome = fold.evaluate(learner)
        except (CannotTreat, ValueError) as error:
            outcome = {"status": "failed", "reason": str(error)}
        results.append(result.with_changes(**outcome, seconds=time.perf_counter() - started))
    return results


class _OuterFold:
    """One outer fold under one treatment, encoded and treated once for all learners."""

    def __init__(self, data: StudyData, task: Task) -> None:
        self._data, self._task, self._protocol = data, task, data.folds.protocol
        self._seed = splits.derive_seed(self._protocol.seed, task.repeat, task.fold + 1, 1)
        self._splits: dict[bool, list[Split]] = {}
        train, test = data.folds.rows(task.repeat, task.fold)
        inner = splits.assign_folds(data.y[train], data.groups[train], INNER_FOLDS, self._seed)
        used = INNER_FOLDS if PRESETS[self._protocol.preset].candidates else 1
        self._inner = [(train[inner != k], train[inner == k]) for k in range(used)]
        self._train, self._test = train, test

    def evaluate(self, learner: str) -> dict[str, Any]:
        """The fields of the learner's ``FoldResult``. The library's estimator gives the scores."""
        adapter, y = LEARNERS[learner], self._data.y[self._test]
        if len(np.unique(y)) < 2:
            raise ValueError("A test fold has only one class. Use fewer folds.")
        if adapter.scaled not in self._splits:
            parts = [*self._inner, (self._train, self._test)]
            self._splits[adapter.scaled] = [self._split(*rows, adapter.scaled) for rows in parts]
        *inner, outer = self._splits[adapter.scaled]
        truths = [self._data.y[test] for _, test in self._inner]
        winner = search(learner, self._protocol, inner, truths, outer.rows)
        fitted = adapter.fit(outer.rows, winner.settings, self._seed, **winner.fit_params)
        probability = adapter.probability(fitted, outer.test)

        inner_y = np.concatenate(truths)
        threshold = Ranking.of(inner_y, winner.probability).best_f1_threshold()
        repair = calibration.Calibrator.fit("beta", calibration.logit(winner.probability), inner_y)
        before, after = np.bincount(self._data.y[self._train]), outer.rows.class_totals()
        scores = {
            **fold_scores(y, probability, threshold),
            "ece_calibrated": calibration.ece(y, repair(calibration.logit(probability))),
            "stayed_before": before[0],
            "left_before": before[1],
            "stayed_after": after[0],
            "left_after": after[1],
        }
        curves = {}
        if self._task.fold == HOLDOUT:
            curves = Ranking.of(y, probability).curves(_CURVE_POINTS).round(4).to_dict("list")
        return {
            "scores": scores,
            "params": dict(winner.settings),
            "curves": curves,
            "searched_by": winner.searched_by,
            "scored_by": adapter.library,
        }

    def _split(self, train: Array, test: Array, scaled: bool) -> Split:
        data = self._data
        own = Training(
            data.X[train], data.y[train], data.groups[train], data.categorical, self._seed
        )
        encoder, rows = encode_and_treat(own, scaled, self._task.treatment, self._protocol.balance)
        return Split(rows, encoder.transform(data.X[test]), self._seed)
