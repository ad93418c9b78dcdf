"""Revenue by month and cohort."""

from typing import Any

import pandas as pd

from churn_core._api.inputs import Input, choices_of, source_of


def revenue(file: Input, *, by: str | None = None, **roles: Any) -> dict[str, Any]:
    """The monthly bridge, retention and cohorts of a history. Stores nothing.

    ``nrr`` and ``grr`` are the last month's. An order log has no recurring revenue to bridge, so
    its ``months`` are empty and it has ``sales`` and a ``repeat_rate``. ``by`` names a column to
    split the last month by.
    """
    from churn_core.workflows.understand import books as reading
    from churn_core.workflows.understand import revenue as reporting

    books = reading.of_source(source_of(file, roles), choices_of(roles))
    summary = reporting.summarise(books)
    months = _records(summary.months)
    result: dict[str, Any] = {
        "shape": books.history.shape,
        "amount": books.history.log.amount,
        "as_of": books.as_of.isoformat(),
        "verdict": summary.verdict(""),
        "notes": list(summary.notes),
    }
    if books.recurring:
        result |= {"nrr": months[-1]["nrr"], "grr": months[-1]["grr"], "months": months}
    else:
        result |= {"nrr": None, "grr": None, "months": []}
        result |= {"repeat_rate": reporting.repeat_rate(books), "sales": months}
    if by is not None:
        result["segments"] = _records(reporting.by_segment(books, by))
    return result | {"cohorts": _records(summary.cohorts)}


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")
