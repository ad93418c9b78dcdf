"""The default model on small, noisy and rare-churn files, beside two plain models.

Each case is trained three times on fresh synthetic customers and scored on 10,000 others.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from common import fresh_workspace
from sklearn.metrics import brier_score_loss, roc_auc_score

import churn_core
from churn_core.data.samples import bank, telecom
from churn_core.data.samples.draw import at_rate
from churn_core.models.calibration import logit

# Training rows, the factor on the true log-odds, and the churn rate.
CASES = {"small": (300, 1.0, 0.25), "noisy": (2000, 0.3, 0.25), "rare": (4000, 1.0, 0.015)}
TARGETS = {telecom: "Customer Status", bank: "Exited"}

records = []
with fresh_workspace() as folder:
    train, test = Path(folder, "train.csv"), Path(folder, "test.csv")
    for (case, (rows, signal, rate)), generator, seed in (
        (c, g, s) for c in CASES.items() for g in TARGETS for s in range(3)
    ):
        sample = generator.generate(rows + 10_000, seed + 100)
        truth = at_rate(signal * logit(sample.true_probability), rate)
        y = (np.random.default_rng(seed).random(len(truth)) < truth).astype(int)
        table = sample.table.drop(
            columns=[TARGETS[generator], "Churn Category", "Churn Reason"], errors="ignore"
        ).assign(churn=y)
        table[:rows].to_csv(train, index=False)
        table[rows:].to_csv(test, index=False)
        for learner in ("blend", "lr", "lightgbm"):
            churn_core.train(train, name="m", learner=learner, holdout=0)
            p = churn_core.score(test, model="m", reasons=0).churn_probability
            records.append(
                (case, learner, roc_auc_score(y[rows:], p), brier_score_loss(y[rows:], p))
            )

print(
    pd.DataFrame(records, columns=["case", "model", "roc_auc", "brier"])
    .groupby(["case", "model"])
    .mean()
    .round(4)
)
