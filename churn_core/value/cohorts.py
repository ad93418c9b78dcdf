"""Customers by the month in which they first paid, followed from then on."""

import numpy as np
import pandas as pd

from churn_core.value.bridge import UNITS, Payments, month_name


def cohorts(payments: Payments) -> pd.DataFrame:
    """A row for each ``cohort`` and ``age`` in months, with its ``customers`` and ``revenue``.

    ``customer_share`` and ``revenue_share`` are of the cohort's first month, and
    ``revenue_per_customer`` is all that it has paid so far over its ``size``.
    """
    months = payments.months
    position = payments.cohort - months.start
    parts = []
    for elapsed, month in enumerate(months):
        totals = payments.totals(month)
        customers, revenue = (
            np.bincount(position, values, len(months) + 1)[: elapsed + 1]
            for values in (totals > 0, totals / UNITS)
        )
        begun = np.arange(elapsed + 1)
        columns = {"age": elapsed - begun, "customers": customers.astype(int), "revenue": revenue}
        parts.append(pd.DataFrame({"cohort": begun + months.start, **columns}))
    table = pd.concat(parts).sort_values(["cohort", "age"], ignore_index=True)
    by_cohort = table.groupby("cohort")
    size = by_cohort.customers.transform("first")
    table = table.assign(
        cohort=table.cohort.map(month_name),
        size=size,
        customer_share=table.customers / size,
        revenue_share=table.revenue / by_cohort.revenue.transform("first"),
        revenue_per_customer=by_cohort.revenue.cumsum() / size,
    )
    return table[size > 0].reset_index(drop=True)


def sales(payments: Payments) -> pd.DataFrame:
    """For an order log, a row a month: revenue from ``first_month`` and ``returning`` customers.

    ``repeat_rate`` is the share of the month's buyers who had bought in an earlier one.
    """
    rows = []
    for month in payments.months:
        totals, earlier = payments.totals(month), payments.cohort < month
        buyers = np.count_nonzero(totals)
        rows.append(
            {
                "month": month_name(month),
                "revenue": totals.sum() / UNITS,
                "first_month": totals[~earlier].sum() / UNITS,
                "returning": totals[earlier].sum() / UNITS,
                "customers": buyers,
                "repeat_rate": np.count_nonzero(totals[earlier]) / buyers if buyers else np.nan,
            }
        )
    return pd.DataFrame(rows)
