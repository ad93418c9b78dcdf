"""Running one task: search, threshold, refit and score, for each learner on one outer fold."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from churn_core._types import Array
from churn_core.models import calibration
from churn_core.models.encoding import Encoder
from churn_core.models.evaluation import metrics, splits
from churn_core.models.learners import LEARNERS, why_not_applicable
from churn_core.models.learners.base import Settings
from churn_core.models.treatments import TREATMENTS, CannotTreat, Rows
from churn_core.study.protocol import PRESETS, Protocol, Task
from churn_core.study.results import HOLDOUT, FoldResult
from churn_core.study.screening.sweeps import Split, sweep

INNER_FOLDS = 3


@dataclass(frozen=True)
class StudyData:
    """Only a task whose fold is ``HOLDOUT`` looks at the rows marked ``held_out``."""

    X: Array
    y: Array
    groups: Array
    categorical: Array
    held_out: Array


def run_task(data: StudyData, task: Task, protocol: Protocol) -> list[FoldResult]:
    fold = _OuterFold(data, protocol, task)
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


def candidates(learner: str, protocol: Protocol, seed: int) -> list[Settings]:
    """Drawn anew for each fold, so that one unlucky draw cannot handicap a learner in all."""
    from sklearn.model_selection import ParameterGrid, ParameterSampler

    entry, wanted = LEARNERS[learner], PRESETS[protocol.preset].candidates
    if not wanted:
        return [entry.quick]
    drawn = min(wanted, len(ParameterGrid(entry.space)))
    return list(ParameterSampler(entry.space, drawn, random_state=seed))


class _OuterFold:
    def __init__(self, data: StudyData, protocol: Protocol, task: Task) -> None:
        self._data, self._protocol = data, protocol
        self._treatment = TREATMENTS[task.treatment]
        self._final = task.fold == HOLDOUT
        self._seed = splits.derive_seed(protocol.seed, task.repeat, task.fold + 1, 1)
        self._splits: dict[tuple[int, bool], Split] = {}
        rows = np.flatnonzero(~data.held_out)
        if self._final:
            train, test = rows, np.flatnonzero(data.held_out)
        else:
            seed = splits.derive_seed(protocol.seed, task.repeat)
            outer = splits.assign_folds(data.y[rows], data.groups[rows], protocol.folds, seed)
            train, test = rows[outer != task.fold], rows[outer == task.fold]
        inner = splits.assign_folds(data.y[train], data.groups[train], INNER_FOLDS, self._seed)
        used = INNER_FOLDS if PRESETS[protocol.preset].candidates else 1
        self._parts = [
            *((train[inner != k], train[inner == k]) for k in range(used)),
            (train, test),
        ]

    def evaluate(self, learner: str) -> dict[str, Any]:
        scaled = LEARNERS[learner].scaled
        *inner_y, y = (self._data.y[test] for _, test in self._parts)
        if len(np.unique(y)) < 2:
            raise ValueError("A test fold has only one class. Use fewer folds.")
        drawn = candidates(learner, self._protocol, self._seed)
        searched = [sweep(learner, self._split(k, scaled), drawn) for k in range(len(inner_y))]
        f1 = [
            [metrics.Confusion.of(truth, p > 0.5).scores()["f1"] for p in scores]
            for truth, scores in zip(inner_y, searched, strict=True)
        ]
        best = int(np.argmax(np.mean(f1, axis=0)))
        unseen, unseen_y = np.concatenate([s[best] for s in searched]), np.concatenate(inner_y)
        final = self._split(len(inner_y), scaled)
        (probability,) = sweep(learner, final, [drawn[best]])
        if learner == "svm":
            unseen, probability = _platt(unseen, unseen_y, probability, final.rows)
        threshold = metrics.Ranking.of(unseen_y, unseen).best_f1_threshold()
        repaired = calibration.Calibrator.fit("beta", calibration.logit(unseen), unseen_y)
        before, after = np.bincount(self._data.y[self._parts[-1][0]]), final.rows.class_totals()
        scores = {
            **metrics.evaluate(y, probability, threshold),
            "threshold": threshold,
            "ece": calibration.ece(y, probability),
            "ece_calibrated": calibration.ece(y, repaired(calibration.logit(probability))),
            "excess_risk": probability.mean() - y.mean(),
            "stayed_before": before[0],
            "left_before": before[1],
            "stayed_after": after[0],
            "left_after": after[1],
        }
        curves = (
            metrics.Ranking.of(y, probability).curves(150).round(4).to_dict("list")
            if self._final
            else {}
        )
        return {"scores": scores, "params": dict(drawn[best]), "curves": curves}

    def _split(self, part: int, scaled: bool) -> Split:
        """Encoded and treated once, for every learner and candidate."""
        if (part, scaled) not in self._splits:
            data, (train, test) = self._data, self._parts[part]
            encoder = Encoder.fit(data.X[train], data.categorical, scaled)
            rows = Rows(encoder.transform(data.X[train]), data.y[train])
            treated = self._treatment.apply(rows, self._protocol.balance, self._seed)
            self._splits[part, scaled] = Split(
                treated,
                encoder.transform(data.X[test]),
                self._seed,
                searching=part < len(self._parts) - 1,
            )
        return self._splits[part, scaled]


def _platt(unseen: Array, y: Array, scored: Array, treated: Rows) -> tuple[Array, Array]:
    """Platt scaling from the search's own margins, at the class balance the SVM was given."""
    weights = (treated.class_totals() / np.bincount(y))[y]
    margins = calibration.logit(unseen, 1e-15), calibration.logit(scored, 1e-15)
    intercept, slope = calibration.logistic_fit(margins[0][:, None], y, weights / weights.mean())
    return expit(intercept + slope * margins[0]), expit(intercept + slope * margins[1])
