"""Any supported file as blocks of untyped columns."""

import csv
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path, PurePosixPath
from typing import IO, Self

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from python_calamine import CalamineError

from churn_core.data import vocabulary
from churn_core.data.findings import Finding, found
from churn_core.data.names import require, unique_names
from churn_core.data.options import ReadOptions
from churn_core.data.sources import RawTable, combine, workbook
from churn_core.data.sources.delimited import DelimitedFile
from churn_core.data.sources.extra_rows import ExtraRows
from churn_core.data.sources.files import WORKBOOKS, TableFile, check_size, unpack
from churn_core.data.wording import quoted
from churn_core.errors import ChurnError

_DAMAGED = (OSError, EOFError, zlib.error, zipfile.BadZipFile, csv.Error, CalamineError)


@dataclass(frozen=True)
class Files:
    """One file, or several that are stacked or joined, as a source."""

    paths: tuple[Path, ...]

    @classmethod
    def of(cls, *paths: str | Path) -> Self:
        return cls(tuple(map(Path, paths)))

    @property
    def name(self) -> str:
        return self.paths[0].name

    def read(self, options: ReadOptions, usual_sheets: Sequence[str] = ()) -> RawTable:
        reader = RawReader(self.paths, options, usual_sheets)
        return reader.described(reader.table())

    def blocks(self, options: ReadOptions, usual_sheets: Sequence[str] = ()) -> Iterator[RawTable]:
        reader = RawReader(self.paths, options, usual_sheets)
        yield from map(reader.described, reader.blocks())
        # What was skipped is known only once the last row has been read.
        yield reader.described(pa.table({}))

    def copies(self) -> Iterator[tuple[str, IO[bytes]]]:
        for path in self.paths:
            with path.open("rb") as stream:
                yield path.name, stream


class RawReader:
    """Reads files once, in blocks or whole, and keeps a record of what it did to them."""

    def __init__(
        self, paths: Sequence[Path], options: ReadOptions, usual_sheets: Sequence[str] = ()
    ) -> None:
        self._usual_sheets = usual_sheets
        self.paths = paths
        self.options = options
        self.findings: list[Finding] = []
        self.sheets: list[str] = []
        self.sheets_read: list[str] = []
        self.semicolons = False
        self._unnamed: set[str] = set()
        self._limited = False

    def described(self, cells: pa.Table) -> RawTable:
        return RawTable(
            cells,
            tuple(self.findings),
            self.semicolons,
            tuple(self.sheets),
            tuple(self.sheets_read),
        )

    def table(self) -> pa.Table:
        """The whole table, refused as soon as it is known to be over the limits."""
        self._limited = True
        table = pa.concat_tables(self.blocks())
        unnamed = [name for name in table.column_names if name in self._unnamed]
        empty = [name for name in unnamed if _is_empty(table[name])]
        if kept := [name for name in unnamed if name not in empty]:
            message = f"Columns without a name became {quoted(kept)}."
            self.findings.append(found("headers_renamed", "info", message))
        return table.drop_columns(empty)

    def blocks(self) -> Iterator[pa.Table]:
        name = self.paths[0].name
        rows = 0
        try:
            for block in self._combined():
                rows += len(block)
                yield block
        except UnicodeError as error:
            raise ChurnError(
                f'"{name}" is not all in one encoding, or not in the one chosen ({error}). '
                "Name its encoding (--encoding), or save it again as UTF-8."
            ) from error
        except (*_DAMAGED, pa.ArrowException) as error:
            raise ChurnError(
                f'"{name}" is damaged or not what its extension says ({error}). Export it again.'
            ) from error
        if not rows:
            raise ChurnError(f'"{name}" has a header but no rows. Export it with the customers.')

    def _combined(self) -> Iterator[pa.Table]:
        sources = [source for path in self.paths for source in unpack(path)]
        if self._limited:
            check_size(self.paths[0].name, size=sum(source.size for source in sources))
        if len(sources) == 1:
            yield from self._read(sources[0])
            return
        labels = unique_names([PurePosixPath(source.name).stem for source in sources])
        tables = {
            label: pa.concat_tables(blocks)
            for label, source in zip(labels, sources, strict=True)
            if (blocks := list(self._read(source)))
        }
        if tables:
            yield self._combine(tables)

    def _combine(self, tables: dict[str, pa.Table]) -> pa.Table:
        table, findings = combine.combine(tables)
        self.findings += findings
        check_size(self.paths[0].name, rows=len(table), columns=table.num_columns)
        return table

    def _read(self, source: TableFile) -> Iterator[pa.Table]:
        if source.suffix in WORKBOOKS:
            yield self._workbook(source)
        elif source.suffix == ".parquet":
            yield from self._parquet(source)
        else:
            file = DelimitedFile(source, self.options)
            self.semicolons |= file.separator == ";"
            self._unnamed.update(file.header.unnamed)
            yield from self._tidy(file.blocks(), source.name)
            self.findings += file.findings()

    def _tidy(self, blocks: Iterable[pa.Table], name: str) -> Iterator[pa.Table]:
        extra = ExtraRows(self.options.keep_totals)
        rows = size = 0
        for block, following in pairwise(chain(blocks, [pa.table({})])):
            rows, size = rows + len(block), size + block.nbytes - 3 * len(block) * block.num_columns
            if self._limited:
                check_size(name, size=size, rows=rows)
            yield extra.drop(block, is_last=not following.num_columns)
        self.findings += extra.findings()

    def _parquet(self, source: TableFile) -> Iterator[pa.Table]:
        with source.open() as stream:
            file = pq.ParquetFile(stream)
            meta = file.metadata
            check_size(source.name, columns=meta.num_columns)
            if self._limited:
                size = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
                check_size(source.name, size=size, rows=meta.num_rows)
            names = unique_names([name.strip() for name in file.schema_arrow.names])
            for batch in file.iter_batches():
                yield pa.table([_number_or_text(column) for column in batch.columns], names=names)

    def _workbook(self, source: TableFile) -> pa.Table:
        sheets = workbook.read_sheets(source)
        if not sheets:
            raise ChurnError(f'"{source.name}" is empty: no sheet has any cells.')
        self.sheets = list(sheets)
        chosen = [require(name, sheets, "sheet") for name in self.options.sheets]
        if not chosen and set(self._usual_sheets) <= set(sheets):
            chosen = list(self._usual_sheets)
        parsed = {}
        for name in chosen or sheets:
            try:
                parsed[name] = workbook.to_table(sheets[name], name, self.options.header_row)
            except ChurnError:
                # Notes and charts need not be tables, unless they are all there is.
                if chosen or (not parsed and name == self.sheets[-1]):
                    raise
        if not chosen:
            chosen = [max(parsed, key=lambda name: _promise(parsed[name][0]))]
        self.sheets_read = chosen
        tables = {}
        for name in chosen:
            table, header = parsed[name]
            self.findings += header.findings
            self._unnamed.update(header.unnamed)
            tables[name] = pa.concat_tables(self._tidy([table], name))
        message = f"Read sheet {quoted(chosen)} of {quoted(sheets)}."
        self.findings.append(found("sheet_chosen", "info", message))
        main = tables[chosen[0]]
        for name, (table, _) in parsed.items():
            stacks = combine.alike(main, table)
            if name not in chosen and (stacks or combine.shared_id(main, table)):
                message = (
                    f'Sheet "{name}" was not read, but can be {"stacked" if stacks else "joined"}: '
                    "choose both sheets (--sheet, twice)."
                )
                self.findings.append(found("sheet_related", "warning", message))
        return self._combine(tables)


def _promise(table: pa.Table) -> tuple[bool, int]:
    """The data sheet is the largest that names an outcome; a summary or dictionary is small."""
    outcome = any(
        vocabulary.says(vocabulary.LEFT, name) or vocabulary.says(vocabulary.STATUS, name)
        for name in table.column_names
    )
    return outcome and len(table) >= 50, len(table) * table.num_columns


def _number_or_text(column: pa.Array) -> pa.Array:
    if pa.types.is_integer(column.type) or pa.types.is_float64(column.type):
        return column
    return column.cast(pa.string())


def _is_empty(column: pa.ChunkedArray) -> bool:
    return not any((cell or "").strip() for cell in pc.unique(column.cast(pa.string())).to_pylist())
