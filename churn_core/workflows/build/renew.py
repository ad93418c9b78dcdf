"""Making a new version of a model from the outcomes in a batch."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from churn_core._types import Array, Progress, silent
from churn_core.data.checks import FEWEST_PER_CLASS
from churn_core.data.findings import raise_blocking
from churn_core.data.options import Choices, Format, ReadOptions
from churn_core.data.prepare import prepare
from churn_core.data.sources.frame import Frame
from churn_core.models.evaluation import splits
from churn_core.monitor.challenger import Gain
from churn_core.workflows.actor import Actor, Right
from churn_core.workflows.build import forecasts, promote, renew_history, train
from churn_core.workflows.build.summary import summarise
from churn_core.workflows.operate import background
from churn_core.workflows.operate.batch_sequence import shift_dates
from churn_core.workflows.operate.monitor import observed_scores, performance
from churn_core.workflows.population import Population
from churn_core.workspace import batches, datasets, models
from churn_core.workspace.batches import LABEL, Batch
from churn_core.workspace.datasets import Dataset
from churn_core.workspace.models import Outcomes, Recalibration, StoredModel

Kind = Literal["recalibrate", "retrain"]
_COMPARED_SHARE = 0.3


def can_learn_from(batch: Batch) -> bool:
    """Whether the batch says of enough customers that they left, and of enough that they stayed."""
    leavers = batch.summary.leavers
    return min(leavers, batch.summary.observed - leavers) >= 2 * FEWEST_PER_CLASS


def days_observed(stored: StoredModel, batch: Batch) -> int | None:
    """The days between the customer list before this batch and the batch, if both are dated."""
    if stored.roles.history:
        return stored.roles.history.window_days
    earlier = {other.id: other.summary.as_of for other in batches.of_dataset(stored.dataset)}
    start, end = earlier.get(batch.summary.previous or "", stored.roles.as_of), batch.summary.as_of
    return (end - start).days if start and end and end > start else None


def submit(stored: StoredModel, batch: Batch, kind: Kind, days: int | None, actor: Actor) -> int:
    """Start ``recalibrate`` or ``retrain`` in the background; returns the job's id."""
    title = f"{kind.capitalize()} {stored.title} on {batch.name}"
    payload = {"dataset": stored.dataset.id, "batch": batch.id, "days": days}
    return background.submit(stored.workspace, actor, kind, title, stored.id, **payload)


def recalibrate(
    stored: StoredModel, batch: Batch, days: int | None, actor: Actor, progress: Progress = silent
) -> StoredModel:
    """Store, without putting it in use, a version with a new calibrator and threshold.

    They are fitted to most of the batch's outcomes, which arose over ``days``. From then on its
    risk is the chance of leaving within those days, and those outcomes are its evidence.
    """
    from churn_core.models import training

    actor.require(Right.BUILD_MODELS)
    progress(0.1, "Scoring the customers whose outcome is known")
    y, groups = batch.observed[LABEL].to_numpy(int), _groups(stored, batch)
    held, scores = splits.take_share(y, groups, _COMPARED_SHARE, 0), observed_scores(stored, batch)
    method = training.choose_calibration(scores[~held], y[~held], groups[~held])
    spec = training.calibrate(
        stored.spec, "sigmoid" if method == "none" else method, scores[~held], y[~held]
    )
    rows = pd.DataFrame(
        {"score": scores, "development": ~held, "holdout": held, "label": y, "group": groups}
    )
    summary = summarise(spec, rows, y, groups, stored.summary.settings).with_changes(
        notes=(f"Recalibrated from {stored.title} on the outcomes in {batch.name}.",),
        recalibration=Recalibration(batch=batch.name, as_of=batch.summary.as_of, window_days=days),
        # The ranking is the old version's, and a short period has too few leavers to judge it.
        beats_chance=stored.summary.beats_chance,
    )
    outcomes = Outcomes(batch.observed.drop(columns=LABEL), rows)
    model = replace(stored.model, spec=spec)
    new = models.save(stored.dataset, stored.name, model, stored.rows, summary, outcomes)
    forecasts.keep(new)
    stored.workspace.log(actor.name, f"Recalibrated {stored.title} as {new.title}")
    compare(stored, new, batch, np.flatnonzero(held), Gain.in_probabilities)
    return new


def retrain(
    stored: StoredModel, batch: Batch, days: int | None, actor: Actor, progress: Progress = silent
) -> StoredModel:
    """Store, without putting it in use, a version trained with the batch's outcomes added.

    They replace those customers' old rows. ``days`` is the period over which they arose.
    """
    actor.require(Right.BUILD_MODELS)
    if history := stored.roles.history:
        return renew_history.retrain(stored, history, batch, actor, progress)
    progress(0, "Adding the new outcomes to the training file")
    old, table = stored.dataset, _with_new_outcomes(stored, batch)
    followed = len(old.prepared.table) + batch.summary.observed - len(table)
    window = _combined_window(old.roles.window_days, days, followed / batch.summary.observed)
    choices = _same_choices(old, batch, table).with_changes(window_days=window)
    source = Frame(table, f"{old.name} + {batch.name}")
    origin = datasets.Origin(source.name, source, choices, old.synthetic, old.lineage)
    prepared = prepare(source.read(choices.read), choices)
    raise_blocking(prepared.profile.findings)
    dataset = datasets.save(old.workspace, prepared, origin)
    settings = stored.summary.settings
    settings = settings.with_changes(
        holdout=settings.holdout or splits.HOLDOUT_SHARE, holdout_by=None
    )
    note = f"Retrained from {stored.title} with the outcomes in {batch.name}."
    new = train.train(dataset, stored.name, settings, actor, progress, (note,))
    held = new.rows.holdout.to_numpy()[-batch.summary.observed :]
    compare(stored, new, batch, np.flatnonzero(held), Gain.in_ranking)
    return new


def _combined_window(window: int | None, days: int | None, followed_share: float) -> int | None:
    """The churn window of old and new outcomes together, or ``None`` where they share none.

    The same customers, followed for longer, have had both periods in which to leave.
    """
    if window is None or days is None:
        return None
    if followed_share > 0.5:
        return window + days
    return window if abs(days - window) <= 0.1 * window else None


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
    """The choices under which the enlarged table gets the old dataset's roles and kinds."""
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
        keep_duplicates=True,
        use_recipe=old.choices.use_recipe,
    )


def _groups(stored: StoredModel, batch: Batch) -> Array:
    """A group number for each observed customer. One without a group has their own."""
    key = stored.dataset.roles.group
    own = np.arange(batch.summary.observed)
    shared = (
        pd.factorize(batch.observed[key])[0]
        if key in batch.observed.columns
        else np.full(len(own), -1)
    )
    return np.where(shared < 0, own, len(own) + shared)


def compare(
    old: StoredModel,
    new: StoredModel,
    batch: Batch,
    rows: Array,
    gain: Callable[[Array, Array, Array], Gain],
) -> None:
    """Score both versions on ``rows`` of the batch's outcomes, which neither was fitted to."""
    y = batch.observed[LABEL].to_numpy(int)[rows]
    if np.bincount(y, minlength=2).min() < 2:
        return
    before, after = (m.spec.calibrator(observed_scores(m, batch, rows)) for m in (old, new))
    table = pd.DataFrame({"model": m.title, **performance(m, batch, rows)} for m in (old, new))
    basis = f"on {len(rows):,} new outcomes that neither was fitted to"
    promote.keep_challenge(new, old, gain(y, before, after), basis, table)


def find_batch(stored: StoredModel, key: str) -> Batch:
    return next(batch for batch in batches.of_dataset(stored.dataset) if batch.id == key)
