"""Excel sheets as tables."""

import re
import zipfile
from typing import Any

import pyarrow as pa
from python_calamine import CalamineWorkbook

from churn_core.data.sources.files import TableFile, check_size
from churn_core.data.sources.header import HEAD_ROWS, Header, find_header


def read_sheets(source: TableFile) -> dict[str, list[list[Any]]]:
    """The cells of every sheet that has any."""
    with source.open() as stream:
        _check_declared_size(source.name, zipfile.ZipFile(stream))
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
    sheets = {
        name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        for name in book.sheet_names
    }
    return {name: rows for name, rows in sheets.items() if rows}


def to_table(rows: list[list[Any]], name: str, header_row: int | None) -> tuple[pa.Table, Header]:
    check_size(name, columns=len(rows[0]))
    head = [[_text(cell) for cell in row] for row in rows[:HEAD_ROWS]]
    header = find_header(head, name, header_row)
    body = rows[header.first_data_row :]
    columns = [_column([row[j] for row in body]) for j in range(len(header.names))]
    return pa.table(columns, names=header.names), header


def _check_declared_size(name: str, archive: zipfile.ZipFile) -> None:
    check_size(name, size=sum(entry.file_size for entry in archive.infolist()))
    for entry in archive.namelist():
        if entry.startswith("xl/worksheets/") and entry.endswith(".xml"):
            with archive.open(entry) as sheet:
                extent = re.search(rb'<dimension ref="\w+:([A-Z]+)', sheet.read(4096))
            letters = extent[1][::-1] if extent else b""
            check_size(name, columns=sum((c - 64) * 26**i for i, c in enumerate(letters)))


def _column(cells: list[Any]) -> pa.Array:
    if all(type(cell) in (int, float) or cell == "" for cell in cells):
        return pa.array([None if cell == "" else cell for cell in cells], pa.float64())
    return pa.array(map(_text, cells), pa.string())


def _text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
