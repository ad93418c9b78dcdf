"""A page's second and later runs on the server, with a million customers against 10,000.

``python benchmarks/warm_pages.py [CHECKOUT]`` also times another checkout. A warm page runs no
model, so both use logistic regression, which trains soonest.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from common import checkouts, churn, generated

SIZES = (10_000, 1_000_000)
PAGES = "Overview Customers Worklist Explore Drivers Data Calibration Model Ablation"
# Run in the checkout that is measured. Returns each page's median of 15 warm runs, in seconds.
TIME_PAGES = """
import json, os, statistics, sys, timeit
from streamlit import config
from streamlit.testing.v1 import AppTest

config.set_option("server.address", "127.0.0.1")
times = {}
for page in sys.argv[1:]:
    app = AppTest.from_file(os.path.abspath("app.py"), default_timeout=600)
    if page != "Overview":
        app.switch_page(f"pages/{page}.py")
    assert not app.run().exception and app.title, page
    times[page] = statistics.median(timeit.repeat(app.run, number=1, repeat=15))
print(json.dumps(times))
"""


def warm_seconds(checkout: Path, file: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as workspace:
        churn(checkout, Path(workspace), "train", file, "--name=m", "--learner=lr").wait()
        printed = subprocess.check_output(
            [sys.executable, "-c", TIME_PAGES, *PAGES.split()],
            cwd=checkout,
            env=os.environ | {"PYTHONPATH": str(checkout), "CHURN_WORKSPACE": workspace},
            stderr=subprocess.DEVNULL,
        )
    return json.loads(printed)


with tempfile.TemporaryDirectory() as folder:
    files = {rows: generated(rows, folder) for rows in SIZES}
    for name, checkout in checkouts().items():
        table = pd.DataFrame({rows: warm_seconds(checkout, file) for rows, file in files.items()})
        print(name, table.assign(ratio=table[SIZES[1]] / table[SIZES[0]]).round(3), sep="\n")
