"""Running, resuming and reading an ablation study."""

import time
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from churn_core._types import Array, Progress, silent
from churn_core.errors import ChurnError
from churn_core.jobs import executors, queue
from churn_core.models.encoding import MOST_LEVELS
from churn_core.models.evaluation import splits
from churn_core.models.schema import Schema
from churn_core.study.protocol import Plan, Task
from churn_core.study.results import HOLDOUT
from churn_core.workspace import studies
from churn_core.workspace.datasets import Dataset
from churn_core.workspace.store import write_export
from churn_core.workspace.studies import Study

_WRITE_EVERY = 2


@dataclass(frozen=True)
class Compute:
    jobs: int | None = None
    scheduler: str | None = None


def register(dataset: Dataset, plan: Plan) -> Study:
    """The stored study, seen through this plan: its other cells are left out."""
    used, _, available = _rows(dataset, plan)
    if np.bincount(dataset.prepared.labels[used]).min() < 2 * plan.protocol.folds:
        raise ChurnError(f"There are too few churners for {plan.protocol.folds} folds. Use fewer.")
    return replace(studies.register(dataset, plan, len(used), available), plan=plan)


def submit(dataset: Dataset, plan: Plan) -> tuple[str, int]:
    """Start the study, with all that it has been extended by, in the background."""
    key = register(dataset, plan).id
    title = f"{plan.protocol.preset.capitalize()} study of {dataset.name}"
    return key, queue.submit(dataset.workspace, "study", title, key, dataset=dataset.id)


def writing_folds(study: Study, path: Path, progress: Progress) -> Progress:
    """A progress callback that also keeps a file up to date with the finished folds."""
    written_at, written_share = 0.0, 0.0

    def report(share: float, message: str) -> None:
        nonlocal written_at, written_share
        if share > written_share and time.monotonic() - written_at > _WRITE_EVERY:
            written_at, written_share = time.monotonic(), share
            write_export(study.table(), path)
        progress(share, message)

    return report


def run(dataset: Dataset, study: Study, compute: Compute, progress: Progress = silent) -> None:
    done = {(r.learner, r.treatment, r.repeat, r.fold) for r in study.results()}
    _execute(dataset, study, study.plan.tasks(done), compute, progress)


def score_holdout(
    dataset: Dataset, study: Study, compute: Compute, progress: Progress = silent
) -> None:
    """Tune and fit each cell once more on all development rows, for its holdout curves."""
    done = {(r.learner, r.treatment) for r in study.holdout_results()}
    tasks = [
        Task(0, HOLDOUT, treatment, learners)
        for treatment in study.plan.treatments
        if (learners := tuple(n for n in study.plan.learners if (n, treatment) not in done))
    ]
    _execute(dataset, study, tasks, compute, progress)


def estimate_seconds(dataset: Dataset, plan: Plan) -> float:
    table = dataset.prepared.table
    columns = sum(
        min(len(table[name].cat.categories), MOST_LEVELS) if table[name].dtype == "category" else 1
        for name in dataset.roles.study_features
    )
    rows = round(dataset.profile.labelled * (1 - splits.HOLDOUT_SHARE))
    return plan.estimate_seconds(rows, columns, executors.cores())


def comparisons(study: Study, folds: pd.DataFrame) -> pd.DataFrame:
    from churn_core.study.statistics import Comparison

    return Comparison.of(folds, "f1", study.plan.protocol.folds).best_against_rest()


def headline(study: Study) -> str:
    from churn_core.study.statistics import Comparison

    comparison = Comparison.of(study.table(), "f1", study.plan.protocol.folds)
    if not comparison.ready:
        return f"{study.finished:,} of {study.plan.size:,} fold results are in."
    return "So far: " * (not study.complete) + (
        comparison.treatment_verdict() or comparison.verdict()
    )


def _rows(dataset: Dataset, plan: Plan) -> tuple[Array, Array, int]:
    labels, groups = dataset.prepared.labels, dataset.prepared.groups
    held = splits.holdout(labels, groups)
    development = np.flatnonzero((labels >= 0) & ~held)
    limit = partial(
        splits.at_most, y=labels, groups=groups, limit=plan.most_rows, seed=plan.protocol.seed
    )
    return limit(development), limit(np.flatnonzero(held)), len(development)


def _execute(
    dataset: Dataset, study: Study, tasks: list[Task], compute: Compute, progress: Progress
) -> None:
    from churn_core.study.folds import StudyData, run_task

    prepared = dataset.prepared
    development, held, _ = _rows(dataset, study.plan)
    rows = np.concatenate([development, held])
    schema = Schema.of(prepared.table, prepared.roles, list(prepared.roles.study_features))
    data = StudyData(
        schema.matrix(prepared.table.iloc[rows]),
        prepared.labels[rows].astype(int),
        prepared.groups[rows],
        schema.categorical,
        held_out=np.arange(len(rows)) >= len(development),
    )
    function = partial(run_task, protocol=study.plan.protocol)
    scheduler = compute.scheduler or dataset.workspace.setting("scheduler")
    finished, total = 0, sum(len(task.learners) for task in tasks)
    noun = "holdout fits" if tasks and tasks[0].fold == HOLDOUT else "fold results"
    with closing(executors.run(function, data, tasks, compute.jobs, scheduler)) as arriving:
        for results in arriving:
            if results:
                studies.add_results(study, results)
                finished += len(results)
            progress(finished / total, f"{finished:,} of {total:,} {noun}")
