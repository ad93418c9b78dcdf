"""Deciding what each column holds, and converting it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churn_core._types import Array
from churn_core.data import vocabulary
from churn_core.data.findings import Finding, found
from churn_core.data.names import require
from churn_core.data.options import DateOrder, Decimal, Format, Kind, ReadOptions
from churn_core.data.parsing import dates, levels
from churn_core.data.parsing.numbers import Numbers, matches
from churn_core.data.wording import count, quoted
from churn_core.errors import ChurnError

_MISSING = pa.array(sorted(vocabulary.MISSING | {"n.a.", "k.a.", "inf", "-inf", "infinity"}))
_T = TypeVar("_T")
_LONG = 20_000
_CODE = r"^(0\d+|\d{16,})$"
# Invoice "C536379" beside 536380 is no slip: the column holds references.
_LETTERED = r"^([A-Z]{1,3}-?\d{4,}|\d{4,}[A-Z])$"
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass(frozen=True)
class Typed:
    table: pd.DataFrame
    formats: dict[str, Format]
    findings: list[Finding]


def kind_of(column: pd.Series) -> Kind:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    return "date" if column.dtype.kind == "M" else "number" if column.dtype.kind == "f" else "text"


def to_floats(column: pd.Series) -> Array:
    """Numbers as they are, dates as days, levels as codes; blanks as NaN."""
    if kind_of(column) == "number":
        return column.to_numpy()
    if kind_of(column) == "date":
        return (column - pd.Timestamp(0)).dt.days.to_numpy(float, na_value=np.nan)
    codes = column.astype("category").cat.codes.to_numpy()
    return np.where(codes < 0, np.nan, codes)


def type_columns(
    raw: pa.Table,
    options: ReadOptions,
    semicolons: bool = False,
    hints: Mapping[str, Format] | None = None,
) -> Typed:
    """Type every column. ``hints`` settle only what the file itself leaves open."""
    given = {require(name, raw.column_names): form for name, form in options.formats.items()}
    columns = [_Column(name, raw[name], given.get(name, Format())) for name in raw.column_names]
    textual = [column for column in columns if not column.native]
    decimals = {mark for c in textual if c.kind == "number" for mark in c.numbers.evidence}
    decimals |= {c.format.decimal for c in columns if c.native and c.format.decimal}
    orders = {c.dates.orders[0] for c in textual if c.kind == "date" and c.dates.shows_order}
    file = _Conventions(options, _only(decimals), _only(orders), semicolons)
    table = pd.DataFrame(
        {c.name: c.convert(file, (hints or {}).get(c.name, Format())) for c in columns}, copy=False
    )
    formats = {c.name: c.format.with_changes(kind=kind_of(table[c.name])) for c in columns}
    return Typed(table, formats, [finding for c in columns for finding in c.findings])


def parse_value(text: str, like: pd.Series) -> Any:
    """A typed-in number or date, for comparing with a column."""
    kind = kind_of(like)
    typed = type_columns(
        pa.table({"value": [text]}), ReadOptions(formats={"value": Format(kind=kind)})
    )
    value = typed.table["value"].iloc[0]
    if pd.isna(value) or any(finding.blocks for finding in typed.findings):
        example = "2024-01-31" if kind == "date" else "1234.5"
        raise ChurnError(f'For "{like.name}", write "{text}" as a {kind}, such as {example}.')
    return value


def _only(items: set[_T]) -> _T | None:
    return next(iter(items)) if len(items) == 1 else None


@dataclass(frozen=True)
class _Conventions:
    options: ReadOptions
    decimal: Decimal | None
    date_order: DateOrder | None
    semicolons: bool


class _Column:
    """One raw column. All parsing is done on its distinct texts, which are usually few."""

    def __init__(self, name: str, cells: pa.ChunkedArray, given: Format) -> None:
        self.name, self.cells, self.format = name, cells, given
        self.findings: list[Finding] = []
        if len(cells) > _LONG and pa.types.is_string(cells.type):
            self._shortcut()
        cells, given = self.cells, self.format
        self.native = not pa.types.is_string(cells.type) and given.kind in (None, "number")
        if not self.native and given.kind != "text":
            chunks = cells.cast(pa.string()).fill_null("").dictionary_encode().chunks
            self.rows = np.concatenate([chunk.indices.to_numpy() for chunk in chunks])
            # The chunks share one dictionary.
            self.texts = pc.utf8_trim_whitespace(chunks[-1].dictionary)
            self.counts = np.bincount(self.rows, minlength=len(self.texts))
            missing = pc.is_in(pc.utf8_lower(self.texts), _MISSING)
            self.filled = ~missing.to_numpy(zero_copy_only=False)
        self.kind: Kind = given.kind or ("number" if self.native else self._infer())

    def _shortcut(self) -> None:
        """Spare a long column of ids or plain decimals the search for its distinct texts."""
        head = pc.unique(self.cells[:1000].drop_null())
        if len(head) < 500:
            return
        numbers, given = Numbers(head), self.format
        if numbers.evidence == {"."} and given.kind in (None, "number") and given.decimal != ",":
            with suppress(pa.ArrowInvalid):
                values = pc.if_else(pc.equal(self.cells, ""), None, self.cells).cast(pa.float64())
                if pc.all(pc.is_finite(values)).as_py():
                    self.cells, self.format = values, given.with_changes(decimal=".")
        elif len(head) == 1000 and not (given.kind or numbers.readable.any()):
            self.format = (
                given if dates.Dates(head).readable.any() else given.with_changes(kind="text")
            )

    @cached_property
    def numbers(self) -> Numbers:
        return Numbers(self.texts)

    @cached_property
    def dates(self) -> dates.Dates:
        return dates.Dates(self.texts)

    def _infer(self) -> Kind:
        probe = self.texts.filter(self.filled)[:200]
        if not len(probe):
            return "category"
        if Numbers(probe).readable.mean() >= 0.5 and self._mostly(self.numbers.readable):
            if not matches(self.texts, _CODE).any() and matches(self.texts, _LETTERED).sum() < 5:
                return "number"
        elif dates.Dates(probe).readable.mean() >= 0.5 and self._mostly(self.dates.readable):
            return "date"
        distinct = self.filled.sum()
        return "text" if distinct > max(50, self.counts[self.filled].sum() / 2) else "category"

    def _mostly(self, readable: Array) -> bool:
        strays = self.counts[self.filled & ~readable].sum()
        # Among few values a recurring word ("0, 1, 2, 3+") is a level, not a slip.
        tolerance = 0.01 if readable.sum() <= 12 else 0.1
        total = self.counts[self.filled].sum()
        return bool(strays <= max(tolerance * total, total >= 10))

    def convert(self, file: _Conventions, hint: Format) -> object:
        if self.kind == "text":
            return levels.as_text(self.cells)
        if self.kind == "category":
            return self._category(file.options)
        if self.kind == "date":
            return self._date(file, hint)
        if self.native:
            values = self.cells.cast(pa.float64(), safe=False).to_numpy()
            values = np.where(np.isfinite(values), values, np.nan)
        else:
            values = self._number(file, hint)
        if self.format.kind is None and vocabulary.says(vocabulary.DATE, self.name):
            days = dates.from_numbers(values)
            if days is not None:
                self._note("dates_read", "Read the numbers in {} as dates.")
                return days
        return values

    def _category(self, options: ReadOptions) -> pd.Categorical:
        texts = self.texts.to_pylist()
        column, merged = levels.as_category(
            texts, self.counts, self.rows, not options.keep_spellings
        )
        if merged:
            self._note(
                "levels_merged", "In {}, merged into their commoner spellings: " + quoted(merged)
            )
        return column

    def _number(self, file: _Conventions, hint: Format) -> Array:
        numbers = self.numbers
        decimal = (
            self.format.decimal or _only(numbers.evidence) or file.options.decimal or file.decimal
        )
        if decimal is None and numbers.either.any():
            example = self.texts.filter(numbers.either)[0].as_py()
            # In a comma-separated file a point is a decimal point unless something says not.
            plain = not file.semicolons and not numbers.decorated
            decimal = hint.decimal or ("." if plain or self._grouped(",") else None)
            decimal = decimal or ("," if self._grouped(".") else None)
            if decimal is None:
                self._ask(
                    "ambiguous_number",
                    f'In {{}}, is "{example}" a decimal or over a thousand? '
                    'Choose the decimal mark (--decimal "." or ",").',
                )
            elif not plain:
                self._note(
                    "numbers_read", f'In {{}}, took "{decimal}" as the decimal mark of "{example}".'
                )
        values = numbers.values(decimal or ".")
        for at in np.flatnonzero(np.isnan(values))[:50] if self.format.kind else ():
            # A column of ones and zeros may come back as yes and no.
            values[at] = np.array(levels.truth(self.texts[int(at)].as_py()), float)
        self.format = self.format.with_changes(decimal=decimal, percent=numbers.percent)
        if (styled := ~matches(self.texts, r"^[+-]?[\d.eE+-]*$") & numbers.readable).any():
            at = int(np.argmax(styled))
            self._note(
                "numbers_read", f'Read {{}} as numbers: "{self.texts[at]}" is {values[at]:.10g}.'
            )
        self._report_blanked(np.isnan(values), "numbers")
        return values[self.rows]

    def _grouped(self, mark: str) -> bool:
        """Whole numbers below 1,000 beside three-digit groups, and nothing between."""
        either = self.numbers.either
        marked = matches(self.texts, f"[{mark}]")
        small = self.numbers.values(".")[self.numbers.readable & ~either]
        return bool(marked[either].all() and ((small >= 100) & (small < 1000)).sum() >= 3)

    def _date(self, file: _Conventions, hint: Format) -> Array:
        reading = self.dates
        if not reading.readable.any():
            days = dates.from_numbers(self.numbers.values("."))
            if days is not None:
                return days[self.rows]
        order = self.format.date_order or (reading.orders[0] if reading.shows_order else None)
        order = order or file.options.date_order
        if order is None and not reading.orders:
            self._ask(
                "ambiguous_date",
                "{} mixes day-first and month-first dates. Write them one way, or choose the "
                "order (--date-order) and lose the others.",
            )
        order = order or file.date_order or hint.date_order
        if order is None and reading.orders and reading.either.any():
            self._ask(
                "ambiguous_date",
                f'In {{}}, is "{self.texts.filter(reading.either)[0]}" day first or month first? '
                "Choose the order (--date-order dmy or mdy).",
            )
        elif order and (reading.either.any() or reading.shows_order):
            self._note("dates_read", f"Read {{}} as dates, {_ORDER_NAMES[order]}.")
        self.format = self.format.with_changes(date_order=order)
        values = reading.values(order or "dmy")
        self._report_blanked(np.isnat(values), "dates")
        return values[self.rows]

    def _report_blanked(self, lost: Array, noun: str) -> None:
        def describe(which: Array) -> str:
            examples = quoted(dict.fromkeys(self.texts.filter(which).to_pylist()), 3)
            return f"{count(int(self.counts[which].sum()), 'value')} ({examples})"

        if (marks := lost & ~self.filled & ~matches(self.texts, "^$")).any():
            self._note("missing_marks", "In {}, read as blank: " + describe(marks))
        if (strays := lost & self.filled).any():
            message = f'In "{self.name}", not {noun} and so read as blank: {describe(strays)}.'
            self.findings.append(found("unreadable_values", "warning", message, self.name))

    def _note(self, code: str, template: str) -> None:
        self.findings.append(found(code, "info", self._fill(template), self.name))

    def _ask(self, code: str, template: str) -> None:
        self.findings.append(found(code, "question", self._fill(template), self.name))

    def _fill(self, template: str) -> str:
        return template.replace("{}", f'"{self.name}"', 1).removesuffix(".") + "."
