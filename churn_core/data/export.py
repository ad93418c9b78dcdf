"""Writing tables in which text stays text."""

import io
import tempfile
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from churn_core.errors import ChurnError

_FORMULA = r"\s*[=+\-@]|[\t\r]"
_NUMBER = r"[+-]?\d+([.,]\d+)?"
_SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767
_NUMBER_FORMATS = {
    "churn_probability": "0%",
    "customer_value": "#,##0",
    "expected_net_value": "#,##0.00",
}


def check_extension(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".parquet", ".xlsx"):
        raise ChurnError(
            f'Cannot tell the format of "{path.name}". End it in .csv, .parquet or .xlsx.'
        )


def write(blocks: Iterable[pd.DataFrame], path: Path) -> None:
    """Write blocks of one table, one at a time, in the format that the extension names."""
    check_extension(path)
    with path.open("wb") as stream:
        if path.suffix.lower() == ".csv":
            _write_csv(blocks, stream)
        elif path.suffix.lower() == ".xlsx":
            _write_xlsx({"Customers": blocks}, stream)
        else:
            tables = (pa.Table.from_pandas(block, preserve_index=False) for block in blocks)
            first = next(tables)
            with pq.ParquetWriter(stream, first.schema) as writer:
                for table in chain([first], tables):
                    writer.write_table(table)


def csv_bytes(table: pd.DataFrame) -> bytes:
    """With the byte-order mark that makes Excel read it as UTF-8."""
    stream = io.BytesIO()
    _write_csv([table], stream)
    return b"\xef\xbb\xbf" + stream.getvalue()


def xlsx_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """A workbook with a sheet for each table, in which text is never a formula."""
    stream = io.BytesIO()
    _write_xlsx({name: [table] for name, table in sheets.items()}, stream)
    return stream.getvalue()


def _escape_formulas(column: pd.Series) -> pd.Series:
    """With an apostrophe before text that a spreadsheet would run. Numbers stay as they are."""
    if column.dtype.kind != "O":
        return column
    text = column.astype("str")
    live = text.str.match(_FORMULA) & ~text.str.fullmatch(_NUMBER)
    return text.mask(live, "'" + text) if live.any() else text


def _write_csv(blocks: Iterable[pd.DataFrame], stream: IO[bytes]) -> None:
    for number, block in enumerate(blocks):
        header = list(_escape_formulas(block.columns.to_series())) if number == 0 else False
        safe = pd.DataFrame(
            {i: _escape_formulas(column) for i, (_, column) in enumerate(block.items())}
        )
        safe.to_csv(stream, index=False, header=header, float_format="%.12g", lineterminator="\r\n")


def _write_xlsx(sheets: Mapping[str, Iterable[pd.DataFrame]], stream: IO[bytes]) -> None:
    with _workbook(stream) as book:
        for name, blocks in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(str, lambda own, *cell: own.write_string(*cell))
            row = 0
            for block in blocks:
                if row == 0:
                    _write_header(book, sheet, block)
                if row + len(block) >= _SHEET_ROWS:
                    raise ChurnError(
                        f"An Excel sheet holds {_SHEET_ROWS:,} rows. Write CSV or Parquet."
                    )
                _refuse_long_cells(block)
                for cells in (
                    block.astype(object).where(block.notna(), None).itertuples(index=False)
                ):
                    sheet.write_row(row := row + 1, 0, cells)
                sheet.autofilter(0, 0, row, block.shape[1] - 1)


@contextmanager
def _workbook(stream: IO[bytes]) -> Iterator[Any]:
    """A workbook that is written to the stream at the end. A full disk is an ``OSError``."""
    import xlsxwriter

    # A half-written archive closes itself when it is freed, and prints a traceback if it cannot.
    # So it is made in memory, and freed here.
    zipped = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd", "tmpdir": folder}
        try:
            with xlsxwriter.Workbook(zipped, options) as book:
                yield book
        except xlsxwriter.exceptions.FileCreateError as error:
            traceback.clear_frames(error.args[0].__traceback__)
            raise error.args[0] from None
    stream.write(zipped.getbuffer())


def _refuse_long_cells(block: pd.DataFrame) -> None:
    for name, column in block.items():
        if column.dtype.kind == "O" and (column.astype("str").str.len() > _CELL_CHARACTERS).any():
            raise ChurnError(
                f'A value of "{name}" is longer than the {_CELL_CHARACTERS:,} characters that an '
                "Excel cell holds. Write CSV or Parquet."
            )


def _write_header(book: Any, sheet: Any, block: pd.DataFrame) -> None:
    for j, (name, column) in enumerate(block.items()):
        width = max([len(str(name)), *(len(str(cell)) for cell in column.head(100))])
        style = book.add_format({"num_format": _NUMBER_FORMATS.get(str(name), "General")})
        sheet.set_column(j, j, min(width + 3, 60), style)
    sheet.write_row(0, 0, map(str, block.columns), book.add_format({"bold": True, "bottom": 1}))
    sheet.freeze_panes(1, 1)
