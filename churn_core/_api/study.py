"""Ablation studies and the papers' reproductions."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from churn_core._api.feedback import as_job, log, warn
from churn_core._api.inputs import (
    File,
    Input,
    choices_of,
    source_of,
)
from churn_core._types import user_input
from churn_core.errors import ChurnError
from churn_core.workflows.actor import Actor
from churn_core.workspace.store import Workspace, write_export

if TYPE_CHECKING:
    pass


def run_study(
    file: Input,
    *,
    out: File | None = None,
    preset: str = "quick",
    learners: Sequence[str] | None = None,
    treatments: Sequence[str] | None = None,
    folds: int = 5,
    repeats: int | None = None,
    seed: int = 0,
    beta: float = 1.0,
    neighbours: int = 5,
    jobs: int | None = None,
    scheduler: str | None = None,
    **roles: Any,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Run or resume an ablation; returns the tables ``folds`` and ``comparisons``.

    With ``out``, they are written to that folder, with each cell's means and modal settings.
    """
    from churn_core.study.protocol import Plan, Protocol
    from churn_core.study.results import by_cell
    from churn_core.workflows.build import study
    from churn_core.workflows.build.train import add_dataset

    with user_input():
        balance = {"beta": beta, "neighbours": neighbours}
        protocol = Protocol.model_validate(
            {"preset": preset.lower(), "folds": folds, "seed": seed, "balance": balance}
        )
        plan = Plan.of(protocol, learners, treatments, repeats)
    source = source_of(file, roles)
    dataset = add_dataset(Workspace.open(), source, choices_of(roles), Actor.local())
    warn(dataset.profile.findings)
    stored = study.register(dataset, plan)
    if stored.sample_note:
        log.warning(stored.sample_note)
    log.info(
        "%s fold results; from scratch about %.0f s.",
        plan.size,
        study.estimate_seconds(dataset, plan),
    )
    with as_job(f"{preset.capitalize()} study of {dataset.name}", stored.id) as progress:
        if out is not None:
            progress = study.writing_folds(stored, Path(out, "folds.csv"), progress)
        study.run(dataset, stored, study.Compute(jobs, scheduler), progress)
    table = stored.table()
    for row in (
        table[table.status == "failed"].drop_duplicates(["learner", "treatment"]).itertuples()
    ):
        log.warning("%s/%s failed: %s", row.learner, row.treatment, row.reason)
    comparisons = study.comparisons(stored, table)
    if out is not None:
        write_export(table, Path(out, "folds.csv"))
        write_export(comparisons, Path(out, "comparisons.csv"))
        write_export(by_cell(table), Path(out, "cells.csv"))
    return table, comparisons


def reproduce_paper(paper: str, file: Input, out: Path, jobs: int | None, **reading: Any) -> Path:
    from churn_core.reproduce import bank, telecom
    from churn_core.reproduce.output import paper_dataset, write

    papers = {"telecom": telecom.sections, "bank": bank.sections}
    if paper not in papers:
        raise ChurnError(f'There is no paper "{paper}". Choose telecom or bank.')
    dataset = paper_dataset(Workspace.open(), source_of(file, reading), paper)
    with as_job(f"Reproducing the {paper} paper", dataset.id) as progress:
        return write(paper, dataset, papers[paper](dataset, jobs, progress), out)
