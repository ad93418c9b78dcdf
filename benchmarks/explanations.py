"""Both kinds of LIME on the default model of the Maven file: quality, and time for one."""

import time

import numpy as np
import pandas as pd
from common import MAVEN, fresh_workspace, shared

import churn_core
from churn_core.explain.classic import Classic
from churn_core.explain.faithful import faithful
from churn_core.workflows.population import Population
from churn_core.workflows.understand import drivers
from churn_core.workspace import models
from churn_core.workspace.store import Workspace

with fresh_workspace():
    churn_core.train(shared("data", MAVEN), name="m")
    stored = models.find(Workspace.open(), "m")
    people, real, rows = Population(stored), drivers.background(stored), np.arange(20)
    cases, shap = [drivers.case(people, row, real) for row in rows], people.shap(rows)
    methods = {
        "classic": lambda row: Classic(cases[row]).explain(row),
        "faithful": lambda row: faithful(cases[row], shap[row], row),
    }
    for name, explain in methods.items():
        started = time.perf_counter()
        for row in rows.tolist():
            explain(row)
        print(f"{name}: {(time.perf_counter() - started) / len(rows):.3f} s a customer")
    print(pd.DataFrame(churn_core.explanation_quality(model="m")).round(3).to_string())
