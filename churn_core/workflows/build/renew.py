"""Making a new version of a model from the outcomes in a later file."""

from dataclasses import replace

import numpy as np
import pandas as pd

from churn_core._types import Array, Progress, silent
from churn_core.data.checks import FEWEST_PER_CLASS
from churn_core.data.options import Choices, Format, ReadOptions
from churn_core.data.prepare import prepare
from churn_core.data.sources.frame import Frame
from churn_core.jobs import queue
from churn_core.models.evaluation import splits
from churn_core.workflows.build import train
from churn_core.workflows.operate.batch_upload import shift_dates
from churn_core.workflows.operate.monitor import observed_scores, performance
from churn_core.workflows.population import Population
from churn_core.workspace import batches, datasets, models
from churn_core.workspace.batches import LABEL, Batch
from churn_core.workspace.datasets import Dataset
from churn_core.workspace.models import StoredModel

_COMPARED_SHARE = 0.3


def can_learn_from(batch: Batch) -> bool:
    leavers = batch.summary.leavers
    return min(leavers, batch.summary.observed - leavers) >= 2 * FEWEST_PER_CLASS


def submit(stored: StoredModel, batch: Batch, kind: str) -> int:
    title = f"{kind.capitalize()} {stored.title} on {batch.name}"
    return queue.submit(
        stored.workspace, kind, title, stored.id, dataset=stored.dataset.id, batch=batch.id
    )


def recalibrate(stored: StoredModel, batch: Batch, progress: Progress = silent) -> StoredModel:
    """The same members, with calibrator and threshold fitted to most of the new outcomes."""
    from churn_core.models import training

    progress(0.1, "Scoring the customers whose outcome is known")
    y, groups = batch.observed[LABEL].to_numpy(int), _groups(stored, batch)
    held = splits.take_share(y, groups, _COMPARED_SHARE, 0)
    scores = observed_scores(stored, batch)[~held]
    method = training.choose_calibration(scores, y[~held], groups[~held])
    spec = training.calibrate(
        stored.spec, "sigmoid" if method == "none" else method, scores, y[~held]
    )
    summary = train.summarise(
        spec, stored.rows, stored.dataset.prepared.labels, stored.summary.settings
    )
    note = f"Recalibrated from {stored.title} on the outcomes in {batch.name}."
    new = models.save(
        stored.dataset,
        stored.name,
        replace(stored.model, spec=spec),
        stored.rows,
        summary.with_changes(notes=(note,)),
    )
    _compare(stored, new, batch, np.flatnonzero(held))
    return new


def retrain(stored: StoredModel, batch: Batch, progress: Progress = silent) -> StoredModel:
    """On the training file with the new outcomes in place of those customers' old ones."""
    progress(0, "Adding the new outcomes to the training file")
    old, table = stored.dataset, _with_new_outcomes(stored, batch)
    choices = _same_choices(old, batch, table)
    source = Frame(table, f"{old.name} + {batch.name}")
    origin = datasets.Origin(source.name, source, choices, old.synthetic, old.lineage)
    dataset = datasets.save(old.workspace, prepare(source.read(choices.read), choices), origin)
    settings = stored.summary.settings
    settings = settings.with_changes(
        holdout=settings.holdout or splits.HOLDOUT_SHARE, holdout_by=None
    )
    note = f"Retrained from {stored.title} with the outcomes in {batch.name}."
    new = train.train(dataset, stored.name, settings, progress, (note,))
    held = new.rows.holdout.to_numpy()[-batch.summary.observed :]
    _compare(stored, new, batch, np.flatnonzero(held))
    return new


def _with_new_outcomes(stored: StoredModel, batch: Batch) -> pd.DataFrame:
    """The observed customers come last, in their own order."""
    prepared, roles, added = stored.dataset.prepared, stored.dataset.roles, batch.observed
    before = prepared.table.assign(**{LABEL: prepared.labels})
    before = shift_dates(before, roles.as_of, batch.summary.as_of)
    if roles.id in added.columns:
        before = before[~Population(stored).among(list(added[roles.id].dropna()))]
    table = pd.concat([before.reindex(columns=added.columns), added], ignore_index=True)
    table[roles.target] = table.pop(LABEL).map({1: _churn_value(stored.dataset), 0: "Stayed"})
    return table.drop(columns=[ratio.name for ratio in roles.ratios])


def _churn_value(dataset: Dataset) -> str:
    return dataset.roles.positive[0] if dataset.roles.positive else "Left"


def _same_choices(old: Dataset, batch: Batch, table: pd.DataFrame) -> Choices:
    roles = old.roles
    kinds = {
        n: kind for n, kind in batch.summary.kinds.items() if n in roles.features and n in table
    }
    return Choices(
        read=ReadOptions(formats={name: Format(kind=kind) for name, kind in kinds.items()}),
        target=roles.target,
        positive=(_churn_value(old),),
        id=roles.id if roles.id in table else "",
        group=roles.group if roles.group in table else "",
        exclude=tuple(name for name in roles.excluded if name in table),
        include=tuple(name for name in kinds if name in old.choices.include),
        sensitive=roles.sensitive,
        changeable=roles.changeable,
        ratios=old.choices.ratios,
        as_of=batch.summary.as_of,
        window_days=roles.window_days,
        keep_duplicates=True,
        use_recipe=old.choices.use_recipe,
    )


def _groups(stored: StoredModel, batch: Batch) -> Array:
    key = stored.dataset.roles.group
    own = np.arange(batch.summary.observed)
    shared = (
        pd.factorize(batch.observed[key])[0]
        if key in batch.observed.columns
        else np.full(len(own), -1)
    )
    return np.where(shared < 0, own, len(own) + shared)


def _compare(old: StoredModel, new: StoredModel, batch: Batch, rows: Array) -> None:
    table = [{"model": model.title, **performance(model, batch, rows)} for model in (old, new)]
    new.workspace.set_setting(f"comparison:{new.id}", table)


def comparison(stored: StoredModel) -> pd.DataFrame:
    """This version and the one it was made from, on new outcomes that neither was fitted to."""
    return pd.DataFrame(stored.workspace.setting(f"comparison:{stored.id}", []))


def find_batch(stored: StoredModel, key: str) -> Batch:
    return next(batch for batch in batches.of_dataset(stored.dataset) if batch.id == key)
