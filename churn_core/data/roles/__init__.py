"""The part that each column plays."""

from collections.abc import Iterable
from datetime import date

import numpy as np
import pandas as pd
from pydantic import Field

from churn_core._types import Value
from churn_core.data import vocabulary as words
from churn_core.data.options import Ratio
from churn_core.data.parsing.columns import kind_of
from churn_core.data.vocabulary import says

ROW = "row"
_EMAIL = r"[^@\s]+@[^@\s]+\.\w+"
_PHONE = r"\+[\d ()./-]{7,}|\(?\d{2,4}\)?[ ./-]\d{3,4}([ ./-]\d{2,4})+|\d{3}-\d{4}"


class Gap(Value):
    """``column`` holds ``filler`` (``None``: blank) exactly where ``parent`` is ``level``."""

    column: str
    filler: str | None
    parent: str
    level: str | float


class Roles(Value):
    target: str | None = None
    positive: tuple[str, ...] = ()
    id: str | None = None
    group: str | None = None
    features: tuple[str, ...] = ()
    study_features: tuple[str, ...] = ()
    excluded: dict[str, str] = Field(default_factory=dict)
    contacts: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()
    sensitive: tuple[str, ...] = ()
    changeable: tuple[str, ...] = ()
    tenure: str | None = None
    value: str | None = None
    start_date: str | None = None
    end_date: str | None = None
    period: str | None = None
    ratios: tuple[Ratio, ...] = ()
    gaps: tuple[Gap, ...] = ()
    sentinels: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    as_of: date | None = None
    window_days: int | None = None
    recipe: str | None = None

    @property
    def id_name(self) -> str:
        return self.id or ROW


def named(pattern: str, table: pd.DataFrame, *kinds: str) -> list[str]:
    """The columns, of these kinds if any are given, whose names fit the pattern."""
    return [
        name
        for name in table.columns
        if says(pattern, name) and (not kinds or kind_of(table[name]) in kinds)
    ]


def first(names: Iterable[str]) -> str | None:
    return next(iter(names), None)


def identifiers(table: pd.DataFrame) -> list[str]:
    """Columns that name a row or a customer, the best id first."""
    ranked = []
    for position, name in enumerate(table.columns):
        column = table[name].iloc[:100_000].dropna()
        if column.empty or kind_of(column) == "date" or not _whole(column):
            continue
        distinct = column.nunique()
        share = distinct / len(column)
        counter = says(words.ROW_NUMBER, name)
        if says(words.ID, name) and (share > 0.5 or (says(words.CUSTOMER, name) and distinct > 20)):
            ranked.append(((not counter) * 2, round(share, 1), says(words.CUSTOMER, name), name))
        elif share > 0.98 and (counter or (len(column) >= 20 and _looks_like_id(column, position))):
            ranked.append((int(not counter), round(share, 1), not says(words.CONTACT, name), name))
    return [entry[-1] for entry in sorted(ranked, key=lambda entry: entry[:3], reverse=True)]


def _whole(column: pd.Series) -> bool:
    return kind_of(column) != "number" or bool((column % 1 == 0).all())


def _looks_like_id(column: pd.Series, position: int) -> bool:
    if kind_of(column) != "number":
        return not column.iloc[:1000].astype("str").str.contains(" ").any()
    dense = np.ptp(column.to_numpy()) < 1.5 * len(column)
    same_length = len(f"{column.min():.0f}") == len(f"{column.max():.0f}") >= 6
    return bool(dense or (position == 0 and same_length))


def contacts(table: pd.DataFrame) -> list[str]:
    """Names, phones, addresses and account owners: for the call list, never the model."""
    result = []
    for name in table.columns:
        column = table[name].iloc[:2000].dropna()
        varied = column.nunique() > min(12, len(column) / 2)
        if says(words.OWNER, name):
            is_contact = column.nunique() > 2
        elif says(words.CONTACT, name):
            is_contact = varied and (kind_of(column) != "number" or column.abs().min() > 99_999)
        else:
            is_contact = varied and kind_of(column) in ("text", "category") and _reachable(column)
        if is_contact:
            result.append(name)
    return result


def _reachable(column: pd.Series) -> bool:
    return bool(column.astype("str").str.fullmatch(f"{_EMAIL}|{_PHONE}").mean() > 0.8)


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


def add_ratios(table: pd.DataFrame, ratios: Iterable[Ratio]) -> pd.DataFrame:
    """A ratio is blank where its denominator is zero."""
    return table.assign(
        **{
            ratio.name: table[ratio.numerator] / table[ratio.denominator].replace(0, np.nan)
            for ratio in ratios
        }
    )
