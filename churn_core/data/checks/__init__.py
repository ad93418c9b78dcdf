"""Checks on a table whose roles are settled. To add one, write it and list it in ``CHECKS``."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churn_core._types import Array
from churn_core.data.checks import leaks
from churn_core.data.findings import Finding, found
from churn_core.data.parsing.columns import kind_of
from churn_core.data.roles import Roles, target
from churn_core.data.wording import cell, count, quoted

FEWEST_PER_CLASS = 10
MANY_LEVELS = 30


@dataclass(frozen=True)
class CheckedTable:
    """``sample`` is the labelled rows, or a random part of them in a large file."""

    table: pd.DataFrame
    roles: Roles
    labels: Array
    sample: Array


def class_sizes(subject: CheckedTable) -> Iterator[Finding]:
    name, labels = subject.roles.target, subject.labels
    if name is None:
        return
    column = subject.table[name]
    dated = kind_of(column) == "date"
    values = [] if dated else list(target.as_levels(column).cat.categories)
    if len(values) > 1 and not subject.roles.positive:
        return
    left, stayed = int((labels == 1).sum()), int((labels == 0).sum())
    if not left or not stayed:
        held = f"only the value {quoted(values)}" if len(values) == 1 else "only one class"
        message = (
            f'Column "{name}" has {held} in {count(len(labels), "row")}, so there is nothing to '
            "learn from. Choose another target column, or upload a file that includes both "
            "customers who left and customers who stayed."
        )
        yield found("one_class", "error", message, name)
    elif (fewest := min(left, stayed)) < 100:
        cause = f"Only {count(fewest, 'customer')} {'left' if left < stayed else 'stayed'}"
        if fewest < FEWEST_PER_CLASS:
            message = (
                f"{cause}: too few to learn from. Use a file with at least {FEWEST_PER_CLASS}."
            )
            yield found("too_few_churners", "error", message, name)
        else:
            yield found("few_churners", "warning", f"{cause}, so every figure will be rough.", name)
    if left > stayed > 0:
        message = f"{left / (left + stayed):.0%} count as churners. Check the churn value."
        yield found("churn_majority", "warning", message, name)
    if left + stayed and (blank := len(labels) - left - stayed):
        message = f"{count(blank, 'row')} without a label will be scored, not trained on."
        yield found("unlabelled_rows", "info", message, name)


def has_features(subject: CheckedTable) -> Iterator[Finding]:
    if not subject.roles.features:
        message = "No column is left to learn from. Put one back (--include), or add columns."
        yield found("no_features", "error", message)


def blanks(subject: CheckedTable) -> Iterator[Finding]:
    structural = {gap.column: gap for gap in subject.roles.gaps}
    for name in subject.roles.features:
        gap = structural.get(name)
        if gap:
            state = "blank" if gap.filler is None else f'"{gap.filler}"'
            message = f'"{name}" is {state} exactly where "{gap.parent}" is {cell(gap.level)}.'
            yield found("structural_gap", "info", message, name)
        if (not gap or gap.filler) and (missing := int(subject.table[name].isna().sum())):
            share = missing / len(subject.table)
            message = f'"{name}" is blank in {count(missing, "row")} ({share:.1%}).'
            yield found("missing_values", "warning" if share > 0.4 else "info", message, name)


def odd_values(subject: CheckedTable) -> Iterator[Finding]:
    for name in subject.roles.features:
        column = subject.table[name]
        if kind_of(column) == "number":
            negative = int((column < 0).sum())
            if 0 < negative < 0.03 * len(column):
                message = f'"{name}" is negative in {count(negative, "row")}; they are kept.'
                yield found("negative_values", "info", message, name)
        elif kind_of(column) == "category" and (levels := len(column.cat.categories)) > MANY_LEVELS:
            message = f'"{name}" has {levels:,} levels; the rarer ones share their encoding.'
            yield found("many_levels", "info", message, name)


def all_churn_regions(subject: CheckedTable) -> Iterator[Finding]:
    churned = subject.labels[subject.sample]
    if len(np.unique(churned)) == 2:
        for name in subject.roles.features:
            yield from leaks.pure_regions(subject.table[name].iloc[subject.sample], churned)


def time_frame(subject: CheckedTable) -> Iterator[Finding]:
    if subject.roles.window_days is None:
        message = (
            "Over how many days did these customers leave? Until the churn window is given "
            "(--window-days), money figures rank customers and are no forecast."
        )
        yield found("window_unknown", "info", message)
    dated = [name for name in subject.roles.features if kind_of(subject.table[name]) == "date"]
    if dated:
        message = (
            f"Dates in {quoted(dated)} count as days before {subject.roles.as_of}. "
            "Set the as-of date (--as-of) if the file describes another day."
        )
        yield found("as_of_date", "info", message)


CHECKS: tuple[Callable[[CheckedTable], Iterator[Finding]], ...] = (
    class_sizes,
    has_features,
    all_churn_regions,
    blanks,
    odd_values,
    time_frame,
)
