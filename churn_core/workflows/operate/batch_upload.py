"""Taking in a later file: as a file to score, or as the week's customer list."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from churn_core.data.batch import BatchReader, batch_labels
from churn_core.data.ids import IdIndex
from churn_core.data.roles.groups import latest_rows
from churn_core.errors import ChurnError
from churn_core.workflows.build.train import display_name
from churn_core.workflows.operate.score import BatchSource
from churn_core.workflows.population import Population
from churn_core.workflows.retain import customers, outcomes
from churn_core.workspace import batches, campaigns
from churn_core.workspace.batches import LABEL, Batch
from churn_core.workspace.campaigns import CONTACT, UNFINISHED
from churn_core.workspace.models import StoredModel
from churn_core.workspace.store import now


@dataclass(frozen=True)
class Weekly:
    """Makes the file the current customer list, and records what it says in open campaigns."""

    absent_left: bool
    author: str


def take_in(
    stored: StoredModel, batch_source: BatchSource, weekly: Weekly | None = None
) -> Population:
    dataset, roles = stored.dataset, stored.dataset.roles
    needed = [*roles.features, *([roles.id] if weekly and roles.id else [])]
    if weekly and roles.id is None:
        raise ChurnError("The weekly routine follows customers by id, and this dataset has none.")
    file = BatchReader(
        batch_source.source, batch_source.options, dataset.prepared, needed, dataset.profile.formats
    )
    table, as_of = file.table(), batch_source.as_of or file.as_of()
    key = batches.key_of(dataset, table, weekly is not None)
    if seen := next((batch for batch in batches.of_dataset(dataset) if batch.id == key), None):
        return Population(stored, seen)
    before = Population.current(stored)
    observed = _observed(before, table, as_of, bool(weekly and weekly.absent_left))
    summary = batches.Summary(
        rows=len(table),
        as_of=as_of,
        kinds=batches.kinds(table),
        findings=tuple(file.findings()),
        observed=len(observed),
        leavers=int(observed[LABEL].sum()),
        previous=before.batch.id if before.batch else None,
    )
    batch = Batch(
        dataset.workspace,
        key,
        display_name(batch_source.source.name),
        now(),
        weekly is not None,
        summary,
    )
    if weekly:
        _record_outcomes(before, table, weekly)
        dataset.workspace.log(weekly.author, f"Made {batch.name} the current customer list")
    batches.save(dataset, batch, table, observed)
    return Population(stored, batch)


def _observed(
    before: Population, table: pd.DataFrame, as_of: date | None, absent_left: bool
) -> pd.DataFrame:
    """Customers who were active, as they were known then, with what this file says they did.

    A labelled customer who was not known before is taken as the file has them.
    """
    roles = before.roles
    labels = batch_labels(table, roles)
    latest = latest_rows(table, roles)
    columns = [
        name
        for name in (roles.id, roles.group, roles.value, *roles.contacts, *roles.features)
        if name in table and name in before.table
    ]
    columns = list(dict.fromkeys(columns))
    parts, fresh = [], latest & (labels >= 0)
    if roles.id in table.columns:
        rows = IdIndex(table[roles.id].where(latest)).find(before.ids)
        if absent_left and not (rows >= 0).any():
            raise ChurnError(
                "None of the current customers is in this file. Check that it is the right one."
            )
        present = np.maximum(labels, 0) if absent_left else labels
        outcome = np.append(present, 1 if absent_left else -1)[rows]
        known = before.active & (outcome >= 0) & before.ids.notna().to_numpy()
        then = before.table.loc[known, columns].assign(**{LABEL: outcome[known]})
        parts.append(shift_dates(then, before.as_of, as_of))
        fresh &= before.index.find(table[roles.id]) < 0
    parts.append(table.loc[fresh, columns].assign(**{LABEL: labels[fresh]}))
    return pd.concat(parts, ignore_index=True)


def shift_dates(table: pd.DataFrame, then: date | None, now: date | None) -> pd.DataFrame:
    """Keep each date as many days back from ``now`` as it was from ``then``."""
    if then is None or now is None:
        return table
    dates = table.select_dtypes("datetime")
    return table.assign(**{name: dates[name] + pd.Timedelta(now - then) for name in dates})


def _record_outcomes(before: Population, table: pd.DataFrame, weekly: Weekly) -> None:
    roles = before.roles
    labels = pd.Series(batch_labels(table, roles), dtype=float)
    said = labels.clip(lower=0) if weekly.absent_left else labels.where(labels >= 0)
    news = pd.DataFrame(
        {"customer": table[roles.id].where(latest_rows(table, roles)), "churned": said}
    )
    for campaign in campaigns.of_dataset(before.stored.dataset):
        if campaign.closed:
            continue
        if (IdIndex(news.customer).find(campaign.members().customer) >= 0).any():
            outcomes.record(campaign, news, weekly.absent_left, weekly.author)
        if campaign.terms.read_out <= date.today() and campaign.members().churned.notna().all():
            campaign.close(weekly.author)


def newly_at_risk(people: Population) -> pd.DataFrame:
    """Active customers who are flagged now and were not in the list before this one."""
    earlier = {batch.id: batch for batch in batches.of_dataset(people.stored.dataset)}
    before = Population(
        people.stored, earlier.get(people.batch.summary.previous or "") if people.batch else None
    )
    rows = people.by_risk[people.flagged[people.by_risk]]
    was = np.append(before.probability, np.nan)[before.index.find(people.ids.iloc[rows])]
    new = ~(was >= people.stored.spec.threshold)
    return customers.listing(people, rows[new], customers.contact_columns(people)).assign(
        risk_before=was[new]
    )


def unfinished_calls(stored: StoredModel) -> int:
    queues = (c.members() for c in campaigns.of_dataset(stored.dataset) if not c.closed)
    return sum(int(((q.arm == CONTACT) & q.status.isin(UNFINISHED)).sum()) for q in queues)
