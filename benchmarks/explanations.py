"""Both kinds of LIME on the default model of the Maven file: quality, and time for one."""

import time

import pandas as pd
from common import MAVEN, fresh_workspace, shared

import churn_core
from churn_core.explain.classic import classic
from churn_core.explain.surrogate import faithful
from churn_core.workflows.population import Population
from churn_core.workflows.understand import drivers
from churn_core.workspace import models
from churn_core.workspace.store import Workspace

with fresh_workspace():
    churn_core.train(shared("data", MAVEN), name="m")
    stored = models.find(Workspace.open(), "m")
    cases = [drivers.case(Population(stored), row, drivers.background(stored)) for row in range(20)]
    for explain in (classic, faithful):
        started = time.perf_counter()
        for seed, case in enumerate(cases):
            explain(case, seed)
        print(
            f"{explain.__name__}: {(time.perf_counter() - started) / len(cases):.3f} s a customer"
        )
    print(pd.DataFrame(churn_core.explanation_quality(model="m")).round(3))
