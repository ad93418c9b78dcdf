"""Recompute what the demo ships ready-made. About 25 minutes on two cores; it resumes.

python benchmarks/store_demo.py
"""

import gzip
import json

from churn_core.models.model import TrainSettings
from churn_core.study.protocol import Plan, Protocol
from churn_core.workflows.actor import Actor
from churn_core.workflows.build import study, train
from churn_core.workflows.operate import demo
from churn_core.workflows.understand import drivers
from churn_core.workspace import models
from churn_core.workspace.store import Workspace


def main() -> None:
    dataset = demo.add_sample(Workspace.open(), "telecom")
    plan = Plan.of(Protocol(preset="paper"))
    stored = study.register(dataset, plan)
    study.run(dataset, stored, study.Compute())
    study.score_holdout(dataset, stored, study.Compute())
    results = {
        "command": "churn study assets/samples/telecom.csv.gz --preset paper --seed 0 --out DIR",
        "plan": plan.model_dump(),
        "versions": models.library_versions(),
        "folds": [result.model_dump() for result in stored.results()],
        "quality": drivers.measure_quality(
            train.train(dataset, "telecom sample", TrainSettings(), Actor.local())
        ),
    }
    demo.STORED_RESULTS.write_bytes(gzip.compress(json.dumps(results).encode(), mtime=0))


if __name__ == "__main__":
    main()
