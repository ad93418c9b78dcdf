"""Small tables, and shorthands for reading them."""

import numpy as np
import pandas as pd

from churn_core.data.options import Choices, ReadOptions
from churn_core.data.prepare import prepare
from churn_core.data.sources.raw import Files
from tests.conftest import prepare_file

CLEAN = "id,plan,fee,churn\n001,None,1.5,yes\n002,Gold,-2,no\n003,Gold,1200.25,no\n"
LEFT = np.random.default_rng(0).random(600) < 0.25


def read(*paths, **options):
    return prepare(Files.of(*paths).read(reading := ReadOptions(**options)), Choices(read=reading))


def column(save, cells, separator=";", name="x", **options):
    rows = [f"C{i}{separator}{cell}" for i, cell in enumerate(cells)]
    return read(save("\n".join([f"id{separator}{name}", *rows])), **options)


def with_columns(save, choices=None, **columns):
    noise = np.random.default_rng(1).normal(size=len(LEFT)).round(3)
    table = pd.DataFrame({"id": np.arange(len(LEFT)), "noise": noise, **columns})
    return prepare_file(save(table), choices or Choices())


def codes(prepared):
    return {finding.code for finding in prepared.profile.findings}


def found(prepared):
    return {(finding.code, finding.column) for finding in prepared.profile.findings}


def message(prepared, code):
    return next(finding.message for finding in prepared.profile.findings if finding.code == code)
