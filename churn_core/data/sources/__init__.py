"""Where a table comes from. Every source gives a raw table, and nothing downstream asks which."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Protocol

import pyarrow as pa

from churn_core.data.findings import Finding
from churn_core.data.options import ReadOptions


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
