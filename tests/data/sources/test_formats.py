import gzip
import uuid
import zipfile
from datetime import timedelta

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from churn_core import ChurnError
from churn_core.data import export
from tests.data.tables import CLEAN, message, read


def test_every_container_gives_the_same_table(save, tmp_path):
    clean = read(save(CLEAN)).table
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("export/a.CSV", CLEAN)
        archive.writestr("__MACOSX/._a.CSV", "junk")
    clean.to_parquet(tmp_path / "a.parquet")
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"Notes": ["See the next sheet"]}).to_excel(
            book, sheet_name="About", index=False
        )
        clean.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    save(gzip.compress(CLEAN.encode()), "a.csv.gz")
    for name in ("a.zip", "a.parquet", "a.xlsx", "a.csv.gz"):
        pd.testing.assert_frame_equal(read(tmp_path / name).table, clean)


def ods(path, rows):
    """An OpenDocument file with these rows of XML."""
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    sheet = f'<table:table table:name="s">{rows}</table:table>'
    body = f"<office:body><office:spreadsheet>{sheet}</office:spreadsheet></office:body>"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml", f"<office:document-content {names}>{body}</office:document-content>"
        )
    return path


def test_ods_is_read_unless_it_repeats_itself_into_millions_of_cells(save, tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    cells = ("".join(map(cell.format, line.split(","))) for line in CLEAN.split())
    rows = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    pd.testing.assert_frame_equal(
        read(ods(tmp_path / "a.ods", rows)).table, read(save(CLEAN)).table
    )
    far = f'<table:table-row table:number-rows-repeated="999999">{cell}</table:table-row>'
    with pytest.raises(ChurnError, match="stray cells"):
        read(ods(tmp_path / "b.ods", rows + far))


def test_merged_cells_are_filled_and_formulas_without_results_reported(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "plan", "fee"], ["a", "Gold", 1], ["b", None, "=C2*2"], ["c", "Basic", 3]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "a.xlsx")
    prepared = read(tmp_path / "a.xlsx")
    assert list(prepared.table.plan) == ["Gold", "Gold", "Basic"]
    assert "1 formula without" in message(prepared, "formulas_uncalculated")


def test_parquet_types(tmp_path):
    keys = [uuid.UUID(int=2**127 + i) for i in range(20)]
    columns = {
        "customer_id": pa.array([key.bytes for key in keys], pa.uuid()),
        "contract_no": [2**62 + i for i in range(20)],
        "tags": [["a"]] * 20,
        "wait": [timedelta(hours=3 + i % 15) for i in range(20)],
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    prepared = read(tmp_path / "a.parquet")
    assert prepared.table.iloc[1].tolist() == [str(keys[1]), str(2**62 + 1), 4]
    assert '"tags"' in message(prepared, "nested_columns")


def test_an_xlsx_export_never_cuts_a_cell():
    with pytest.raises(ChurnError, match="32,767"):
        export.xlsx_bytes({"a": pd.DataFrame({"note": ["x" * 32_768]})})
