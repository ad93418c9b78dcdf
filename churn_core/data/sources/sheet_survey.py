"""What a workbook's XML shows before it is loaded, which fills a sheet's whole rectangle."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from xml.etree import ElementTree

from churn_core.data.sources.files import check_size
from churn_core.errors import ChurnError

_CHUNK = 2**22
_CELL_BYTES = 32
_SMALL_AREA = 2_000_000
_EMPTIEST = 20
_FILLED = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>(?!</)')
_UNCALCULATED = re.compile(rb"(?:</f>|<f [^>]*/>)(?:<v ?/>|<v></v>)?</c>")
_EMPTY_TEXT = re.compile(rb't="str"[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)</c>')
_SHARED = re.compile(rb't="s"[^>]*><v>(\d{1,9})<')
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)((?: [^>]*)?)>")
_ODS_REPEAT = re.compile(rb'number-(?:rows|columns)-repeated="(\d{1,12})"')


@dataclass
class Survey:
    """The last row and column with a value, the cells written, and the bytes of shared texts."""

    rows: int = 0
    columns: int = 0
    cells: int = 0
    text_bytes: int = 0
    uncalculated: int = 0

    def check(self, name: str) -> None:
        area = self.rows * self.columns
        check_size(name, columns=self.columns)
        if area > max(_SMALL_AREA, _EMPTIEST * self.cells):
            raise ChurnError(
                f'"{name}" reaches to row {self.rows:,} and column {self.columns:,} but has only '
                f"{self.cells:,} cells. Delete the stray cells far from the table and save it."
            )
        check_size(name, size=area * _CELL_BYTES + self.text_bytes, rows=self.rows)


def survey_xlsx(archive: zipfile.ZipFile) -> dict[str, Survey]:
    """Each sheet's survey by its name."""
    lengths = _shared_text_lengths(archive)
    # Adding up every cell's text is slow, and only long texts can multiply into much.
    long_texts = max(lengths, default=0) > 256
    surveys = {}
    for name, path in _sheet_paths(archive).items():
        survey = surveys[name] = Survey()
        for xml in _chunks(archive, path, b"row>"):
            if cells := _FILLED.findall(xml):
                letters, numbers = map(set, zip(*cells, strict=True))
                survey.columns = max(survey.columns, *map(_column_number, letters))
                survey.rows = max(survey.rows, *map(int, numbers))
                survey.cells += len(cells)
            if b"<f" in xml:
                survey.uncalculated += len(_UNCALCULATED.findall(xml))
                survey.uncalculated -= len(_EMPTY_TEXT.findall(xml))
            if long_texts:
                used = map(int, _SHARED.findall(xml))
                survey.text_bytes += sum(lengths[i] for i in used if i < len(lengths))
    return surveys


def survey_ods(archive: zipfile.ZipFile) -> Survey:
    """One survey for all sheets, which are loaded together. Rows and cells can be repeated."""
    survey, row, column = Survey(), 0, 0
    for xml in _chunks(archive, "content.xml", b"row>"):
        for tag, attributes in _ODS_TAG.findall(xml):
            repeat = int(found[1]) if (found := _ODS_REPEAT.search(attributes)) else 1
            if tag == b"table":
                row = 0
            elif tag == b"table-row":
                row, column = row + repeat, 0
            else:
                column += repeat
                if b"value-type" in attributes:
                    survey.rows, survey.columns = max(survey.rows, row), max(survey.columns, column)
                    survey.cells += 1
    return survey


def _sheet_paths(archive: zipfile.ZipFile) -> dict[str, str]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    paths = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        path = str(PurePosixPath("/xl", targets.get(link, ""))).lstrip("/")
        if path in archive.namelist():
            paths[sheet.get("name", "")] = path
    return paths


def _shared_text_lengths(archive: zipfile.ZipFile) -> list[int]:
    if (path := "xl/sharedStrings.xml") not in archive.namelist():
        return []
    chunks = _chunks(archive, path, b"</si>")
    return [len(text) for xml in chunks for text in xml.split(b"</si>")[:-1]]


def _chunks(archive: zipfile.ZipFile, path: str, end: bytes) -> Iterator[bytes]:
    """A part of the archive in pieces, each cut after an ``end`` where it has one."""
    rest = b""
    with archive.open(path) as stream:
        while piece := stream.read(_CHUNK):
            piece = rest + piece
            cut = piece.rfind(end) + len(end) if end in piece else len(piece)
            yield piece[:cut]
            rest = piece[cut:]
    yield rest


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
