"""A DataFrame as a source."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from churn_core.data.names import unique_names
from churn_core.data.options import ReadOptions
from churn_core.data.sources import RawTable
from churn_core.data.sources.extra_rows import ExtraRows
from churn_core.data.sources.files import check_size
from churn_core.data.sources.typed import is_nested, nested_left_out, number_or_text
from churn_core.errors import ChurnError

_BLOCK_ROWS = 65_536


@dataclass(frozen=True, eq=False)
class Frame:
    """Reads as the same table saved to a file would. A named index counts as a column."""

    table: pd.DataFrame = field(repr=False)
    name: str = "DataFrame"

    def read(self, options: ReadOptions, usual_sheets: Sequence[str] = ()) -> RawTable:
        check_size(self.name, rows=len(self.table), columns=self.table.shape[1])
        return self._raw(options)

    def blocks(self, options: ReadOptions, usual_sheets: Sequence[str] = ()) -> Iterator[RawTable]:
        raw = self._raw(options)
        for start in range(0, len(raw.cells), _BLOCK_ROWS):
            yield replace(raw, cells=raw.cells.slice(start, _BLOCK_ROWS))

    def copies(self) -> Iterator[tuple[str, IO[bytes]]]:
        stream = io.BytesIO()
        pq.write_table(self._raw(ReadOptions()).cells, stream)
        stream.seek(0)
        yield f"{self.name}.parquet", stream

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
