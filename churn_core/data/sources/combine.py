"""Several sheets or files as one table: stacked where columns agree, joined where an id does."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churn_core.data import vocabulary
from churn_core.data.findings import Finding, found
from churn_core.data.names import column_key, match
from churn_core.data.parsing.levels import as_text
from churn_core.data.wording import count, quoted
from churn_core.errors import ChurnError

ORIGIN = "Source table"


def combine(tables: dict[str, pa.Table]) -> tuple[pa.Table, list[Finding]]:
    """Stack the tables that are alike, then join the others to the first."""
    stacks: list[dict[str, pa.Table]] = []
    for name, table in tables.items():
        stack = next((s for s in stacks if alike(next(iter(s.values())), table)), None)
        if stack is None:
            stacks.append({name: table})
        else:
            stack[name] = table
    findings = [
        found("tables_stacked", "info", f'Stacked {quoted(s)}; "{ORIGIN}" tells them apart.')
        for s in stacks
        if len(s) > 1
    ]
    findings += [finding for stack in stacks for finding in _overlaps(stack)]
    result = _stack(stacks[0])
    for stack in stacks[1:]:
        result, finding = _join(result, _stack(stack), next(iter(tables)), next(iter(stack)))
        findings.append(finding)
    return result, findings


def alike(one: pa.Table, other: pa.Table) -> bool:
    """Whether two tables share enough column names to be stacked."""
    first, second = (set(map(column_key, table.column_names)) for table in (one, other))
    shared = len(first & second)
    return first == second or shared >= max(3, 0.7 * len(first), 0.7 * len(second))


def shared_id(left: pa.Table, right: pa.Table) -> tuple[str, str] | None:
    """The column of both tables that best identifies a row of the right one."""
    candidates = []
    for name in right.column_names:
        own = match(name, left.column_names)
        distinct = pc.count_distinct(right[name]).as_py() / max(len(right), 1)
        named = vocabulary.says(vocabulary.ID, name)
        if own and (named or distinct > 0.95):
            candidates.append((named, distinct, own, name))
    return max(candidates)[2:] if candidates else None


def _overlaps(stack: dict[str, pa.Table]) -> list[Finding]:
    """A warning if the second table lists mostly the first one's customers, as a new copy does."""
    if len(stack) < 2:
        return []
    (first, one), (second, other), *_ = stack.items()
    if (keys := shared_id(one, other)) is None:
        return []
    repeated = int(as_text(other[keys[1]]).dropna().isin(as_text(one[keys[0]])).sum())
    message = (
        f'{count(repeated, "row")} of "{second}" have a "{keys[0]}" that is also in "{first}". '
        "If one is a corrected copy of the other, use that one alone."
    )
    copied = repeated > 0.5 * min(len(one), len(other))
    return [found("tables_overlap", "warning", message)] if copied else []


def _stack(tables: dict[str, pa.Table]) -> pa.Table:
    if len(tables) == 1:
        return next(iter(tables.values()))
    names: list[str] = []
    parts = []
    for origin, table in tables.items():
        own = [match(name, names) or name for name in table.column_names]
        names += [name for name in own if name not in names]
        part = pa.table([column.cast(pa.string()) for column in table.columns], names=own)
        part = part.drop_columns([ORIGIN] if ORIGIN in own else [])
        parts.append(part.append_column(ORIGIN, pa.repeat(origin, len(part))))
    return pa.concat_tables(parts, promote_options="default")


def _join(left: pa.Table, right: pa.Table, first: str, name: str) -> tuple[pa.Table, Finding]:
    if (keys := shared_id(left, right)) is None:
        raise ChurnError(
            f'"{first}" and "{name}" have neither the same columns nor an id column of the same '
            "name, so they cannot be stacked or joined. Leave one out, or rename its id."
        )
    right = right.filter(~right.to_pandas().duplicated().to_numpy())
    ids = pd.Index(as_text(right[keys[1]]).fillna(""))
    if ids.has_duplicates:
        raise ChurnError(
            f'"{name}" has several different rows for {keys[1]} "{ids[ids.duplicated()][0]}", so '
            "it cannot be joined. Give it one row a customer, or put it first."
        )
    rows = ids.get_indexer(as_text(left[keys[0]]))
    picked = right.take(pa.array(rows, mask=rows < 0))
    for column in right.column_names:
        own = match(column, left.column_names)
        if own is None:
            left = left.append_column(column, picked[column])
        elif own != keys[0] and not as_text(left[own]).equals(as_text(picked[column])):
            left = left.append_column(f"{column} ({name})", picked[column])
    unused = len(right) - len(set(rows[rows >= 0]))
    message = (
        f'Joined "{name}" on "{keys[0]}": {count((rows < 0).sum(), "row")} found no match in it, '
        f"and {count(unused, 'row')} of it matched nothing."
    )
    return left, found(
        "tables_joined", "warning" if unused or (rows < 0).any() else "info", message
    )
