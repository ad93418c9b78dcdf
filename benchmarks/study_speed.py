"""The study engine beside a plain scikit-learn loop, one after the other on two workers."""

import json
import os
import sys
import tempfile

import pandas as pd
from common import CHURN, MAVEN, Run, fresh_workspace, shared, timed

FILE = shared("data", MAVEN)
PROTOCOL = ["--treatments", "adasyn", "--folds", 2, "--repeats", 1, "--jobs", 2]


def study(*flags: object) -> tuple[Run, pd.Series]:
    """A study from scratch, and each learner's mean ROC-AUC in it."""
    with fresh_workspace() as out:
        run = timed(CHURN, "study", FILE, "--out", out, *flags)
        return run, pd.read_csv(f"{out}/folds.csv").groupby("learner").roc_auc.mean()


# An empty cache makes the first run compile the screening engines, as on a new install.
with tempfile.TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:
    first, _ = study("--preset", "paper", *PROTOCOL)
    warm, ours = study("--preset", "paper", *PROTOCOL)
    quick, _ = study("--jobs", 2)
plain = timed(sys.executable, shared("baselines", "plain_study.py"), FILE, *PROTOCOL)

print(f"plain loop: {plain.seconds:.0f} s")
for name, run in {"first run, which compiles": first, "warm": warm}.items():
    print(
        f"paper preset, {name}: {run.seconds:.1f} s, {plain.seconds / run.seconds:.1f} times faster"
    )
print(f"quick grid: {quick.seconds:.0f} s, {quick.seconds / plain.seconds:.2f} of the plain loop")
print(f"largest process: {max(run.largest_process_gb for run in (first, warm, quick)):.2f} GB")
print(pd.DataFrame({"ours": ours, "plain": json.loads(plain.output)["roc_auc"]}).round(4))
