"""Where a table comes from. Every source gives a raw table, and nothing downstream asks which."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import IO, Protocol

import pyarrow as pa
import pyarrow.parquet as pq

from churn_core.data.findings import Finding
from churn_core.data.options import ReadOptions

BLOCK_ROWS = 65_536


@dataclass(frozen=True)
class RawTable:
    """Columns of text or numbers, not yet typed, and what reading them had to report."""

    cells: pa.Table
    findings: tuple[Finding, ...] = ()
    semicolons: bool = False
    sheets: tuple[str, ...] = ()
    sheets_read: tuple[str, ...] = ()


class Source(Protocol):
    """Files, a DataFrame or a database table."""

    @property
    def name(self) -> str:
        """What messages call it."""

    def read(self, options: ReadOptions, usual_sheets: Sequence[str] = ()) -> RawTable:
        """The whole table, refused if it is over the limits."""

    def blocks(self, options: ReadOptions, usual_sheets: Sequence[str] = ()) -> Iterator[RawTable]:
        """A table of any size, in parts. A part may have findings and no rows."""

    def copies(self) -> Iterator[tuple[str, IO[bytes]]]:
        """Named files that read back as the same table, for the workspace to keep."""


def in_blocks(raw: RawTable) -> Iterator[RawTable]:
    """A table that is in memory, as ``Source.blocks`` gives it."""
    for start in range(0, len(raw.cells), BLOCK_ROWS):
        yield replace(raw, cells=raw.cells.slice(start, BLOCK_ROWS))


def parquet_copy(name: str, cells: pa.Table) -> tuple[str, IO[bytes]]:
    """A table that came from no file, as ``Source.copies`` gives it."""
    stream = io.BytesIO()
    pq.write_table(cells, stream)
    stream.seek(0)
    return f"{name}.parquet", stream
