"""Files, what is packed inside them, and the limits on their size."""

import gzip
import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from churn_core.errors import ChurnError

MAX_BYTES = 2 * 1024**3
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
WORKBOOKS = (".xlsx", ".xlsm")
TABLES = (".csv", ".tsv", ".txt", ".parquet", *WORKBOOKS)
EXTENSIONS = (*TABLES, ".gz", ".zip")


@dataclass(frozen=True)
class TableFile:
    name: str
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


def check_size(name: str, size: int = 0, rows: int = 0, columns: int = 0) -> None:
    if size > MAX_BYTES:
        excess = f"{MAX_BYTES // 1024**3} GB unpacked"
    elif rows > MAX_ROWS:
        excess = f"{MAX_ROWS:,} rows"
    elif columns > MAX_COLUMNS:
        excess = f"{MAX_COLUMNS:,} columns"
    else:
        return
    raise ChurnError(f'"{name}" is over the limit of {excess}. Export a part of it.')


def unpack(path: Path) -> list[TableFile]:
    """The tables in a file, with the unpacked sizes that it declares."""
    if not path.is_file():
        raise ChurnError(f'There is no file "{path}". Check the path.')
    if path.stat().st_size == 0:
        raise ChurnError(f'"{path.name}" is empty: it has no header and no rows. Export it again.')
    if path.suffix.lower() == ".zip":
        return _members(path)
    if path.suffix.lower() == ".gz":
        with path.open("rb") as packed:
            packed.seek(-4, io.SEEK_END)
            size = int.from_bytes(packed.read(), "little")
        opener: Any = partial(gzip.open, path)
        return [TableFile(path.stem, size, opener)]
    return [TableFile(path.name, path.stat().st_size, lambda: path.open("rb"))]


def _members(path: Path) -> list[TableFile]:
    def open_member(name: str) -> IO[bytes]:
        with zipfile.ZipFile(path) as archive:
            return archive.open(name)

    with zipfile.ZipFile(path) as archive:
        entries = archive.infolist()
    if any(entry.flag_bits & 1 for entry in entries):
        raise ChurnError(f'"{path.name}" has a password. Unpack it and upload the table.')
    members = [
        TableFile(name, entry.file_size, partial(open_member, entry.filename))
        for entry in entries
        if (name := PurePosixPath(entry.filename).name).lower().endswith(TABLES)
        and not name.lower().startswith((".", "readme", "licen"))
    ]
    if not members:
        raise ChurnError(f'"{path.name}" holds no table. Pack a {", ".join(TABLES)} file.')
    return members
