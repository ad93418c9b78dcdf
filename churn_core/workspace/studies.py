"""Stored studies and their fold results."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd

from churn_core.models.evaluation.metrics import METRICS
from churn_core.study.protocol import Plan
from churn_core.study.results import HOLDOUT, FoldResult
from churn_core.workspace.datasets import Dataset, digest
from churn_core.workspace.store import Workspace, now

_KEY = ["learner", "treatment", "repeat", "fold"]
_SCORES = [
    "ece", "ece_calibrated", "excess_risk", "stayed_before", "left_before", "stayed_after",
    "left_after",
]  # fmt: skip


@dataclass(frozen=True)
class Study:
    workspace: Workspace
    id: str
    plan: Plan
    finished: int
    rows_used: int = field(repr=False)
    rows_available: int = field(repr=False)

    @property
    def complete(self) -> bool:
        return self.finished >= self.plan.size

    @property
    def sample_note(self) -> str | None:
        if self.rows_used == self.rows_available:
            return None
        return (
            f"All cells ran on one stratified sample of {self.rows_used:,} of the "
            f"{self.rows_available:,} development rows, the most that the slowest learner takes."
        )

    def results(self) -> list[FoldResult]:
        rows = self.workspace.query("SELECT result FROM folds WHERE study = ?", self.id)
        return [FoldResult.model_validate_json(row[0]) for row in rows]

    def holdout_results(self) -> list[FoldResult]:
        rows = self.workspace.query(
            "SELECT result FROM folds WHERE study = ? AND fold = ?", self.id, HOLDOUT
        )
        return [FoldResult.model_validate_json(row[0]) for row in rows]

    def table(self) -> pd.DataFrame:
        """A row for each finished fold of the plan, in the order of ``folds.csv``."""
        plan = self.plan
        records = [
            {**dict(result), **result.scores, "params": json.dumps(result.params, sort_keys=True)}
            for result in self.results()
            if result.learner in plan.learners
            and result.treatment in plan.treatments
            and result.repeat < plan.repeats
            and result.fold != HOLDOUT
        ]
        columns = [*_KEY, "status", *METRICS, "threshold", "params", "seconds", "reason", *_SCORES]
        return pd.DataFrame(records, columns=columns).sort_values(_KEY, ignore_index=True)


def register(dataset: Dataset, plan: Plan, rows_used: int, rows_available: int) -> Study:
    """The study that this plan belongs to, made or extended to cover it."""
    key = digest(dataset.id, plan.protocol.model_dump_json(), str(rows_used))
    with dataset.workspace.transaction() as db:
        if stored := db.execute("SELECT plan FROM studies WHERE id = ?", (key,)).fetchone():
            plan = Plan.model_validate_json(stored[0]).extended(plan)
        db.execute(
            "INSERT INTO studies VALUES (?, ?, ?, ?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET plan = excluded.plan, updated = excluded.updated",
            (key, dataset.id, plan.model_dump_json(), rows_used, rows_available, now()),
        )
    return next(study for study in of_dataset(dataset) if study.id == key)


def of_dataset(dataset: Dataset) -> list[Study]:
    """The latest first."""
    rows = dataset.workspace.query(
        "SELECT id, plan, (SELECT count(*) FROM folds WHERE study = id AND fold >= 0), rows_used, "
        "rows_available FROM studies WHERE dataset = ? ORDER BY updated DESC, rowid DESC",
        dataset.id,
    )
    return [
        Study(dataset.workspace, row[0], Plan.model_validate_json(row[1]), *row[2:]) for row in rows
    ]


def add_results(study: Study, results: Iterable[FoldResult]) -> None:
    rows = [
        (study.id, r.learner, r.treatment, r.repeat, r.fold, r.model_dump_json()) for r in results
    ]
    with study.workspace.transaction() as db:
        db.executemany("INSERT OR REPLACE INTO folds VALUES (?, ?, ?, ?, ?, ?)", rows)
