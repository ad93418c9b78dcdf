"""The default model, trained and scored on a study's own folds, to set beside its cells."""

import time
from dataclasses import replace

import numpy as np

from churn_core.data.prepare import Prepared
from churn_core.errors import ChurnError
from churn_core.models import training
from churn_core.models.learners import DEFAULT
from churn_core.models.model import NEW, TrainSettings
from churn_core.study.outer_folds import OuterFolds
from churn_core.study.results import FoldResult, fold_scores


def score_default(prepared: Prepared, folds: OuterFolds, repeat: int, fold: int) -> FoldResult:
    """Its blend, calibration and threshold all come from the fold's training rows."""
    started = time.perf_counter()
    result = FoldResult(learner=DEFAULT, treatment="none", repeat=repeat, fold=fold)
    train, test = folds.rows(repeat, fold)
    # The fold has already kept the future out, so its rows are trained on as one table.
    own = replace(
        prepared,
        table=prepared.table.iloc[train].reset_index(drop=True),
        labels=prepared.labels[train],
        groups=prepared.groups[train],
        profile=prepared.profile.with_changes(roles=prepared.roles.with_changes(history=None)),
    )
    try:
        model = training.train(own, TrainSettings(holdout=0, seed=folds.protocol.seed)).model
    except ChurnError as error:
        return result.with_changes(status="failed", reason=str(error))
    probability = model.probability(
        model.spec.inputs.matrix(prepared.table.iloc[test]), np.array(NEW)
    )
    return result.with_changes(
        scores=fold_scores(prepared.labels[test].astype(int), probability, model.spec.threshold),
        searched_by="no search",
        scored_by="default blend",
        seconds=time.perf_counter() - started,
    )
