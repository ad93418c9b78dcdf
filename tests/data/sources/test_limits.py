import gzip

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from churn_core import ChurnError
from churn_core.data.options import ReadOptions
from churn_core.data.sources import files as sources
from churn_core.data.sources.raw import Files
from tests.data.tables import CLEAN, read


def test_limits_are_enforced_from_declared_sizes(save, tmp_path, monkeypatch):
    claims_3_gb = gzip.compress(CLEAN.encode())[:-4] + (3 * 1024**3).to_bytes(4, "little")
    with pytest.raises(ChurnError, match="2 GB unpacked"):
        read(save(claims_3_gb, "a.csv.gz"))
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "id", 1
    book.save(tmp_path / "sparse.xlsx")
    with pytest.raises(ChurnError, match="2,000 columns"):
        read(tmp_path / "sparse.xlsx")
    monkeypatch.setattr(sources, "MAX_ROWS", 2)
    with pytest.raises(ChurnError, match="2 rows"):
        read(save(CLEAN))


def test_one_stray_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["Z1048576"] = "id", 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ChurnError, match="row 1,048,576 and column 26"):
        read(tmp_path / "a.xlsx")


def test_a_small_parquet_file_that_unpacks_to_gigabytes(tmp_path):
    notes = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * 40_000])
    pq.write_table(pa.table({"note": notes}), tmp_path / "a.parquet", store_schema=False)
    source = Files.of(tmp_path / "a.parquet")
    for attempt in (source.read, lambda options: next(source.blocks(options))):
        with pytest.raises(ChurnError, match="2 GB unpacked"):
            attempt(ReadOptions())


def test_every_member_of_a_gzip_counts(save, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 100_000)
    path = save(gzip.compress(b"a,b\n" * 10_000) * 5, "a.csv.gz")
    with pytest.raises(ChurnError, match="unpacked"):
        next(Files.of(path).blocks(ReadOptions()))
