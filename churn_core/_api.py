"""The commands as functions. Each imports only the workflow it needs, to start quickly."""

import getpass
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from churn_core._types import Progress, silent, user_input
from churn_core.data import export
from churn_core.data.findings import Finding
from churn_core.data.options import Choices, ReadOptions
from churn_core.errors import ChurnError
from churn_core.workspace.store import Workspace, atomic, write_export

if TYPE_CHECKING:
    from churn_core.workflows.population import Population
    from churn_core.workflows.score import Incoming
    from churn_core.workspace.models import StoredModel

File = str | PathLike[str]
Files = File | Sequence[File]

log = logging.getLogger("churn_core")
show_progress: ContextVar[Progress] = ContextVar("show_progress", default=silent)

_READING = ("encoding", "separator", "header_row", "decimal", "date_order")
_ROLES = ("target", "id", "group", "as_of", "window_days")


def inspect(file: Files, **roles: Any) -> dict[str, Any]:
    """How a file is read, what each column is for, and what is wrong with it. Stores nothing.

    ``roles`` are the command's options by name: ``target``, ``positive``, ``id``, ``group``,
    ``exclude``, ``include``, ``as_of``, ``window_days``, and for reading ``sheet``,
    ``encoding``, ``separator``, ``header_row``, ``decimal`` and ``date_order``.
    """
    from churn_core.data.prepare import prepare

    profile = prepare(_paths(file), _choices(roles)).profile
    return {
        "rows": profile.rows,
        "target": profile.roles.target,
        "positive": list(profile.roles.positive),
        "churners": profile.churners if profile.labelled else None,
        "id": profile.roles.id,
        "group": profile.roles.group,
        "recipe": profile.roles.recipe,
        "columns": [
            c.model_dump(exclude=set() if c.kind == "number" else {"mean"}) for c in profile.columns
        ],
        "findings": [finding.model_dump() for finding in profile.findings],
    }


def train(
    file: Files,
    *,
    name: str,
    learner: str | None = None,
    treatment: str = "none",
    calibration: str = "auto",
    holdout: float = 0.2,
    holdout_by: str | None = None,
    seed: int = 0,
    **roles: Any,
) -> dict[str, Any]:
    """Train a model, store it as the next version of ``name``, and describe it."""
    from churn_core.models.model import TrainSettings
    from churn_core.workflows import train as training

    given = {
        "learner": learner,
        "treatment": treatment,
        "calibration": calibration.lower(),
        "holdout": holdout,
        "holdout_by": holdout_by,
        "seed": seed,
    }
    with user_input():
        settings = training.checked(TrainSettings.model_validate(_given(given)))
    dataset = training.add_dataset(Workspace.open(), _paths(file), _choices(roles))
    _warn(dataset.profile.findings)
    with _turn(f"Training {name}", dataset.id) as progress:
        stored = training.train(dataset, name, settings, progress)
    summary = stored.summary
    for note in (*summary.notes, *[training.NO_BETTER_THAN_CHANCE] * (not summary.beats_chance)):
        log.warning(note)
    return {
        "name": stored.name,
        "version": stored.version,
        "learner": settings.learner,
        "treatment": settings.treatment,
        **summary.model_dump(
            mode="json",
            include={
                "calibration",
                "threshold",
                "features",
                "holdout",
                "out_of_fold",
                "beats_chance",
            },
        ),
    }


def score(file: Files, *, model: str, reasons: int = 3, **reading: Any) -> pd.DataFrame:
    """A row for each row of the file: its id, ``churn_probability``, ``flagged`` and reasons."""
    from churn_core.workflows.score import Scoring

    scoring = Scoring(_model(model), _incoming(file, reading), reasons)
    table = pd.concat(scoring.blocks(), ignore_index=True)
    _warn(scoring.findings())
    return table


def stream_scores(file: Files, model: str, out: Path, reasons: int, **reading: Any) -> int:
    from churn_core.workflows.score import Scoring

    export.check_extension(out)
    scoring = Scoring(_model(model), _incoming(file, reading), reasons)
    scoring.write(out)
    _warn(scoring.findings())
    return scoring.rows


def run_study(
    file: Files,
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
    from churn_core.workflows import study
    from churn_core.workflows.train import add_dataset

    with user_input():
        balance = {"beta": beta, "neighbours": neighbours}
        protocol = Protocol.model_validate(
            {"preset": preset.lower(), "folds": folds, "seed": seed, "balance": balance}
        )
        plan = Plan.of(protocol, learners, treatments, repeats)
    dataset = add_dataset(Workspace.open(), _paths(file), _choices(roles))
    _warn(dataset.profile.findings)
    stored = study.register(dataset, plan)
    if stored.sample_note:
        log.warning(stored.sample_note)
    log.info(
        "%s fold results; from scratch about %.0f s.",
        plan.size,
        study.estimate_seconds(dataset, plan),
    )
    with _turn(f"{preset.capitalize()} study of {dataset.name}", stored.id) as progress:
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


def explain_customer(customer: str | int, *, model: str) -> dict[str, Any]:
    """One customer's risk, with its SHAP values and faithful LIME weights."""
    from churn_core.workflows.card import Cards
    from churn_core.workflows.population import locate

    people, row = locate(_model(model), str(customer))
    card = Cards(people).card(row)
    return {
        "customer": card.customer,
        "probability": card.probability,
        "reasons": [{"sentence": r.sentence, "weight": r.weight} for r in card.reasons],
        "shap": {
            "base": card.base,
            "output": card.base + card.shap.sum(),
            "units": "log-odds",
            "values": card.shap.to_dict(),
        },
        "lime": {**vars(card.reliability), "weights": card.weights.to_dict()},
    }


def explanation_quality(*, model: str) -> dict[str, dict[str, float]]:
    """Fidelity, stability and agreement with SHAP of classic and faithful LIME."""
    from churn_core.workflows import drivers

    stored = _model(model)
    with _turn(f"Measuring the explanations of {stored.title}", stored.id) as progress:
        return drivers.measure_quality(stored, progress)


def worklist(
    *,
    model: str,
    preventable: float,
    acceptance: float,
    cost: float,
    value: float | None = None,
    value_column: str | None = None,
    file: Files | None = None,
    capacity: int | None = None,
    budget: float | None = None,
    contacts: Sequence[str] = (),
    agents: Sequence[str] = (),
    campaign: str | None = None,
    control: float = 0.2,
    **reading: Any,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The customers to contact, best first, and the control group if ``campaign`` freezes them."""
    from churn_core.retention.value import Assumptions
    from churn_core.workflows import outcomes as results
    from churn_core.workflows import playbook
    from churn_core.workflows import worklist as listing

    if (value is None) == (value_column is None):
        raise ChurnError("Give the customers' value in one way: --value-column or --value.")
    worth = {"source": "column", "column": value_column} if value is None else {"figure": value}
    money = {
        "preventable": preventable,
        "acceptance": acceptance,
        "cost": cost,
        "capacity": capacity,
        "budget": budget,
    }
    with user_input():
        assumptions = Assumptions.model_validate(worth | money)
        people = _population(model, file, reading)
        dataset = people.stored.dataset
        request = listing.request_for(dataset, assumptions, playbook.current(people.stored))
        request = request.but(control=0 if campaign is None else control)
    listed = listing.build(people, request)
    for note in listed.notes:
        log.warning(note)
    layout = listing.Layout(contacts=_many(contacts), agents=_many(agents))
    if campaign is None:
        table = listed.table(layout)
        return table, table.iloc[:0]
    frozen = listing.freeze(
        listed, layout, campaign, listing.default_read_out(dataset), getpass.getuser()
    )
    return results.call_list(frozen), results.call_list(frozen, "control")


def outcomes(file: File, *, campaign: str, absent_means_churn: bool = False) -> dict[str, Any]:
    """Record a file of outcomes in a campaign, and measure the campaign's effect."""
    from churn_core.workflows import outcomes as results
    from churn_core.workspace import campaigns

    frozen = campaigns.find(Workspace.open(), campaign)
    table = results.read(Path(file), frozen, absent_means_churn)
    imported = results.record(frozen, table, absent_means_churn, getpass.getuser())
    log.log(
        logging.WARNING if imported.unknown_ids or any(imported.missing.values()) else logging.INFO,
        imported.message,
    )
    result = results.measure([frozen])
    arms = {"contact": result.contact, "control": result.control}
    return {
        **{name: {**vars(arm), "churn_rate": arm.churn_rate} for name, arm in arms.items()},
        "effect": result.effect and result.effect.size,
        "effect_low": result.effect and result.effect.low,
        "effect_high": result.effect and result.effect.high,
        "unknown_ids": len(imported.unknown_ids),
        "verdict": result.verdict,
    }


def drift(file: Files, *, model: str, **reading: Any) -> dict[str, Any]:
    """Whether a file's customers have moved away from the training file's."""
    from churn_core.workflows import monitor

    result = monitor.measure_drift(_population(model, file, reading))
    return {
        "drifted": result.drifted,
        "score_psi": result.score_psi,
        "compared_with": f"the training file's {result.reference}",
        "verdict": monitor.drift_verdict(result),
        "columns": result.columns.to_dict("records"),
    }


def write_report(out: File, *, model: str, customers: int = 0) -> None:
    """Write the HTML report. It names the first ``customers`` of the worklist, and no one else."""
    from churn_core.workflows import report

    text = report.build(_population(model, None, {}), report.Disclosure(customers))
    with atomic(Path(out)) as draft:
        draft.write_text(text, encoding="utf-8")


def reproduce_paper(paper: str, file: Path, out: Path, jobs: int | None) -> Path:
    from churn_core.reproduce import bank, telecom
    from churn_core.reproduce.output import paper_dataset, write

    papers = {"telecom": telecom.sections, "bank": bank.sections}
    if paper not in papers:
        raise ChurnError(f'There is no paper "{paper}". Choose telecom or bank.')
    dataset = paper_dataset(Workspace.open(), file, paper)
    with _turn(f"Reproducing the {paper} paper", dataset.id) as progress:
        return write(paper, dataset, papers[paper](dataset, jobs, progress), out)


def _many(values: Any) -> tuple[str, ...]:
    return tuple(map(str, values if isinstance(values, list | tuple | set) else [values]))


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _paths(file: Files) -> list[Path]:
    return [Path(path) for path in _many(file)]


def _choices(options: dict[str, Any]) -> Choices:
    left = _given(options)
    reading = {name: left.pop(name) for name in _READING if name in left}
    reading["sheets"] = _many(left.pop("sheet", ()))
    if reading.get("separator") in ("\\t", "tab"):
        reading["separator"] = "\t"
    lists = {name: _many(left.pop(name, ())) for name in ("positive", "exclude", "include")}
    if unknown := left.keys() - _ROLES:
        raise TypeError(f"Unknown options: {', '.join(sorted(unknown))}")
    with user_input():
        return Choices.model_validate({"read": ReadOptions(**reading), **lists, **left})


def _incoming(file: Files, reading: dict[str, Any]) -> "Incoming":
    from churn_core.workflows.score import Incoming

    choices = _choices(reading)
    return Incoming(_paths(file), choices.read, choices.as_of)


def _model(name: str) -> "StoredModel":
    from churn_core.workflows.train import NO_BETTER_THAN_CHANCE, open_model

    stored = open_model(Workspace.open(), name)
    for note in (
        *stored.summary.notes,
        *[NO_BETTER_THAN_CHANCE] * (not stored.summary.beats_chance),
    ):
        log.warning(note)
    return stored


def _population(model: str, file: Files | None, reading: dict[str, Any]) -> "Population":
    from churn_core.workflows import later_files
    from churn_core.workflows.population import Population

    if file is None:
        return Population.current(_model(model))
    people = later_files.take_in(_model(model), _incoming(file, reading))
    _warn(people.batch.summary.findings if people.batch else ())
    return people


def _warn(findings: Iterable[Finding]) -> None:
    for finding in findings:
        if finding.severity != "info" or finding.code == "rows_skipped":
            log.warning(finding.message)


@contextmanager
def _turn(title: str, subject: str) -> Iterator[Progress]:
    from churn_core.jobs import queue

    with queue.in_this_process(Workspace.open(), title, subject, show_progress.get()) as progress:
        yield progress
