"""A DataFrame as a source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from churn_core.data.names import unique_names
from churn_core.data.options import ReadOptions
from churn_core.data.sources import RawTable, in_blocks, parquet_copy
from churn_core.data.sources.extra_rows import ExtraRows
from churn_core.data.sources.files import check_size
from churn_core.data.sources.typed import is_nested, nested_left_out, number_or_text
from churn_core.errors import ChurnError


@dataclass(frozen=True, eq=False)
class Frame:
    """Reads as the same table saved to a file would. A named index counts as a column."""

    table: pd.DataFrame = field(repr=False)
    name: str = "DataFrame"

    def read(self, options: ReadOptions, usual_sheets: Sequence[str] = ()) -> RawTable:
        check_size(self.name, rows=len(self.table), columns=self.table.shape[1])
        return self._raw(options)

    def blocks(self, options: ReadOptions, usual_sheets: Sequence[str] = ()) -> Iterator[RawTable]:
        return in_blocks(self._raw(options))

    def copies(self) -> Iterator[tuple[str, IO[bytes]]]:
        yield parquet_copy(self.name, self._raw(ReadOptions()).cells)

    def _raw(self, options: ReadOptions) -> RawTable:
        levels = [name for name in self.table.index.names if name not in (None, *self.table)]
        table = self.table.reset_index(levels) if levels else self.table
        names = unique_names([_header(label) for label in table.columns])
        columns = {name: table.iloc[:, position] for position, name in enumerate(names)}
        nested = [name for name, column in columns.items() if _holds_lists(column)]
        cells = pa.table({n: _cells(column) for n, column in columns.items() if n not in nested})
        extra = ExtraRows(options.keep_totals)
        if not len(cells) or not len(cells := extra.drop(cells, is_last=True)):
            raise ChurnError(f'"{self.name}" has no rows. Pass a table with the customers.')
        return RawTable(cells, (*nested_left_out(nested), *extra.findings()))


def _header(label: object) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return " ".join(" ".join(map(str, parts)).split())


def _holds_lists(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.ArrowDtype):
        return is_nested(column.dtype.pyarrow_dtype)
    if column.dtype != object:
        return False
    return any(isinstance(cell, list | set | dict | np.ndarray) for cell in column.dropna()[:1000])


def _cells(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype.kind in "iu" or column.dtype == float:
        return pa.array(column, from_pandas=True)
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.kind != "b":
        return number_or_text(pa.table({"cells": column})["cells"].combine_chunks())
    return pa.array(column.astype("str"), from_pandas=True).cast(pa.string())
