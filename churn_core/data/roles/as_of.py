"""The day that a table describes."""

from datetime import date

import pandas as pd

from churn_core.data import vocabulary as words
from churn_core.data.parsing.columns import kind_of
from churn_core.data.vocabulary import says


def latest_date(table: pd.DataFrame) -> date | None:
    """The last day on which the file saw anything happen."""
    today = pd.Timestamp.today()
    days = [
        table[name][table[name] <= today].max()
        for name in table.columns
        if kind_of(table[name]) == "date"
        and (says(words.LEFT, name) or not says(words.FUTURE_DATE, name))
    ]
    return max((day.date() for day in days if pd.notna(day)), default=None)
