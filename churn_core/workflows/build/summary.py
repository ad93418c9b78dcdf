"""The figures stored beside a model, each from rows that the measured part was not fitted to."""

import numpy as np
import pandas as pd

from churn_core._types import Array
from churn_core.models import calibration
from churn_core.models.calibration import Calibrator, Method
from churn_core.models.evaluation import metrics, splits
from churn_core.models.model import FOLDS, ScorerSpec, TrainSettings
from churn_core.workspace import models
from churn_core.workspace.models import Summary

_CROSS_FITTED_ROWS = 100_000


def summarise(
    spec: ScorerSpec, rows: pd.DataFrame, labels: Array, groups: Array, settings: TrainSettings
) -> Summary:
    """``rows`` has each row's ``score`` in log-odds, and marks ``development`` and ``holdout``."""
    scores, y = rows.score.to_numpy(), labels.astype(int)
    development, held = rows.development.to_numpy(), rows.holdout.to_numpy()
    out_of_fold = measure(y[development], spec.calibrator(scores[development]), spec.threshold)
    out_of_fold |= cross_fitted(
        spec.calibrator.method, scores[development], y[development], groups[development]
    )
    stayers, churners = np.bincount(y[development])
    # Cross-validated scores vary more than independent ones, hence three standard errors.
    margin = 3 * metrics.auc_error(0.5, int(churners), int(stayers))
    return Summary(
        settings=settings,
        calibration=spec.calibrator.method,
        threshold=spec.threshold,
        features=tuple(spec.inputs.names),
        development_rows=int(development.sum()),
        out_of_fold=out_of_fold,
        holdout=measure(y[held], spec.calibrator(scores[held]), spec.threshold)
        if len(np.unique(y[held])) == 2
        else None,
        beats_chance=bool(out_of_fold["roc_auc"] > 0.5 + margin),
        libraries=models.library_versions(),
        cross_fitted=True,
    )


def measure(y: Array, probability: Array, threshold: float) -> dict[str, float]:
    """Every metric of a summary."""
    return {**metrics.evaluate(y, probability, threshold), "ece": calibration.ece(y, probability)}


def cross_fitted(method: Method, scores: Array, y: Array, groups: Array) -> dict[str, float]:
    """Brier score and ECE, with each row calibrated by a calibrator fitted to other rows."""
    used = splits.at_most(np.arange(len(y)), y, groups, _CROSS_FITTED_ROWS, 0)
    scores, y = scores[used], y[used]
    folds = splits.assign_folds(y, groups[used], FOLDS, 0)
    probability = np.empty(len(y))
    for fold in np.unique(folds):
        own = folds == fold
        probability[own] = Calibrator.fit(method, scores[~own], y[~own])(scores[own])
    return {"brier": float(np.mean((probability - y) ** 2)), "ece": calibration.ece(y, probability)}
