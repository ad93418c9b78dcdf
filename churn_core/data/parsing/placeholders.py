"""Dates that systems write where there is none, such as 1900-01-01 and 9999-12-31."""

import numpy as np

from churn_core._types import Array

_EARLIEST, _LATEST = np.datetime64("1902-01-01"), np.datetime64("2099-01-01")
_UNIX_ZERO = np.array(["1969-12-31", "1970-01-01"], "M8[s]")
_YEAR = np.timedelta64(365, "D")


def impossible(days: Array) -> Array:
    """Marks the days on which nothing can happen to a living customer."""
    return (days < _EARLIEST) | (days >= _LATEST)


def find_placeholders(days: Array, rows: Array) -> Array:
    """The impossible days, and a first or last day that many ``rows`` share far from all others."""
    possible = ~np.isnat(days) & ~impossible(days)
    distinct, position = np.unique(days[possible], return_inverse=True)
    found = list(np.unique(days[impossible(days)]))
    if len(distinct) > 5:
        counts = np.bincount(position, rows[possible])
        span = distinct[-2] - distinct[1]
        for end, gap in ((0, distinct[1] - distinct[0]), (-1, distinct[-1] - distinct[-2])):
            common = counts[end] >= max(5, 5 * np.median(counts))
            far = gap > max(5 * _YEAR, span / 2)
            if far and (common or distinct[end] in _UNIX_ZERO):
                found.append(distinct[end])
    return np.array(found, "M8[s]")
