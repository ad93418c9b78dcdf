"""A source that is read once, however often it is asked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO

from churn_core.data.options import ReadOptions
from churn_core.data.sources import RawTable, Source, in_blocks


@dataclass
class Held:
    """The rows that were checked are the rows that are scored, even if the source moves on."""

    source: Source
    _raw: RawTable | None = field(default=None, init=False, repr=False)

    @property
    def name(self) -> str:
        return self.source.name

    def read(self, options: ReadOptions, usual_sheets: Sequence[str] = ()) -> RawTable:
        if self._raw is None:
            self._raw = self.source.read(options, usual_sheets)
        return self._raw

    def blocks(self, options: ReadOptions, usual_sheets: Sequence[str] = ()) -> Iterator[RawTable]:
        return in_blocks(self.read(options, usual_sheets))

    def copies(self) -> Iterator[tuple[str, IO[bytes]]]:
        return self.source.copies()
