"""Columns of a later table that have gone blank or changed their unit."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from churn_core.data.findings import Finding, found
from churn_core.data.parsing.columns import kind_of
from churn_core.data.summaries.intervals import surprise
from churn_core.data.wording import number

_MORE_BLANKS = 0.3
# Quarterly for monthly is the smallest change of unit; customers seldom move so far.
_LEAST_FACTOR = 2.5
_QUARTILES = (0.25, 0.5, 0.75)
_ENOUGH_ROWS = 20
_UNLIKELY = np.log(1000)


def column_changes(before: pd.DataFrame, now: pd.DataFrame, names: Iterable[str]) -> list[Finding]:
    """A ``column_blank`` or ``column_rescaled`` warning for each of the names that changed."""
    shared = (name for name in names if name in before and name in now and len(now))
    changes = (_emptied(before[n], now[n]) or _rescaled(before[n], now[n]) for n in shared)
    return [finding for finding in changes if finding]


def _emptied(before: pd.Series, now: pd.Series) -> Finding | None:
    """Far more blanks than before, or nothing but zeros."""
    name = str(now.name)
    states = {"blank": (before.isna().mean(), now.isna().mean())}
    if kind_of(before) == kind_of(now) == "number" and (now.dropna() == 0).all():
        states["0"] = ((before == 0).mean(), (now == 0).mean())
    for state, (usual, share) in states.items():
        far_more = share - usual > _MORE_BLANKS or (share == 1 and state == "blank")
        # Zero is an ordinary value, which a few customers may well share.
        enough = state == "blank" or len(now) >= _ENOUGH_ROWS
        if far_more and enough and surprise(share, max(usual, 0.05), len(now)) > _UNLIKELY:
            message = (
                f'"{name}" is {state} in {share:.0%} of rows, against {usual:.0%} before, so '
                "these scores are unreliable. Check the export."
            )
            return found("column_blank", "warning", message, name)
    return None


def _rescaled(before: pd.Series, now: pd.Series) -> Finding | None:
    """Every quartile of the sizes moved the same way, by a factor that suggests another unit."""
    if not kind_of(before) == kind_of(now) == "number":
        return None
    old, new = (column.abs()[lambda sizes: sizes > 0] for column in (before, now))
    if old.empty or new.empty:
        return None
    if len(new) < _ENOUGH_ROWS and new.between(old.min() / 2, 2 * old.max()).any():
        return None
    factors = np.quantile(new, _QUARTILES) / np.quantile(old, _QUARTILES)
    if factors.min() < _LEAST_FACTOR and factors.max() > 1 / _LEAST_FACTOR:
        return None
    factor = factors[1]
    change = f"{number(float(f'{max(factor, 1 / factor):.2g}'))} times"
    message = (
        f'"{now.name}" is about {change} {"larger" if factor > 1 else "smaller"} than before '
        f"(typically {number(new.median())}, against {number(old.median())}). If its unit has "
        "changed, these scores are wrong: convert it back."
    )
    return found("column_rescaled", "warning", message, str(now.name))
