"""Dates stored as numbers: 20240131, Excel's 45322, or Unix time."""

import numpy as np
import pandas as pd

from churn_core._types import Array
from churn_core.data import vocabulary
from churn_core.data.vocabulary import says

_EXCEL_EPOCH = np.datetime64("1899-12-30", "s")
_UNIX_EPOCH = np.datetime64("1970-01-01", "s")
_DAY = 86_400
# From 1985 to 2039, in seconds.
_UNIX_RANGE = (4.8e8, 2.2e9)
_EXCEL_LAST_DAY = 2_958_465
_NO_DATE = (0, -1, 99_999_999, _EXCEL_LAST_DAY)


def as_dates(values: Array) -> Array:
    """The day that each number stands for, which its size alone decides, or NaT."""
    days = np.full(len(values), np.datetime64("NaT", "s"))
    serial = (values > 3_000) & (values < 80_000)
    days[serial] = _EXCEL_EPOCH + values[serial].astype("m8[D]")
    compact = (values > 18_990_000) & (values < 1e8) & (np.nan_to_num(values) % 1 == 0)
    digits = pd.Series(values[compact].astype(np.int64).astype(str))
    days[compact] = pd.to_datetime(digits, format="%Y%m%d", errors="coerce").to_numpy("M8[s]")
    for per_second in (1, 1e3, 1e6, 1e9):
        seconds = values / per_second
        unix = (seconds > _UNIX_RANGE[0]) & (seconds < _UNIX_RANGE[1])
        days[unix] = _UNIX_EPOCH + (seconds[unix] // _DAY).astype("m8[D]")
    return days


def means_no_date(values: Array) -> Array:
    return np.isin(values, _NO_DATE)


def are_dates(name: str, values: Array) -> bool:
    """Whether a column of numbers holds dates. The less its values show, the more its name must."""
    head = values[:1000]
    if not says(f"{vocabulary.MOMENT}|{vocabulary.BIRTH}", name) and not (head > 18_990_000).any():
        return False
    distinct = np.unique(values[~np.isnan(values) & ~means_no_date(values)])
    if not len(distinct) or np.isnat(as_dates(distinct)).any():
        return False
    if distinct[-1] < 80_000:
        # Salaries are of this size too, so only births may be earlier than 1954.
        recent = distinct[0] > 20_000 and distinct[-1] < 60_000
        return says(vocabulary.BIRTH, name) or (recent and says(vocabulary.DATE, name))
    if distinct[0] < 18_990_000 or says(vocabulary.ID, name):
        return False
    # Only a few eight-digit numbers are dates, so many that all are leave no doubt.
    many_days = distinct[-1] < 1e8 and len(distinct) > 31
    return many_days or says(vocabulary.MOMENT, name)
