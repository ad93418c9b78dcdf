"""Checks on the modelled columns."""

from collections.abc import Iterator

from churn_core.data.checks.table import CheckedTable
from churn_core.data.findings import Finding, found
from churn_core.data.parsing.columns import kind_of
from churn_core.data.wording import cell, count

MANY_LEVELS = 30


def has_features(checked: CheckedTable) -> Iterator[Finding]:
    if not checked.roles.features:
        message = "No column is left to learn from. Put one back (--include), or add columns."
        yield found("no_features", "error", message)


def blanks(checked: CheckedTable) -> Iterator[Finding]:
    structural = {gap.column: gap for gap in checked.roles.gaps}
    for name in checked.roles.features:
        gap = structural.get(name)
        if gap:
            state = "blank" if gap.filler is None else f'"{gap.filler}"'
            message = f'"{name}" is {state} exactly where "{gap.parent}" is {cell(gap.level)}.'
            yield found("structural_gap", "info", message, name)
        if (not gap or gap.filler) and (missing := int(checked.table[name].isna().sum())):
            share = missing / len(checked.table)
            message = f'"{name}" is blank in {count(missing, "row")} ({share:.1%}).'
            yield found("missing_values", "warning" if share > 0.4 else "info", message, name)


def odd_values(checked: CheckedTable) -> Iterator[Finding]:
    for name in checked.roles.features:
        column = checked.table[name]
        if kind_of(column) == "number":
            negative = int((column < 0).sum())
            if 0 < negative < 0.03 * len(column):
                message = f'"{name}" is negative in {count(negative, "row")}; they are kept.'
                yield found("negative_values", "info", message, name)
        elif kind_of(column) == "category" and (levels := len(column.cat.categories)) > MANY_LEVELS:
            message = f'"{name}" has {levels:,} levels; the rarer ones share their encoding.'
            yield found("many_levels", "info", message, name)
