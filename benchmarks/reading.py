"""Reading and checking a million rows beside a default ``pandas.read_csv``, on one thread."""

import tempfile
import timeit

import pandas as pd
import pyarrow as pa
from common import generated
from threadpoolctl import threadpool_limits

import churn_core

pd.set_option("mode.max_threads", 1)
pa.set_cpu_count(1)
pa.set_io_thread_count(1)
with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
    path = generated(1_000_000, folder)
    plain = min(timeit.repeat(lambda: pd.read_csv(path), number=1, repeat=2))
    ours = min(timeit.repeat(lambda: churn_core.inspect(path), number=1, repeat=2))
print(f"pandas {plain:.1f} s; inspect {ours:.1f} s: {ours / plain:.1f} times")
