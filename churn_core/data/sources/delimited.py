"""Separated text, read a block at a time as columns of strings."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from churn_core.data.findings import Finding, found
from churn_core.data.options import ReadOptions
from churn_core.data.sources.encoding import detect_encoding
from churn_core.data.sources.files import TableFile, check_size
from churn_core.data.sources.header import HEAD_ROWS, find_header
from churn_core.data.wording import count
from churn_core.errors import ChurnError

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_BLOCK_CHARACTERS = 2**23


class DelimitedFile:
    def __init__(self, source: TableFile, options: ReadOptions) -> None:
        self._source = source
        self._short_rows = 0
        self.encoding = options.encoding or detect_encoding(source)
        with self._open() as text:
            head = _clean(text.read(2**20) + text.readline(2**20)).split("\n")
        head = head[:HEAD_ROWS]
        self.separator = options.separator or _detect_separator(head)
        if self.separator == " ":
            head = [_single_spaces(line) for line in head]
        self._padded_quotes = any(f'{self.separator} "' in line for line in head)
        reader = csv.reader(head, delimiter=self.separator, skipinitialspace=True)
        rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
        check_size(source.name, columns=max(map(len, rows)))
        self.header = find_header(rows, source.name, options.header_row)
        self._lines_above = ends[self.header.first_data_row - 1]

    def findings(self) -> list[Finding]:
        separator = SEPARATORS.get(self.separator, repr(self.separator))
        message = f'Read "{self._source.name}" as {self.encoding} text separated by {separator}.'
        findings = [found("file_format", "info", message), *self.header.findings]
        if self._short_rows:
            message = f"{count(self._short_rows, 'row')} ended early; the missing cells are blank."
            findings.append(found("short_rows", "warning", message))
        return findings

    def blocks(self) -> Iterator[pa.Table]:
        with self._open() as text:
            line = len(list(islice(text, self._lines_above)))
            while block := text.read(_BLOCK_CHARACTERS):
                block = _clean(block + _rest_of_record(text, block))
                if self.separator == " ":
                    block = _single_spaces(block)
                lines = block.count("\n")
                table = self._parse(block, line)
                if len(table) < lines:
                    self._refuse_swallowed_rows(table)
                line += lines
                yield table

    def _open(self) -> IO[str]:
        stream = self._source.open()
        try:
            return io.TextIOWrapper(stream, encoding=self.encoding)
        except LookupError:
            stream.close()
            message = f'"{self.encoding}" is not an encoding. Try utf-8, cp1252 or utf-16.'
            raise ChurnError(message) from None

    def _parse(self, block: str, lines_above: int) -> pa.Table:
        names = self.header.names
        if self._padded_quotes:
            return self._parse_ragged(block, lines_above)
        data = block.encode()
        try:
            return arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(
                    column_names=names, use_threads=False, block_size=len(data) + 1
                ),
                arrow_csv.ParseOptions(
                    delimiter=self.separator, newlines_in_values=True, ignore_empty_lines=False
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            # Arrow can only skip rows of another width, and no row may be lost.
            return self._parse_ragged(block, lines_above)

    def _parse_ragged(self, block: str, lines_above: int) -> pa.Table:
        width = len(self.header.names)
        reader = csv.reader(io.StringIO(block), delimiter=self.separator, skipinitialspace=True)
        rows = []
        for row in reader:
            if any(cell.strip() for cell in row[width:]):
                raise ChurnError(
                    f'Line {lines_above + reader.line_num:,} of "{self._source.name}" has '
                    f"{len(row)} cells, but the header has {width}. "
                    "Put quotes around values that contain the separator."
                )
            self._short_rows += 1 < len(row) < width
            rows.append(row[:width] + [""] * (width - len(row)))
        columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
        return pa.table(columns, names=self.header.names)

    def _refuse_swallowed_rows(self, table: pa.Table) -> None:
        for name in table.column_names:
            for cell in table[name].filter(pc.match_substring(table[name], "\n")).to_pylist():
                if cell.split("\n")[1].count(self.separator) >= max(table.num_columns - 1, 2):
                    raise ChurnError(
                        f'A quote in column "{name}" is never closed, at "{cell[:30]}". '
                        "It swallows the rows after it: close it or remove it."
                    )


def _detect_separator(lines: list[str]) -> str:
    def agreement(separator: str) -> tuple[int, int]:
        """How many lines split into the commonest number of cells, and that number."""
        rows = csv.reader(
            map(str.strip, lines) if separator == " " else lines,
            delimiter=separator,
            skipinitialspace=True,
        )
        try:
            widths = Counter(len(row) for row in rows if len(row) > 1)
        except csv.Error:
            return 0, 0
        return max(((rows, width) for width, rows in widths.items()), default=(0, 0))

    best = max((separator for separator in SEPARATORS if separator != " "), key=agreement)
    # Names and addresses hold spaces too, so spaces separate only where nearly all lines agree.
    rows, width = agreement(" ")
    spaced = width > 2 and rows > max(
        agreement(best)[0], 0.9 * sum(bool(line.strip()) for line in lines)
    )
    return " " if spaced else best


def _single_spaces(text: str) -> str:
    """Lines of aligned columns, with one space between cells and none at the ends."""
    return re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", text))


def _rest_of_record(text: IO[str], block: str) -> str:
    rest = text.readline()
    quotes = block.count('"') + rest.count('"')
    # Bounded, because a lone inch mark also leaves the count odd.
    for _ in range(1000):
        if quotes % 2 == 0:
            break
        line = text.readline()
        quotes += line.count('"')
        rest += line
    return rest


def _clean(text: str) -> str:
    return text.replace("\0", "").removeprefix("\ufeff")
