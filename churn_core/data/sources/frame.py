"""A DataFrame as a source."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from churn_core.data.names import unique_names
from churn_core.data.options import ReadOptions
from churn_core.data.sources import RawTable
from churn_core.data.sources.files import check_size
from churn_core.errors import ChurnError

_BLOCK_ROWS = 65_536


@dataclass(frozen=True, eq=False)
class Frame:
    """Reads as the same table saved to a file would. A named index counts as a column."""

    table: pd.DataFrame = field(repr=False)
    name: str = "DataFrame"

    def read(self, options: ReadOptions, usual_sheets: Sequence[str] = ()) -> RawTable:
        check_size(self.name, rows=len(self.table), columns=self.table.shape[1])
        return RawTable(self._cells)

    def blocks(self, options: ReadOptions, usual_sheets: Sequence[str] = ()) -> Iterator[RawTable]:
        for start in range(0, len(self._cells), _BLOCK_ROWS):
            yield RawTable(self._cells.slice(start, _BLOCK_ROWS))

    def copies(self) -> Iterator[tuple[str, IO[bytes]]]:
        stream = io.BytesIO()
        pq.write_table(self._cells, stream)
        stream.seek(0)
        yield f"{self.name}.parquet", stream

    @cached_property
    def _cells(self) -> pa.Table:
        if self.table.empty:
            raise ChurnError(f'"{self.name}" has no rows. Pass a table with the customers.')
        levels = [name for name in self.table.index.names if name not in (None, *self.table)]
        table = self.table.reset_index(levels) if levels else self.table
        names = unique_names([str(name).strip() for name in table.columns])
        return pa.table([_number_or_text(column) for _, column in table.items()], names=names)


def _number_or_text(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "iu" or column.dtype == float:
        return pa.array(column, from_pandas=True)
    return pa.array(column.astype("str"), from_pandas=True).cast(pa.string())
