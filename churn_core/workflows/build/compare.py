"""Reading a study: its comparison of cells, its headline, and what to say beside them."""

import pandas as pd

from churn_core.models.learners import cell_label
from churn_core.study import provenance, verdicts
from churn_core.study.results import unscored_cells
from churn_core.study.statistics import Comparison, label
from churn_core.workspace.studies import Study


def compare(
    study: Study, metric: str = "f1", band: float = 0.01, treatment: str | None = None
) -> Comparison:
    """The cells, or those of one treatment, and the default model once it has run on every fold."""
    folds, reference = study.table(), study.reference_table()
    if treatment:
        folds = folds[folds.treatment == treatment]
    if len(reference) == len(study.plan.folds):
        folds = pd.concat([folds, reference], ignore_index=True)
    return Comparison.of(folds, metric, study.plan.protocol, band)


def headline(study: Study) -> str:
    """Whether treating the imbalance helps; else which cell leads; else how far it has got."""
    comparison = compare(study)
    if comparison.ready:
        found = verdicts.treatment_verdict(comparison) or verdicts.verdict(comparison)
        return found if study.complete else f"So far: {found}"
    if not study.complete:
        return f"{study.finished:,} of {study.plan.size:,} fold results are in."
    if comparison.scores.empty:
        return "No cell of this study ran on every fold."
    (cell,) = comparison.ranked
    mean = comparison.scores[cell].mean()
    return f"{label(cell)} has an F1 of {mean:.3f}, and no other cell to compare with."


def suggested_cell(study: Study) -> tuple[str, str]:
    """The learner and treatment to offer for training: the recommended one, once there is one."""
    comparison = Comparison.of(study.table(), "f1", study.plan.protocol)
    if not (study.complete and comparison.ready):
        return study.plan.learners[0], study.plan.treatments[0]
    learner, treatment = verdicts.Recommendation.of(comparison).cell.split("/")
    return learner, treatment


def notes(study: Study) -> list[str]:
    """What a reader must know of how the study's figures were made."""
    protocol = study.plan.protocol
    found = [provenance.method_note(study.table(), protocol)]
    if dates := protocol.dates:
        found.append(
            f"Each fold is one of {len(dates)} dates from {dates[0]} to {dates[-1]}, and learns "
            "only from churn windows that had closed by then."
        )
    if study.sample_note:
        found.append(study.sample_note)
    return found


def failures(folds: pd.DataFrame) -> list[str]:
    """A sentence for each reason that cells failed for, naming them."""
    cells = unscored_cells(folds)
    return [
        f"{', '.join(map(cell_label, own.learner, own.treatment))} failed. {reason}"
        for reason, own in cells[cells.status == "failed"].groupby("reason")
    ]
