"""Watching later files for drift and decay, and making a new version when it shows."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from churn_core._types import Array, Progress, silent
from churn_core.data.checks import FEWEST_PER_CLASS
from churn_core.data.options import Choices, Format, ReadOptions
from churn_core.data.prepare import prepare
from churn_core.data.wording import quoted
from churn_core.errors import ChurnError
from churn_core.jobs import queue
from churn_core.models import calibration, metrics, splits
from churn_core.monitor import drift
from churn_core.monitor.drift import Customers, Drift
from churn_core.workflows import drivers, train
from churn_core.workflows.population import KnownCustomers, Population, sample
from churn_core.workspace import batches, datasets, models
from churn_core.workspace.batches import LABEL, Batch
from churn_core.workspace.models import StoredModel

MOST_ROWS = 100_000
_COMPARED_SHARE = 0.3


def measure_drift(people: Population) -> Drift:
    """Active customers against the training file's active ones.

    A file that does not say who has left may still hold those who are about to, as the whole
    training file does. It is set against whichever of the two it resembles more.
    """

    def group(whose: Population, marked: Array) -> Customers:
        rows = sample(np.flatnonzero(marked), MOST_ROWS)
        return Customers(whose.matrix(rows), whose.probability[rows])

    past = Population(people.stored)
    if not people.active.any():
        raise ChurnError(
            "Everyone in this file has left, so there are no active customers to compare."
        )
    references = {"active customers": past.active, "customers": past.latest}
    used = list(references)[: 1 if (people.labels == 1).any() and past.active.any() else 2]
    groups = {name: group(past, references[name]) for name in used if references[name].any()}
    importance = drivers.attributions(people.stored).importance()
    return drift.measure(
        people.stored.head.inputs, importance, groups, group(people, people.active)
    )


def drift_verdict(result: Drift) -> str:
    if not result.drifted:
        return "The customers look like those the model was trained on."
    moved = [quoted(result.alarms.name, 3)] * (not result.alarms.empty) + [
        "the risk scores"
    ] * result.scores_drifted
    return f"The customer base has moved in {' and in '.join(moved)}."


def _observed_scores(stored: StoredModel, batch: Batch, rows: Array | slice = slice(None)) -> Array:
    return KnownCustomers(stored).log_odds(batch.observed.iloc[rows], batch.summary.as_of)


def _performance(stored: StoredModel, batch: Batch, rows: Array) -> dict[str, float]:
    y = batch.observed[LABEL].to_numpy(int)[rows]
    probability = stored.head.calibrator(_observed_scores(stored, batch, rows))
    return {
        "customers": len(y),
        "churn_rate": y.mean(),
        "mean_risk": probability.mean(),
        **metrics.evaluate(y, probability, stored.head.threshold),
        "ece": calibration.ece(y, probability),
    }


def over_time(stored: StoredModel, files: tuple[Batch, ...]) -> pd.DataFrame:
    """How the scores given before each file held up against the outcomes in it."""
    return pd.DataFrame(
        {
            "file": f"{number}. {batch.name}",
            **_performance(stored, batch, sample(np.arange(batch.summary.observed), MOST_ROWS)),
        }
        for number, batch in enumerate(files, 1)
        if batch.summary.observed
    )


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
    scores = _observed_scores(stored, batch)[~held]
    method = training.choose_calibration(scores, y[~held], groups[~held])
    head = training.calibrate(
        stored.head, "sigmoid" if method == "none" else method, scores, y[~held]
    )
    summary = train.summarise(
        head, stored.rows, stored.dataset.prepared.labels, stored.summary.settings
    )
    note = f"Recalibrated from {stored.title} on the outcomes in {batch.name}."
    new = models.save(
        stored.dataset,
        stored.name,
        replace(stored.model, head=head),
        stored.rows,
        summary.but(notes=(note,)),
    )
    _compare(stored, new, batch, np.flatnonzero(held))
    return new


def retrain(stored: StoredModel, batch: Batch, progress: Progress = silent) -> StoredModel:
    """On the training file with the new outcomes in place of those customers' old ones."""
    progress(0, "Adding the new outcomes to the training file")
    old, roles = stored.dataset, stored.dataset.roles
    outcome, ratios = roles.target or "", [ratio.name for ratio in roles.ratios]
    before = old.prepared.table.assign(**{LABEL: old.prepared.labels})
    for name in before.select_dtypes("datetime") if batch.summary.as_of and roles.as_of else ():
        before[name] += pd.Timestamp(batch.summary.as_of) - pd.Timestamp(roles.as_of)
    added = batch.observed
    if roles.id in added.columns:
        before = before[~Population(stored).among(list(added[roles.id].dropna()))]
    if roles.value and roles.value not in added.columns and roles.id in added.columns:
        added = added.assign(
            **{
                roles.value: old.prepared.table[roles.value]
                .reindex(KnownCustomers(stored).rows(added))
                .to_numpy()
            }
        )
    table = pd.concat([before.reindex(columns=added.columns), added], ignore_index=True).drop(
        columns=ratios
    )
    label = table.pop(LABEL)
    table[outcome] = label.map({1: roles.positive[0] if roles.positive else "Left", 0: "Stayed"})
    features = [name for name in roles.features if name not in ratios]
    choices = Choices(
        read=ReadOptions(
            formats={n: Format(kind=k) for n, k in batch.summary.kinds.items() if n in features}
        ),
        target=outcome,
        positive=roles.positive[:1] or ("Left",),
        id=roles.id if roles.id in table.columns else "",
        group=roles.group if roles.group in table.columns else "",
        include=tuple(n for n in features if n in old.choices.include),
        sensitive=roles.sensitive,
        changeable=roles.changeable,
        ratios=old.choices.ratios,
        as_of=batch.summary.as_of,
        window_days=roles.window_days,
        keep_duplicates=True,
        use_recipe=old.choices.use_recipe,
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "combined.parquet"
        table.to_parquet(path, index=False)
        origin = datasets.Origin(
            f"{old.name} + {batch.name}", (path,), choices, old.synthetic, old.lineage
        )
        dataset = datasets.save(old.workspace, prepare([path], choices), origin)
    settings = stored.summary.settings.but(
        holdout=stored.summary.settings.holdout or splits.HOLDOUT_SHARE, holdout_by=None
    )
    new = train.train(
        dataset,
        stored.name,
        settings,
        progress,
        (f"Retrained from {stored.title} with the outcomes in {batch.name}.",),
    )
    _compare(stored, new, batch, np.flatnonzero(new.rows.holdout.to_numpy()[len(before) :]))
    return new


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
    table = [{"model": model.title, **_performance(model, batch, rows)} for model in (old, new)]
    new.workspace.set_setting(f"comparison:{new.id}", table)


def comparison(stored: StoredModel) -> pd.DataFrame:
    """This version and the one it was made from, on new outcomes that neither was fitted to."""
    return pd.DataFrame(stored.workspace.setting(f"comparison:{stored.id}", []))


def find_batch(stored: StoredModel, key: str) -> Batch:
    return next(batch for batch in batches.of_dataset(stored.dataset) if batch.id == key)
