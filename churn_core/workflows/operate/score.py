"""Scoring a file of any size, a block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from churn_core._types import Array
from churn_core.data import export
from churn_core.data.batch import BatchReader
from churn_core.data.findings import Finding, found
from churn_core.data.ids import IdIndex
from churn_core.data.options import ReadOptions
from churn_core.data.roles import ROW
from churn_core.data.sources import Source
from churn_core.explain.reasons import Reasons
from churn_core.workflows.population import Population
from churn_core.workspace import campaigns
from churn_core.workspace.models import StoredModel
from churn_core.workspace.store import atomic


@dataclass(frozen=True)
class BatchSource:
    """Where a batch comes from, and what the user says about it."""

    source: Source
    options: ReadOptions
    as_of: date | None = None


class Scoring:
    def __init__(self, stored: StoredModel, batch_source: BatchSource, reasons: int) -> None:
        self._stored, self._batch_source, self._reasons = stored, batch_source, reasons
        roles = stored.dataset.roles
        keys = list(filter(None, (roles.id, roles.group)))
        self._file = BatchReader(
            batch_source.source,
            batch_source.options,
            stored.dataset.prepared,
            stored.summary.features,
            keys,
        )
        self._nameless = False
        self.rows = 0

    @cached_property
    def _wording(self) -> Reasons:
        return Population(self._stored).wording()

    def blocks(self) -> Iterator[pd.DataFrame]:
        stored, key = self._stored, self._stored.dataset.roles.id
        as_of = self._batch_source.as_of or self._file.as_of()
        known = stored.known
        controls = list(campaigns.in_open_campaigns(stored.dataset, campaigns.CONTROL))
        for table in self._file.blocks():
            self._nameless = key is not None and key not in table.columns
            numbers = pd.Series(np.arange(1, len(table) + 1) + self.rows, name=ROW)
            X, folds = stored.spec.inputs.matrix(table, as_of), known.folds(table)
            scores = _scores(stored, table.get(key, numbers), stored.model.probability(X, folds))
            if self._reasons:
                values, _ = stored.model.shap(X, folds)
                scores = scores.join(self._wording.table(X, values, self._reasons))
            if controls:
                ids = scores.iloc[:, 0].astype("str")
                scores["do_not_contact"] = IdIndex(pd.Series(controls)).find(ids) >= 0
            self.rows += len(table)
            yield scores

    def write(self, out: Path) -> None:
        export.check_extension(out)
        with atomic(out) as draft:
            export.write(self.blocks(), draft)

    def findings(self) -> list[Finding]:
        message = f'There is no column "{self._stored.dataset.roles.id}", so rows are numbered.'
        return [found("missing_ids", "warning", message)] * self._nameless + self._file.findings()


def of_population(people: Population, controls: list[str]) -> pd.DataFrame:
    scores = _scores(people.stored, people.ids, people.probability)
    marks = {"do_not_contact": people.among(controls)} if controls else {}
    return scores.join(people.reasons(np.arange(len(scores)))).assign(**marks)


def _scores(stored: StoredModel, ids: pd.Series, probability: Array) -> pd.DataFrame:
    return ids.to_frame().assign(
        churn_probability=probability, flagged=probability >= stored.spec.threshold
    )
