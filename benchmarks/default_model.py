"""The default model beside AutoGluon, CatBoost and FLAML on their own splits; and across seeds."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from common import CHURN, fresh_workspace, shared, timed
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import train_test_split

import churn_core
from churn_core.data.options import Choices, ReadOptions
from churn_core.data.prepare import prepare
from churn_core.data.sources.raw import Files
from churn_core.models.calibration import ece
from churn_core.workflows.population import Population
from churn_core.workspace import models
from churn_core.workspace.store import Workspace

peers = pd.read_csv(shared("baselines", "peer_accuracy.csv"))
records, overlaps = [], {}
with fresh_workspace() as folder:
    for name in peers.file.unique():
        path = shared("data", name)
        rows, y = (
            pd.read_csv(path, dtype=str, keep_default_na=False),
            prepare(Files.of(path).read(ReadOptions()), Choices()).labels,
        )
        for seed in peers.seed.unique():
            parts = train_test_split(
                np.arange(len(y)), test_size=0.25, stratify=y, random_state=seed
            )
            train, test = Path(folder, "train.csv"), Path(folder, "test.csv")
            rows.iloc[parts[0]].to_csv(train, index=False)
            rows.iloc[parts[1]].to_csv(test, index=False)
            run = timed(CHURN, "train", train, "--name", "m", "--holdout", 0)
            p, truth = (
                churn_core.score(test, model="m", reasons=0).churn_probability.to_numpy(),
                y[parts[1]],
            )
            scores = {
                "roc_auc": roc_auc_score(truth, p),
                "brier": brier_score_loss(truth, p),
                "ece": ece(truth, p),
            }
            records.append({"file": name, "peer": "ours", "seconds": run.seconds, **scores})
        tops = []
        for seed in range(3):
            churn_core.train(path, name="m", seed=seed)
            tops.append(set(Population(models.find(Workspace.open(), "m")).by_risk[:100]))
        overlaps[name] = float(np.mean([len(a & b) for a, b in combinations(tops, 2)]).round(1))

table = pd.concat([peers.drop(columns="seed"), pd.DataFrame(records)])
print(
    table.groupby(["file", "peer"]).mean().round(4),
    table.drop(columns="file").groupby("peer").mean().round(4),
    sep="\n",
)
auc = table.pivot_table("roc_auc", "file", "peer")
lead = -auc.drop(columns="ours").sub(auc.ours, axis=0)
print(
    "our ROC-AUC less each peer's:",
    pd.concat([lead, lead.mean().to_frame("mean").T]).round(4),
    sep="\n",
)
print(f"slowest training: {max(record['seconds'] for record in records):.1f} s")
print("top-100 overlap between seeds:", overlaps)
