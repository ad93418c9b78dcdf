"""Columns that are carried from a source into the results, unmodelled and as they came."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO

import pandas as pd
import pyarrow as pa

from churn_core.data.names import require
from churn_core.data.options import ReadOptions
from churn_core.data.sources import RawTable, Source


def kept_columns(cells: pa.Table, names: Sequence[str]) -> pd.DataFrame:
    """Whole numbers stay whole beside blanks, and text keeps its leading zeros."""
    own = list(dict.fromkeys(require(name, cells.column_names) for name in names))
    table = cells.select(own).to_pandas(
        types_mapper=lambda kind: pd.Int64Dtype() if pa.types.is_signed_integer(kind) else None
    )
    return table.replace("", None) if own else table


@dataclass
class Keeping:
    """A source that holds, in ``latest``, some columns of the rows that it last gave out."""

    source: Source
    names: Sequence[str]
    latest: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def name(self) -> str:
        return self.source.name

    def read(self, options: ReadOptions, usual_sheets: Sequence[str] = ()) -> RawTable:
        return self._keep(self.source.read(options, usual_sheets))

    def blocks(self, options: ReadOptions, usual_sheets: Sequence[str] = ()) -> Iterator[RawTable]:
        return map(self._keep, self.source.blocks(options, usual_sheets))

    def copies(self) -> Iterator[tuple[str, IO[bytes]]]:
        return self.source.copies()

    def _keep(self, raw: RawTable) -> RawTable:
        if len(raw.cells):
            self.latest = kept_columns(raw.cells, self.names)
        return raw
