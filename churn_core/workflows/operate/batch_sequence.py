"""A batch's place among the customer lists: which it follows or replaces, and what it shows."""

import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from churn_core._types import Array
from churn_core.retention.facts import Basis, Fact
from churn_core.workflows.operate import history_batches
from churn_core.workflows.population import Population
from churn_core.workspace import batches, campaigns, ledger
from churn_core.workspace.batches import LABEL, Batch
from churn_core.workspace.campaigns import Campaign
from churn_core.workspace.models import StoredModel

# Fewer who come back than this are real customers returning, not a list being put right.
_FEWEST_RESTORED = 5
# A list that drops more than this share of the active customers is questioned, and any later list
# may put it right. Any other can be put right by the next one only.
MOST_MISSING = 0.2


@dataclass(frozen=True)
class Placement:
    """``after`` holds the batch with what it observed against ``before``."""

    before: Population
    after: Population
    batch: Batch
    replaced: Sequence[Batch]
    kept: Sequence[Batch]

    def facts(self, once_left: Collection[str]) -> list[Fact]:
        """Who has left since the list before, and which of ``once_left`` are listed as active."""
        if not self.batch.weekly:
            return []
        said = self._says(self._not_known_to_have_left(), ())
        back = self._says(pd.Series(sorted(once_left), dtype="str"), once_left)
        return [*(fact for fact in said if fact.value), *(fact for fact in back if not fact.value)]

    def campaign_facts(self, campaign: Campaign, once_left: Collection[str]) -> list[Fact]:
        """The members' outcomes so far. A list that has none of them is not about them."""
        if self.after.roles.history:
            return history_batches.campaign_facts(self.after, campaign)
        members = campaign.assignments().customer
        listed = self.after.index.find(members) >= 0
        if not listed.any():
            return []
        if campaign.lineage != self.after.stored.dataset.lineage:
            # This dataset may cover only some of them, so only its own can go missing from it.
            members = members[listed | (self.before.index.find(members) >= 0)]
        return [fact._replace(campaign=campaign.name) for fact in self._says(members, once_left)]

    def _not_known_to_have_left(self) -> pd.Series:
        """The active customers and, once absence means leaving, any who dropped off unexplained."""
        known, lists = [self.before], list(self.kept)
        while self.batch.summary.absent_left and lists and not lists.pop().summary.absent_left:
            known.append(_last(self.before.stored, lists))
        ids = pd.concat([people.ids[people.active] for people in known], ignore_index=True)
        return ids.dropna().drop_duplicates()

    def _says(self, customers: pd.Series, once_left: Collection[str]) -> list[Fact]:
        """Being listed means staying where absence means leaving, or where they had left."""
        rows = self.after.index.find(customers)
        labels = np.append(self.after.labels, -1)[rows]
        telling = self.batch.summary.absent_left | ((rows >= 0) & customers.isin(once_left))
        known = (labels >= 0) | telling.to_numpy()
        left = (labels == 1) | (rows < 0)
        return [
            Fact(customer, "churned", int(gone), Basis.STATED if label >= 0 else Basis.INFERRED)
            for customer, gone, label in zip(
                customers[known], left[known], labels[known], strict=True
            )
        ]


def place(stored: StoredModel, lists: Sequence[Batch], batch: Batch) -> Placement:
    """Put a batch after the standing ``lists``, or in the place of those that it puts right."""
    kept, after = list(lists), Population(stored, batch)
    while batch.weekly and (first := _first_put_right(after, kept)) is not None:
        del kept[first:]
    before = _last(stored, kept)
    if stored.roles.history:
        observed = history_batches.observed(before, after, kept)
    else:
        observed = _observed(before, after, batch.summary.absent_left)
    previous = before.batch.id if before.batch else None
    were = before.ids[before.active]
    summary = batch.summary.with_changes(
        observed=len(observed),
        leavers=int(observed[LABEL].sum()),
        previous=previous,
        questioned=bool((~is_active(after, were)).sum() > MOST_MISSING * len(were)),
        observed_file=f"observed-{previous or 'first'}",
    )
    placed = batch.with_summary(summary, observed)
    return Placement(before, Population(stored, placed), placed, lists[len(kept) :], kept)


def without(stored: StoredModel, entry: ledger.Entry) -> tuple[list[Placement], list[Batch]]:
    """Had an entry never been made: the places of the batches after it, and the standing lists."""
    placements: list[Placement] = []
    lists: list[Batch] = []
    for batch in batches.of_dataset(stored.dataset, replaced_too=True):
        if batch.entry > entry.id:
            placements.append(place(stored, lists, batch))
            batch = placements[-1].batch
        if batch.weekly and batch.entry != entry.id:
            earlier = [None, *(one.id for one in lists)]
            if batch.summary.previous in earlier:
                del lists[earlier.index(batch.summary.previous) :]
            lists.append(batch)
    return placements, lists


def replay(db: sqlite3.Connection, stored: StoredModel, withdrawn: ledger.Entry) -> None:
    """Store the batches after a withdrawn list as if it had never been uploaded."""
    dataset = stored.dataset
    once_left = set(ledger.once_left(dataset.workspace, dataset.base))
    reopened = [c for c in campaigns.of_dataset(dataset) if c.closed_by == withdrawn.id]
    placements, lists = without(stored, withdrawn)
    for placement in placements:
        facts = placement.facts(once_left)
        once_left.update(fact.customer for fact in facts)
        for campaign in reopened if placement.batch.weekly else ():
            facts += placement.campaign_facts(campaign, once_left)
        batches.update(db, placement.batch, facts)
    uploads = batches.of_dataset(dataset, replaced_too=True)
    batches.mark_replaced(db, [batch for batch in uploads if batch.weekly], True)
    batches.mark_replaced(db, lists, False)


def _last(stored: StoredModel, lists: Sequence[Batch]) -> Population:
    return Population(stored, lists[-1] if lists else None)


def _first_put_right(after: Population, lists: Sequence[Batch]) -> int | None:
    """The position of the first list that was a slip, judging by the new one.

    A list was a slip if most of those whom it dropped are back, or if it is being uploaded again.
    """
    if not lists or after.batch is None:
        return None
    if lists[-1].summary.content == after.batch.summary.content:
        return len(lists) - 1
    if after.roles.history:
        # In a log, customers who come back have simply bought again.
        return None
    for at, batch in enumerate(lists):
        if batch.summary.questioned or batch is lists[-1]:
            before = _last(after.stored, lists[:at])
            were = before.ids[before.active].dropna()
            dropped = were[~is_active(Population(after.stored, batch), were)]
            back = is_active(after, dropped) & ~is_active(_last(after.stored, lists), dropped)
            if back.sum() >= _FEWEST_RESTORED and back.mean() > 0.5:
                return at
    return None


def is_active(people: Population, customers: pd.Series) -> Array:
    """Marks the ``customers`` who are among these people and active."""
    return np.append(people.active, False)[people.index.find(customers)]


def _observed(before: Population, after: Population, absent_left: bool) -> pd.DataFrame:
    """Customers who were active, as they were known then, with what the later file says they did.

    A labelled customer who was not known before is taken as the later file has them.
    """
    roles, table, labels = before.roles, after.table, after.labels
    wanted = dict.fromkeys((roles.id, roles.group, roles.value, *roles.contacts, *roles.features))
    columns = [name for name in wanted if name in table and name in before.table]
    parts, fresh = [], after.latest & (labels >= 0)
    if roles.id in table.columns:
        present = np.maximum(labels, 0) if absent_left else labels
        outcome = np.append(present, 1 if absent_left else -1)[after.index.find(before.ids)]
        known = before.active & (outcome >= 0) & before.ids.notna().to_numpy()
        then = before.table.loc[known, columns].assign(**{LABEL: outcome[known]})
        parts.append(shift_dates(then, before.as_of, after.as_of))
        fresh &= before.index.find(table[roles.id]) < 0
    parts.append(table.loc[fresh, columns].assign(**{LABEL: labels[fresh]}))
    return pd.concat(parts, ignore_index=True)


def shift_dates(table: pd.DataFrame, then: date | None, now: date | None) -> pd.DataFrame:
    """Keep each date as many days back from ``now`` as it was from ``then``."""
    if then is None or now is None:
        return table
    dates = table.select_dtypes("datetime")
    return table.assign(**{name: dates[name] + pd.Timedelta(now - then) for name in dates})
