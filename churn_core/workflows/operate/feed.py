"""Reading the week's feed, and judging it against the customer list that is current."""

from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property

from churn_core.data.batch import batch_labels
from churn_core.data.findings import Finding, found
from churn_core.data.sources.held import Held
from churn_core.monitor import feed as checks
from churn_core.monitor.feed import CustomerList
from churn_core.workflows.operate import batch_upload
from churn_core.workflows.operate.batch_upload import Preview, Weekly
from churn_core.workflows.operate.score import BatchSource
from churn_core.workflows.population import Population
from churn_core.workspace import batches
from churn_core.workspace.batches import Batch
from churn_core.workspace.models import StoredModel

# Warnings when a person scores a file and reads them. Nobody is there to read a routine's.
_BROKEN_COLUMNS = ("column_blank", "column_rescaled")


@dataclass(frozen=True)
class Feed:
    """``batch`` is what was read, not yet stored. ``source`` gives the same rows again."""

    current: Population
    source: BatchSource
    batch: Batch

    @cached_property
    def repeats_current(self) -> bool:
        current = self.current.batch
        if current is None or current.summary.as_of != self.batch.summary.as_of:
            return False
        return self._repeats(current)

    @cached_property
    def preview(self) -> Preview:
        return batch_upload.preview(self.current.stored, self.batch)

    @property
    def people(self) -> Population:
        return self.current if self.repeats_current else self.preview.people

    @cached_property
    def objections(self) -> list[Finding]:
        """Why the feed is broken, if it is."""
        if self.repeats_current:
            return []
        columns = [f for f in self.batch.summary.findings if f.code in _BROKEN_COLUMNS]
        broken = [*self._against_current(), *(f.with_changes(severity="error") for f in columns)]
        if broken or self.is_first_of_its_kind:
            return broken
        questions = self.preview.consequences.questions
        return [found("feed_questioned", "error", question) for question in questions]

    @property
    def notes(self) -> list[Finding]:
        return [f for f in self.batch.summary.findings if f.code not in _BROKEN_COLUMNS]

    @cached_property
    def is_first_of_its_kind(self) -> bool:
        """Whether this is the first feed, and of other customers than the training file has."""
        return self.current.batch is None and checks.share_known(*self._lists) < 0.5

    @cached_property
    def _lists(self) -> tuple[CustomerList, CustomerList]:
        before, now = (
            CustomerList(people.table, people.ids, people.active, people.as_of, people.roles.tenure)
            for people in (self.current, Population(self.current.stored, self.batch))
        )
        return before, now

    def _against_current(self) -> list[Finding]:
        before, now = self._lists
        findings = checks.repeated(before, now)
        if self.is_first_of_its_kind:
            return findings
        findings += checks.cut_short(before, now)
        if self.current.batch is None:
            return findings
        findings += checks.swollen(before, now) + self._outcome_gone_blank()
        earlier = batches.lists(self.current.stored.dataset)[:-1]
        if again := next(filter(self._repeats, earlier), None):
            return [
                *findings,
                checks.stale_because(f"it is the list of {again.created[:10]} again"),
            ]
        return findings + checks.stale(before, now)

    def _outcome_gone_blank(self) -> list[Finding]:
        """Those who have left, and are still listed, would be taken for active again."""
        target, (before, now) = self.current.roles.target, self._lists
        if target not in now.table or now.table[target].notna().any():
            return []
        if not before.ids[self.current.labels == 1].isin(now.ids).any():
            return []
        message = f'"{target}" has gone blank, so nobody would count as having left. Check it.'
        return [found("column_blank", "error", message, target)]

    def _repeats(self, other: Batch) -> bool:
        if other.summary.rows != self.batch.summary.rows:
            return False
        return checks.fingerprint(other.customers) == checks.fingerprint(self.batch.customers)


def read(stored: StoredModel, batch_source: BatchSource, absent_left: bool | None) -> Feed:
    """Unless told, absence means leaving in a feed that marks nobody as having left."""
    if stored.roles.history is None:
        batch_source = replace(batch_source, source=Held(batch_source.source))
    batch = batch_upload.read(stored, batch_source, Weekly(bool(absent_left)))
    feed = Feed(Population.current(stored), batch_source, batch)
    if absent_left is not None or stored.roles.history or feed.is_first_of_its_kind:
        return feed
    if (batch_labels(batch.customers, stored.roles) == 1).any():
        return feed
    inferred = replace(batch, summary=batch.summary.with_changes(absent_left=True))
    return replace(feed, batch=inferred.holding(customers=batch.customers))


def day_of(feed: Feed) -> date:
    """The as-of date of the output. Undated customers are as of the day they were first read."""
    batch = feed.people.batch or feed.batch
    counted_from = batch.summary.as_of if _depends_on_date(feed.current.stored) else None
    return (
        feed.source.as_of
        or counted_from
        or datetime.fromisoformat(batch.created).astimezone().date()
    )


def _depends_on_date(stored: StoredModel) -> bool:
    kinds = (feature.kind for feature in stored.spec.inputs.features)
    return stored.roles.history is not None or "date" in kinds
