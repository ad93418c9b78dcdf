"""Whether a week's list of customers is broken: cut short, doubled or stale."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from churn_core._types import Array
from churn_core.data.findings import Finding, found
from churn_core.data.ids import IdIndex
from churn_core.data.roles.as_of import latest_date
from churn_core.data.wording import count

MOST_MISSING = 0.2
MOST_REPEATED = 1.2
MOST_GROWTH = 1.8
_DATE_SLACK = timedelta(6)


@dataclass(frozen=True)
class CustomerList:
    """``active`` marks each active customer's latest row. ``tenure`` names a column that grows."""

    table: pd.DataFrame
    ids: pd.Series
    active: Array
    tenure: str | None = None

    @property
    def customers(self) -> int:
        return int(self.ids.nunique())

    @property
    def rows_each(self) -> float:
        return float(self.ids.count() / max(self.customers, 1))


def fingerprint(table: pd.DataFrame) -> int:
    """Equal for the same rows in any order: a database promises none."""
    # Stored dates come back in another unit.
    dates = dict.fromkeys(table.select_dtypes("datetime"), "datetime64[s]")
    rows = pd.util.hash_pandas_object(table.astype(dates)[sorted(table.columns)], index=False)
    return int(rows.to_numpy().sum(dtype=np.uint64))


def share_known(before: CustomerList, now: CustomerList) -> float:
    """The share of the listed customers who were listed before."""
    listed = now.ids.dropna()
    return float((IdIndex(before.ids).find(listed) >= 0).mean()) if len(listed) else 1.0


def cut_short(before: CustomerList, now: CustomerList, most: float = MOST_MISSING) -> list[Finding]:
    """More active customers are missing than leave in a week, and no others take their place."""
    were = before.ids[before.active].dropna()
    missing = int((IdIndex(now.ids).find(were) < 0).sum())
    added = int((IdIndex(before.ids).find(now.ids.dropna().drop_duplicates()) < 0).sum())
    if missing - added <= most * len(were):
        return []
    return [
        cut_short_because(f"{missing:,} of the {count(len(were), 'active customer')} are missing")
    ]


def repeated(before: CustomerList, now: CustomerList) -> list[Finding]:
    if now.rows_each <= MOST_REPEATED * before.rows_each:
        return []
    rows, customers = count(now.ids.count(), "row"), count(now.customers, "customer")
    return [doubled_because(f"it has {rows} for {customers}")]


def swollen(before: CustomerList, now: CustomerList) -> list[Finding]:
    if now.customers < MOST_GROWTH * before.customers:
        return []
    customers = count(now.customers, "customer")
    return [doubled_because(f"it has {customers}, against {before.customers:,} last time")]


def stale(before: CustomerList, now: CustomerList) -> list[Finding]:
    """Older than the list before it, by its dates or because its customers have grown younger."""
    was, last = latest_date(before.table), latest_date(now.table)
    # The latest event may have been that of a customer who has since been removed.
    if was and last and last < was - _DATE_SLACK:
        return [stale_because(f"its latest date is {last}, and the last one's was {was}")]
    return younger(before, now)


def younger(before: CustomerList, now: CustomerList) -> list[Finding]:
    """Many customers' tenure has fallen, and next to nobody's has grown."""
    if now.tenure in now.table and now.tenure in before.table:
        rows = IdIndex(before.ids).find(now.ids[now.active])
        earlier = before.table[now.tenure].to_numpy()[rows[rows >= 0]]
        change = now.table[now.tenure].to_numpy()[now.active][rows >= 0] - earlier
        if (change < 0).sum() > 0.1 * len(change) and (change > 0).sum() < 0.01 * len(change):
            customers = count((change < 0).sum(), "customer")
            return [stale_because(f'"{now.tenure}" has gone back for {customers}')]
    return []


def cut_short_because(cause: str) -> Finding:
    message = f"The feed looks cut short: {cause}. Check that the export ran to its end."
    return found("feed_cut_short", "error", message)


def doubled_because(cause: str) -> Finding:
    message = f"The feed looks doubled: {cause}. Check that it was loaded once, and its joins."
    return found("feed_doubled", "error", message)


def stale_because(cause: str) -> Finding:
    message = f"The feed looks stale: {cause}. Check that its source is still being updated."
    return found("feed_stale", "error", message)
