"""Training a challenger once enough outcomes have arrived, and testing it on later ones."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from churn_core._types import Progress, silent
from churn_core.monitor.challenger import Gain
from churn_core.workflows.actor import Actor
from churn_core.workflows.build import promote, renew
from churn_core.workflows.operate.batch_sequence import shift_dates
from churn_core.workspace import batches, models, runs
from churn_core.workspace.batches import LABEL, Batch
from churn_core.workspace.models import StoredModel
from churn_core.workspace.runs import Challenge

ENOUGH_LEAVERS = 50
_COMPARED_SHARE = 0.3


def when_due(
    stored: StoredModel, actor: Actor, progress: Progress = silent
) -> tuple[StoredModel, Challenge] | None:
    """A new version, stored but not in use, and how it did. ``None`` until there is enough."""
    if not models.is_in_use(stored):
        return None
    past = [run.challenge for run in runs.of_dataset(stored.dataset) if run.challenge]
    if stored.roles.history:
        return _on_longer_history(stored, past, actor, progress)
    unlearnt = _unlearnt(stored, past)
    news = _after(unlearnt, past[0].compared_through) if past else unlearnt
    if sum(batch.summary.leavers for batch in news) < ENOUGH_LEAVERS:
        return None
    learnt, compared = _split(stored, unlearnt)
    outcomes = _pooled(stored, learnt)
    if not renew.can_learn_from(outcomes):
        return None
    challenger = renew.retrain(stored, outcomes, _days(stored, learnt), actor, progress)
    if compared:
        later = _pooled(stored, compared)
        renew.compare(stored, challenger, later, np.arange(len(later.observed)), Gain.in_ranking)
    return challenger, _record(challenger, stored, learnt[-1], unlearnt[-1])


def _on_longer_history(
    stored: StoredModel, past: Sequence[Challenge], actor: Actor, progress: Progress
) -> tuple[StoredModel, Challenge] | None:
    """Due once a whole window has closed since the last version was made, to compare them on."""
    lists = batches.lists(stored.dataset)
    tried = (batch for batch in lists if past and batch.id == past[0].compared_through)
    since = max(filter(None, [stored.roles.as_of, *(batch.summary.as_of for batch in tried)]))
    latest, window = lists[-1], stored.roles.window_days or 0
    if ((latest.summary.as_of or since) - since).days < window:
        return None
    challenger = renew.retrain(stored, latest, window, actor, progress)
    return challenger, _record(challenger, stored, latest, latest)


def _record(challenger: StoredModel, stored: StoredModel, learnt: Batch, last: Batch) -> Challenge:
    return Challenge(
        model=challenger.title,
        verdict=promote.review(challenger, stored).verdict,
        learnt_through=learnt.id,
        compared_through=last.id,
    )


def _unlearnt(stored: StoredModel, past: Sequence[Challenge]) -> list[Batch]:
    """The customer lists whose outcomes the model in use has not learnt from."""
    lists = [batch for batch in batches.lists(stored.dataset) if batch.summary.observed]
    if own := next((challenge for challenge in past if challenge.model == stored.title), None):
        return _after(lists, own.learnt_through)
    return [batch for batch in lists if batch.created >= stored.created]


def _after(lists: list[Batch], key: str) -> list[Batch]:
    keys = [batch.id for batch in lists]
    return lists[keys.index(key) + 1 :] if key in keys else lists


def _split(stored: StoredModel, lists: list[Batch]) -> tuple[list[Batch], list[Batch]]:
    """Earlier lists to learn from, and the latest to compare on.

    Where one list brings nearly all the outcomes there are no later ones, and the comparison is
    on those of its customers that the challenger holds out.
    """
    leavers = np.cumsum([batch.summary.leavers for batch in reversed(lists)])
    cut = len(lists) - 1 - int(np.argmax(leavers >= _COMPARED_SHARE * leavers[-1]))
    if cut and renew.can_learn_from(_pooled(stored, lists[:cut])):
        return lists[:cut], lists[cut:]
    return lists, []


def _pooled(stored: StoredModel, lists: Sequence[Batch]) -> Batch:
    """One batch for several: each customer as first known, and whether they left in any."""
    last, key = lists[-1], str(stored.roles.id)
    rows = pd.concat(
        [shift_dates(one.observed, one.summary.as_of, last.summary.as_of) for one in lists],
        ignore_index=True,
    ).dropna(subset=key)
    rows[LABEL] = rows.groupby(key)[LABEL].transform("max")
    categories = [name for name, kind in last.summary.kinds.items() if kind == "category"]
    observed = rows.drop_duplicates(key).reset_index(drop=True)
    observed = observed.astype({name: "category" for name in categories if name in observed})
    summary = last.summary.with_changes(observed=len(observed), leavers=int(observed[LABEL].sum()))
    name = last.name if len(lists) == 1 else f"{len(lists)} lists to {last.created[:10]}"
    return replace(last, name=name, summary=summary).holding(observed=observed)


def _days(stored: StoredModel, lists: Sequence[Batch]) -> int | None:
    """The days over which the lists' outcomes arose: by their dates, else by when they came."""
    spans = [renew.days_observed(stored, batch) for batch in lists]
    if all(spans):
        return sum(filter(None, spans))
    came = {batch.id: batch.created for batch in batches.of_dataset(stored.dataset)}
    start = came.get(lists[0].summary.previous or "", stored.created)
    return (
        date.fromisoformat(lists[-1].created[:10]) - date.fromisoformat(start[:10])
    ).days or None
