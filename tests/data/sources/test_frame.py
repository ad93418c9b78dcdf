from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa

import churn_core
from churn_core.data.options import Choices, ReadOptions
from churn_core.data.prepare import prepare
from churn_core.data.sources.frame import Frame
from tests.data.tables import read

N = np.arange(60)
GAP = N % 7 == 0
DAYS = pd.Series(pd.date_range("2024-01-01 23:30", periods=60, freq="D"))
COLUMNS = {
    "nullable integers": pd.Series(N % 9, dtype="Int64").mask(GAP),
    "nullable floats": pd.Series(N / 7, dtype="Float64").mask(GAP),
    "small floats": pd.Series(N / 10, dtype="float32"),
    "booleans": pd.Series(N % 2 == 0),
    "nullable booleans": pd.Series(N % 2 == 0, dtype="boolean").mask(GAP),
    "categories": pd.Series(np.resize(["b", "None", "a"], 60), dtype="category").mask(GAP),
    "numbered categories": pd.Series(N % 3, dtype="category").mask(GAP),
    "decimals": pd.Series([Decimal(int(n)) / 8 for n in N]).mask(GAP),
    "time zones": DAYS.dt.tz_localize("America/Lima").mask(GAP),
    "dates": DAYS.dt.date.mask(GAP),
    "periods": DAYS.dt.to_period("M"),
    "durations": pd.Series(pd.to_timedelta(N, "h")).mask(GAP),
    "mixed": pd.Series([1, "2.5", None, 4.5, "n/a", pd.NA] * 10),
    "mixed levels": pd.Series([1, "a", True, None] * 15),
    "empty": pd.Series(np.nan, N),
    "infinite": pd.Series(np.where(GAP, np.inf, N / 2)),
    "long": pd.Series(2**62 + N),
    "sparse": pd.Series(pd.arrays.SparseArray(N % 3)),
    "arrow decimals": pd.Series(
        [Decimal("1.250"), None] * 30, dtype=pd.ArrowDtype(pa.decimal128(6, 3))
    ),
    "arrow text": pd.Series(["a", None, "b"] * 20, dtype=pd.ArrowDtype(pa.string())),
}
TABLE = pd.DataFrame({"customer_id": N + 100.0, **COLUMNS, "churn": N % 3 == 0})


def test_a_dataframe_reads_as_its_file(save):
    ours, theirs = prepare(Frame(TABLE).read(ReadOptions()), Choices()), read(save(TABLE))
    pd.testing.assert_frame_equal(ours.table, theirs.table)
    assert ours.roles == theirs.roles


def test_a_dataframe_trains_scores_and_drifts_as_its_file(save):
    results = []
    for name, source in (("frame", TABLE.set_index("customer_id")), ("file", save(TABLE))):
        trained = churn_core.train(source, name=name, learner="lr")
        scores = churn_core.score(source, model=name, reasons=0)
        drift = churn_core.drift(source, model=name)
        results.append((trained["holdout"], list(scores.churn_probability), drift["columns"]))
    np.testing.assert_equal(*results)
