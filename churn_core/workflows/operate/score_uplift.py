"""Scoring a file of any size with an uplift model, a block at a time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from churn_core._types import Array
from churn_core.data.batch import BatchReader
from churn_core.data.findings import Finding, found
from churn_core.data.roles import ROW
from churn_core.explain.reasons import statement
from churn_core.workflows.operate.score import BatchSource
from churn_core.workflows.retain import contact
from churn_core.workspace import datasets
from churn_core.workspace.datasets import Dataset
from churn_core.workspace.uplift import StoredUplift


class UpliftScoring:
    """``churn_probability`` is the risk of a customer who is left alone."""

    def __init__(self, stored: StoredUplift, batch_source: BatchSource, reasons: int) -> None:
        self._stored, self._batch_source, self._reasons = stored, batch_source, reasons
        inputs = stored.summary.inputs
        keys = list(filter(None, (inputs.roles.id, inputs.roles.group)))
        self._file = BatchReader(
            batch_source.source, batch_source.options, stored.prepared, inputs.names, keys
        )
        dataset = _dataset_of(stored)
        self._rule = contact.Rule.now(dataset) if dataset else None
        self.rows = 0

    def blocks(self) -> Iterator[pd.DataFrame]:
        stored, inputs = self._stored, self._stored.summary.inputs
        for table in self._file.blocks():
            numbers = pd.Series(np.arange(1, len(table) + 1) + self.rows, name=ROW)
            X = inputs.matrix(table, self._batch_source.as_of)
            folds = stored.known.folds(table)[:, 0]
            scores = table.get(inputs.roles.id, numbers).to_frame()
            scores = scores.assign(**self._scores(*stored.model.predict(X, folds)))
            if self._reasons:
                scores = scores.assign(**self._worded(X, stored.model.pushes(X, folds)))
            if self._rule and inputs.roles.id in table.columns:
                barred = self._rule.reasons(table[inputs.roles.id])
                scores = contact.marked(scores, barred, np.zeros(len(table), bool))
            self.rows += len(table)
            yield scores

    def findings(self) -> list[Finding]:
        evidence = self._stored.summary.evidence
        if evidence.targeting_helps:
            return self._file.findings()
        return [found("no_targeting", "warning", evidence.verdict), *self._file.findings()]

    def _worded(self, X: Array, pushes: Array) -> dict[str, Array]:
        """The facts that raise each customer's risk most; blank where there are fewer."""
        labels, features = self._stored.labels, self._stored.summary.inputs.features
        top = np.argsort(-pushes, axis=1)[:, : self._reasons]
        reasons = np.full((len(X), self._reasons), "", object)
        for column, feature in enumerate(features):
            rows, places = np.nonzero((top == column) & (pushes[:, [column]] > 0))
            values, alike = np.unique(X[rows, column], return_inverse=True)
            facts = np.array([statement(labels, feature, value) for value in values], object)
            reasons[rows, places] = facts[alike]
        return {f"reason_{place + 1}": own for place, own in enumerate(reasons.T)}

    def _scores(self, risk: Array, uplift: Array) -> dict[str, Array]:
        arms = np.array([arm.name for arm in self._stored.model.arms])
        scores = {
            "churn_probability": risk,
            "flagged": risk >= self._stored.summary.threshold,
            "best_arm": arms[uplift.argmax(axis=1)],
            "uplift": uplift.max(axis=1),
        }
        if len(arms) > 1:
            scores |= {f"uplift_{arm}": own for arm, own in zip(arms, uplift.T, strict=True)}
        return scores


def _dataset_of(stored: StoredUplift) -> Dataset | None:
    """The dataset that the model was learnt for or, failing that, one about the same people."""
    workspace, key = stored.workspace, stored.roles.id
    for other in reversed(datasets.names(workspace)):
        dataset = datasets.load(workspace, other)
        if dataset.lineage == stored.summary.origin.lineage:
            return dataset
    if key is None:
        return None
    return datasets.about_same_people(workspace, stored.prepared.table.set_index(key))
