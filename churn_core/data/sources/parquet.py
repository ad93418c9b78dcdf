"""Parquet files, whose size in memory is checked before their values are unpacked."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from churn_core.data.findings import Finding
from churn_core.data.names import unique_names
from churn_core.data.sources.files import TableFile, check_size
from churn_core.data.sources.typed import is_nested, nested_left_out, number_or_text
from churn_core.errors import ChurnError

_BLOCK_CELLS = 2**22
_MOST_BLOCK_ROWS = 65_536
_CELL_BYTES = 8
# Real tables grow up to a few hundred times as they are unpacked.
_PLAUSIBLE_GROWTH = 1000


class ParquetTable:
    """``whole`` says that all blocks are kept, so that the limits on a table apply."""

    def __init__(self, source: TableFile, whole: bool) -> None:
        self._source, self._whole = source, whole
        self._nested: list[str] = []

    def findings(self) -> list[Finding]:
        return nested_left_out(self._nested)

    def blocks(self) -> Iterator[pa.Table]:
        with self._source.open() as stream:
            file = _open(stream)
            meta, schema = file.metadata, file.schema_arrow
            check_size(self._source.name, columns=len(schema))
            self._nested = [field.name for field in schema if is_nested(field.type)]
            flat = [name for name in schema.names if name not in self._nested]
            if not flat:
                raise ChurnError(f'"{self._source.name}" has no plain column. Export it flattened.')
            stored = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
            self._check(max(stored, meta.num_rows * len(flat) * _CELL_BYTES), meta.num_rows)
            rows = min(_MOST_BLOCK_ROWS, _BLOCK_CELLS // len(flat))
            batches = self._measured(file.iter_batches(rows, columns=flat), meta.num_rows)
            # A whole table is measured to its end while its repeated texts are still packed.
            for batch in list(batches) if self._whole else batches:
                names = unique_names([name.strip() for name in batch.schema.names])
                yield pa.table([number_or_text(column) for column in batch.columns], names=names)

    def _measured(self, batches: Iterator[pa.RecordBatch], rows: int) -> Iterator[pa.RecordBatch]:
        """The batches, refused once those so far show that all ``rows`` would be too large."""
        size = seen = 0
        for batch in batches:
            size, seen = size + sum(map(_unpacked_bytes, batch.columns)), seen + len(batch)
            self._check(size * rows // max(seen, 1), rows)
            yield batch

    def _check(self, size: int, rows: int) -> None:
        if self._whole:
            check_size(self._source.name, size=size, rows=rows)
        elif size > _PLAUSIBLE_GROWTH * self._source.size:
            check_size(self._source.name, size=size)


def _open(stream: IO[bytes]) -> pq.ParquetFile:
    """The file, set to give texts as dictionaries wherever their encoding allows it."""
    meta = pq.read_metadata(stream)
    packed = [
        column
        for column in range(meta.num_columns)
        if meta.schema.column(column).physical_type == "BYTE_ARRAY"
        and not any(
            encoding.startswith("DELTA")
            for group in range(meta.num_row_groups)
            for encoding in meta.row_group(group).column(column).encodings
        )
    ]
    return pq.ParquetFile(stream, metadata=meta, read_dictionary=packed)


def _unpacked_bytes(column: pa.Array) -> int:
    if not pa.types.is_dictionary(column.type) or column.type.value_type.num_buffers < 3:
        return int(column.nbytes)
    lengths = pc.binary_length(column.dictionary).take(column.indices)
    return int(pc.sum(lengths, min_count=0).as_py()) + 4 * len(column)
