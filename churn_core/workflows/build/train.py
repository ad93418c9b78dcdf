"""Taking in a file and training models on it."""

import numpy as np
import pandas as pd

from churn_core._types import Array, Progress, silent
from churn_core.data.findings import raise_blocking
from churn_core.data.options import Choices
from churn_core.data.prepare import prepare
from churn_core.data.sources import Source
from churn_core.errors import ChurnError
from churn_core.jobs import queue
from churn_core.models import calibration
from churn_core.models.evaluation import metrics
from churn_core.models.learners import DEFAULT, LEARNERS, check_names
from churn_core.models.model import FOLDS, ScorerSpec, TrainSettings
from churn_core.models.treatments import TREATMENTS
from churn_core.workspace import datasets, models
from churn_core.workspace.datasets import Dataset, Origin
from churn_core.workspace.models import StoredModel, Summary
from churn_core.workspace.store import Workspace

NO_BETTER_THAN_CHANCE = (
    "This model is no better than chance: these columns do not tell who leaves. "
    "Do not act on its scores."
)


def display_name(file_name: str) -> str:
    return file_name.split(".")[0] or file_name


def add_dataset(workspace: Workspace, source: Source, choices: Choices) -> Dataset:
    prepared = prepare(source.read(choices.read), choices)
    raise_blocking(prepared.profile.findings)
    return datasets.save(workspace, prepared, Origin(display_name(source.name), source, choices))


def checked(settings: TrainSettings) -> TrainSettings:
    (learner,) = check_names([settings.learner], {**LEARNERS, DEFAULT: None}, "learner")
    (treatment,) = check_names([settings.treatment], TREATMENTS, "treatment")
    if learner == DEFAULT and treatment != "none":
        raise ChurnError("The default model takes no treatment. Name a learner too (--learner).")
    return settings.with_changes(learner=learner, treatment=treatment)


def submit(dataset: Dataset, name: str, settings: TrainSettings) -> int:
    title = f"Training {settings.label} on {dataset.name}"
    payload = {"name": name, "settings": checked(settings).model_dump(mode="json")}
    return queue.submit(dataset.workspace, "train", title, dataset.id, **payload)


def train(
    dataset: Dataset,
    name: str,
    settings: TrainSettings,
    progress: Progress = silent,
    notes: tuple[str, ...] = (),
) -> StoredModel:
    from churn_core.models import training

    if not name.strip():
        raise ChurnError("A model needs a name.")
    settings = checked(settings)
    fitted = training.train(dataset.prepared, settings, progress)
    folds = {f"fold_{component}": column for component, column in enumerate(fitted.folds.T)}
    rows = pd.DataFrame(
        {
            "score": fitted.scores,
            "development": fitted.development,
            "holdout": fitted.holdout,
            **folds,
        }
    )
    if rows.development.sum() * (1 - 1 / FOLDS) > (limit := training.most_rows(settings)):
        notes = (*notes, f"Each fold model was fitted on a stratified sample of {limit:,} rows.")
    summary = summarise(fitted.model.spec, rows, dataset.prepared.labels, settings).with_changes(
        notes=notes
    )
    return models.save(dataset, name.strip(), fitted.model, rows, summary)


def summarise(
    spec: ScorerSpec, rows: pd.DataFrame, labels: Array, settings: TrainSettings
) -> Summary:
    def scores(part: pd.Series) -> dict[str, float]:
        y, probability = labels[part].astype(int), spec.calibrator(rows.score[part].to_numpy())
        return {
            **metrics.evaluate(y, probability, spec.threshold),
            "ece": calibration.ece(y, probability),
        }

    out_of_fold = scores(rows.development)
    stayers, churners = np.bincount(labels[rows.development])
    # Cross-validated scores vary more than independent ones, hence three standard errors.
    margin = 3 * metrics.auc_error(0.5, int(churners), int(stayers))
    return Summary(
        settings=settings,
        calibration=spec.calibrator.method,
        threshold=spec.threshold,
        features=tuple(spec.inputs.names),
        development_rows=int(rows.development.sum()),
        out_of_fold=out_of_fold,
        holdout=scores(rows.holdout) if len(np.unique(labels[rows.holdout])) == 2 else None,
        beats_chance=bool(out_of_fold["roc_auc"] > 0.5 + margin),
        libraries=models.library_versions(),
    )


def refit(stored: StoredModel, progress: Progress = silent) -> StoredModel:
    """A new version in place of one that the installed libraries cannot load."""
    note = (
        f"Refitted with the same data, settings and seed, because {stored.title} no longer loads."
    )
    return train(stored.dataset, stored.name, stored.summary.settings, progress, (note,))


def loadable(stored: StoredModel) -> bool:
    try:
        return bool(stored.model.members)
    except models.Unloadable:
        return False


def find_loadable(workspace: Workspace, name: str) -> StoredModel:
    stored = models.find(workspace, name)
    return stored if loadable(stored) else refit(stored)


def without_sensitive(stored: StoredModel) -> TrainSettings:
    return stored.summary.settings.with_changes(without=stored.dataset.roles.sensitive)


def name_for(dataset: Dataset) -> str:
    """A model trained in the dashboard is the next version of the dataset's latest."""
    trained = models.of_dataset(dataset)
    return trained[0].name if trained else dataset.name
