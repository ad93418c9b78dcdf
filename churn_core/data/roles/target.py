"""Finding the outcome column and which of its values mean "left"."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churn_core._types import Array
from churn_core.data import vocabulary as words
from churn_core.data.findings import Finding, found
from churn_core.data.names import level_key, require
from churn_core.data.parsing.columns import kind_of
from churn_core.data.parsing.levels import match_levels, truth
from churn_core.data.vocabulary import says
from churn_core.data.wording import count, quoted
from churn_core.errors import ChurnError

MAX_LEVELS = 12
UNLABELLED = -1
_NO_LABEL = words.MISSING - {"none"}


@dataclass(frozen=True)
class Target:
    """``positive`` is empty for a date, which means "left if filled"."""

    column: str | None
    positive: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    def labels(self, table: pd.DataFrame) -> Array:
        """1 for left, 0 for stayed, -1 for no label, as all have while a question is open."""
        if self.column and (self.positive or kind_of(table[self.column]) == "date"):
            return labels(table[self.column], self.positive)
        return np.full(len(table), UNLABELLED, np.int8)


def as_levels(column: pd.Series) -> pd.Series:
    """A label column as a category, with "?" and the like as no label."""
    column = column.astype("category")
    names = [v if isinstance(v, str) else f"{v:.15g}" for v in column.cat.categories]
    column = column.cat.rename_categories(names)
    return column.cat.remove_categories([name for name in names if level_key(name) in _NO_LABEL])


def labels(column: pd.Series, positive: Sequence[str]) -> Array:
    """1 for left, 0 for stayed, -1 for no label."""
    if kind_of(column) == "date":
        return column.notna().to_numpy(np.int8)
    column = as_levels(column)
    return np.where(column.isna(), UNLABELLED, column.isin(positive)).astype(np.int8)


def choose(table: pd.DataFrame, column: str | None, positive: Sequence[str]) -> Target:
    if column is None:
        candidates = _best_candidates(table)
        if len(candidates) != 1:
            seen = (
                f"{quoted(candidates)} could each say" if candidates else "No column clearly says"
            )
            message = f"{seen} who left. Choose the target column (--target) and its churn value."
            return Target(None, (), (found("no_target", "question", message),))
        column = candidates[0]
    column = require(column, table.columns)
    if kind_of(table[column]) == "date":
        return Target(column)
    counts = as_levels(table[column]).value_counts()
    if positive:
        return Target(column, _named(column, list(counts.index), positive))
    if len(counts) < 2:
        # The one-class check says what is wrong; there is nothing to ask.
        return Target(column, _positive(column, counts) or ())
    if (inferred := _positive(column, counts)) is None:
        message = (
            f'Which value of "{column}" means that the customer left: {quoted(counts.index)}? '
            "Choose the churn value (--positive)."
        )
        return Target(column, (), (found("unclear_churn_value", "question", message, column),))
    strays = [v for v in counts.index if v not in inferred and _meaning(column, v) is None]
    if strays and len(counts) > 2:
        message = (
            f'Counted as stayed: {count(counts[strays].sum(), "row")} of "{column}" with '
            f"{quoted(strays)}. Add them to the churn values if they left."
        )
        return Target(column, inferred, (found("stray_labels", "warning", message, column),))
    return Target(column, inferred)


def means_left(column: str | None, value: str, positive: Sequence[str]) -> bool:
    """Whether a value in a later file is a churn value of the training file, in any spelling."""
    if level_key(value) in map(level_key, positive):
        return True
    answers = {truth(known) for known in positive} - {None}
    if answers and truth(value) is not None:
        return truth(value) in answers
    # A word for leaving that the user chose not to count stays uncounted.
    return bool(_meaning(column or "", value)) and (bool(answers) or truth(value) is not None)


def _named(column: str, levels: list[str], positive: Sequence[str]) -> tuple[str, ...]:
    matched = match_levels(list(positive), levels)
    if None in matched and len(levels) > 1:
        absent = positive[matched.index(None)]
        raise ChurnError(f'Column "{column}" has no value "{absent}". It has {quoted(levels)}.')
    return tuple(dict.fromkeys(filter(None, matched)))


def _best_candidates(table: pd.DataFrame) -> list[str]:
    """The columns with the strongest claim, less those that only repeat an earlier one."""
    claims = {name: _claim(name, table[name]) for name in table.columns}
    strongest = max(claims.values())
    distinct: dict[bytes, str] = {}
    for name in (name for name, claim in claims.items() if claim == strongest > 0):
        target = choose(table, name, ())
        known = target.positive or kind_of(table[name]) == "date"
        key = labels(table[name], target.positive).tobytes() if known else name.encode()
        distinct.setdefault(key, name)
    return list(distinct.values())


def _claim(name: str, column: pd.Series) -> int:
    """How strongly a column claims to be the outcome, from 0 (not at all) to 5."""
    if says(words.NOT_OUTCOME, name) or (says(words.LEFT, name) and says("categor", name)):
        return 0
    if kind_of(column) == "date":
        return 2 if says(words.LEFT, name) and column.isna().any() else 0
    if column.iloc[:1000].nunique() > MAX_LEVELS or column.nunique() > MAX_LEVELS:
        return 0
    values = list(as_levels(column).cat.categories)
    if not values:
        return 0
    if says(words.LEFT, name) and (kind_of(column) != "number" or len(values) <= 2):
        return 5 if says("churn|attrit", name) else 4
    left = [value for value in values if _word_meaning(value)]
    stayed = [value for value in values if _word_meaning(value) is False]
    if stayed and any(says(words.LEFT, value) for value in left):
        return 4
    if says(words.STATUS, name) and left and (stayed or len(values) == 2):
        return 3
    return int(says(words.STAYED_NAME, name) and all(truth(v) is not None for v in values))


def _positive(name: str, counts: pd.Series) -> tuple[str, ...] | None:
    meanings = {value: _meaning(name, value) for value in counts.index}
    left = tuple(value for value, meaning in meanings.items() if meaning)
    unknown = [value for value, meaning in meanings.items() if meaning is None]
    # Beside a 2, a 1 is only a code and may mean either.
    pair = len(counts) == 2 and not any(value.isdigit() for value in left)
    rare = len(counts) > 2 and counts[unknown].sum() <= 0.01 * counts.sum()
    return left if left and (pair or rare or not unknown) else None


def _meaning(name: str, value: str) -> bool | None:
    """Whether a value means "left". A yes or a no means nothing without the column's name."""
    if (answer := truth(value)) is None:
        return _word_meaning(value)
    left, stayed = says(words.LEFT_VALUE, name), says(words.STAYED_NAME, name)
    if left == stayed or (left and says(words.STAYED_VALUE, name) and says(words.LEFT, name)):
        return None
    return answer == (left != says(words.NEGATION, name))


def _word_meaning(value: str) -> bool | None:
    left, stayed = says(words.LEFT_VALUE, value), says(words.STAYED_VALUE, value)
    if not left and not stayed:
        return None
    return left != says(words.NEGATION, value)
