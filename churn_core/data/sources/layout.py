"""Where the table is among a file's rows: its header, and the rows that are not data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churn_core._types import Array
from churn_core.data import vocabulary
from churn_core.data.findings import Finding, found
from churn_core.data.names import column_key, level_key
from churn_core.data.wording import count, quoted
from churn_core.errors import ChurnError

HEAD_ROWS = 200
_NUMERIC = re.compile(r"[\W]*\d[\d\W]*(e[+-]?\d+)?", re.IGNORECASE)
Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Header:
    names: list[str]
    unnamed: list[str]
    first_data_row: int
    findings: list[Finding]


def find_header(rows: Rows, name: str, header_row: int | None) -> Header:
    rows = [[cell.strip() for cell in row] for row in rows]
    if not any(map(any, rows)):
        raise ChurnError(f'"{name}" is empty: it has no header and no rows. Export it again.')
    if header_row is None:
        at, start = _locate(rows, name)
    elif header_row > len(rows):
        raise ChurnError(f'The header of "{name}" must be in its first {len(rows)} rows.')
    else:
        at, start = header_row - 1, header_row
    findings = []
    if skipped := [
        " ".join(filter(None, row)) for row in rows[:at] + rows[at + 1 : start] if any(row)
    ]:
        message = f"The header is row {at + 1}. Skipped as titles or units: {quoted(skipped, 3)}."
        findings.append(found("title_rows", "info", message))
    given = [" ".join(cell.split()) for cell in rows[at]]
    names = unique_names(given)
    if renamed := [new for old, new in zip(given, names, strict=True) if old and old != new]:
        findings.append(
            found("headers_renamed", "info", f"Repeated names became {quoted(renamed)}.")
        )
    unnamed = [new for old, new in zip(given, names, strict=True) if not old]
    return Header(names, unnamed, start, findings)


def unique_names(given: Sequence[str]) -> list[str]:
    names: dict[str, str] = {}
    for position, cell in enumerate(given, 1):
        name = stem = cell or f"Column {position}"
        copy = 1
        while column_key(name) in names:
            copy += 1
            name = f"{stem} ({copy})"
        names[column_key(name)] = name
    return list(names.values())


def _locate(rows: Rows, name: str) -> tuple[int, int]:
    """The header is the most varied row above the first that has numbers where the body does."""
    filled = [row for row in rows if any(row)]
    body = filled[len(filled) // 2 :]
    width = int(np.median([sum(map(bool, row)) for row in body]))
    numeric = [j for j in range(max(map(len, body))) if _mostly_numeric(body, j)]
    labels: list[int] = []
    for i, row in enumerate(rows):
        cells = [row[j] for j in numeric if j < len(row)]
        # Beside a single column of numbers, a word in a full row is more likely a slip.
        slip = len(numeric) == 1 and all(row) and bool(labels) and all(rows[labels[-1]])
        worded = any(map(_is_word, cells)) and not any(map(_NUMERIC.fullmatch, cells)) and not slip
        only_dashes = any(row) and not any(map(_is_word, row))
        wide = sum(map(bool, row)) > width / 2 and any(row[max(width - 1, 0) :])
        if (worded or only_dashes) if labels else wide:
            labels.append(i)
        elif wide:
            break
    at = max(labels, key=lambda i: len(set(filter(None, rows[i]))))
    first = rows[at]
    if len(numeric) > 1 and all(j < len(first) and _NUMERIC.fullmatch(first[j]) for j in numeric):
        raise ChurnError(
            f'Row {at + 1} of "{name}" looks like data, not column names. '
            "Add a header, or name the header row (--header-row)."
        )
    return at, labels[-1] + 1


def _is_word(cell: str) -> bool:
    return level_key(cell) not in vocabulary.MISSING


def _mostly_numeric(rows: Rows, column: int) -> bool:
    cells = [row[column] for row in rows if column < len(row) and row[column]]
    return sum(bool(_NUMERIC.fullmatch(cell)) for cell in cells) > 0.6 * len(cells)


def drop_non_data(block: pa.Table, dropped: Counter[str], *, last: bool, totals: bool) -> pa.Table:
    """Remove blank rows, repeated headers and, if ``totals``, total rows and closing notes."""
    blanks = _count_blanks(block)
    kinds = {"blank": blanks == block.num_columns, "repeated header": _repeats_header(block)}
    if totals and not kinds["blank"].all():
        usual = np.median(blanks[~kinds["blank"]])
        labelled = np.zeros(len(block), bool)
        for column in block.columns[:2]:
            labelled |= _matches(column, vocabulary.TOTAL)
        kinds["total"] = labelled & (blanks > usual + 1)
        kinds["note"] = np.zeros(len(block), bool)
        row = len(block) - 1
        while last and row > 0:
            if kinds["blank"][row] or kinds["total"][row]:
                pass
            elif (labelled[row] and labelled.sum() == 1) or _sums_above(block, row, blanks):
                kinds["total"][row] = True
            elif blanks[row] == block.num_columns - 1 and usual < blanks[row] - 1:
                kinds["note"][row] = True
            else:
                break
            row -= 1
    dropped.update({kind: int(mask.sum()) for kind, mask in kinds.items() if mask.any()})
    drop = np.logical_or.reduce(list(kinds.values()))
    return block.filter(~drop) if drop.any() else block


def describe_dropped(dropped: Counter[str]) -> list[Finding]:
    parts = ", ".join(count(rows, f"{kind} row") for kind, rows in dropped.items())
    return [found("rows_skipped", "info", f"Skipped {parts}.")] if dropped else []


def _count_blanks(block: pa.Table) -> Array:
    texts = [column for column in block.columns if pa.types.is_string(column.type)]
    # Looking for cells of spaces is slow, and a row of them shows in the first columns.
    padded = any(pc.any(pc.ascii_is_space(column)).as_py() for column in texts[:2])
    blanks = np.zeros(len(block), np.int16)
    for column in block.columns:
        if pa.types.is_string(column.type):
            trimmed = pc.ascii_trim_whitespace(column) if padded else column
            blanks += pc.binary_length(trimmed).to_numpy() == 0
        else:
            blanks += column.is_null().to_numpy()
    return blanks


def _matches(column: pa.ChunkedArray, pattern: str) -> Array:
    text = column.cast(pa.string())
    return pc.match_substring_regex(text, pattern, ignore_case=True).fill_null(False).to_numpy()


def _repeats_header(block: pa.Table) -> Array:
    same = np.ones(len(block), bool)
    for name in block.column_names[:3]:
        same &= pc.equal(block[name].cast(pa.string()), name).fill_null(False).to_numpy()
    return same


def _sums_above(block: pa.Table, row: int, blanks: Array) -> bool:
    """Whether a sparse last row holds the sum of a column: a total without a label."""
    if row < 5 or blanks[row] <= blanks[:row].min():
        return False
    for column in block.columns:
        plain = _matches(column, r"^-?\d+(\.\d+)?$")[: row + 1]
        values = column[: row + 1].filter(plain).cast(pa.float64(), safe=False).to_numpy()
        if (
            plain[row]
            and np.count_nonzero(values) > 5
            and np.isclose(values[:-1].sum(), values[-1])
        ):
            return True
    return False
