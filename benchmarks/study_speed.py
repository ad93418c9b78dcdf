"""The study engine beside a plain scikit-learn loop, one after the other on two workers."""

import json
import sys

import pandas as pd
from common import CHURN, MAVEN, fresh_workspace, shared, timed

file = shared("data", MAVEN)
flags = ["--treatments", "adasyn", "--folds", 2, "--repeats", 1, "--jobs", 2]

with fresh_workspace() as out:
    first = timed(CHURN, "study", file, "--out", out, "--learners", "rf,gbm", *flags)
with fresh_workspace() as out:
    paper = timed(CHURN, "study", file, "--out", out, "--preset", "paper", *flags)
    ours = pd.read_csv(f"{out}/folds.csv").groupby("learner").roc_auc.mean()
with fresh_workspace() as out:
    quick = timed(CHURN, "study", file, "--out", out, "--jobs", 2)
with fresh_workspace() as out:
    bank = shared("data", "bank_Churn_Modelling.csv")
    largest = timed(
        CHURN,
        "study",
        bank,
        "--out",
        out,
        "--learners",
        "svm",
        "--treatments",
        "smote,class_weight",
    )
plain = timed(sys.executable, shared("baselines", "plain_study.py"), file, *flags)

print(f"warm-up, which compiles on a new install: {first.seconds:.0f} s")
print(
    f"plain loop {plain.seconds:.0f} s; "
    f"paper preset {paper.seconds:.1f} s: {plain.seconds / paper.seconds:.1f} times faster"
)
print(f"quick grid {quick.seconds:.0f} s: {quick.seconds / plain.seconds:.2f} of the plain loop")
print(f"largest process: {max(run.largest_process_gb for run in (paper, quick, largest)):.2f} GB")
print(pd.DataFrame({"ours": ours, "plain": json.loads(plain.output)["roc_auc"]}).round(4))
