"""Stored models: versions under a name, with no pickle among their files."""

import time
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import pandas as pd

from churn_core._types import Array, Value
from churn_core.data.wording import quoted
from churn_core.errors import ChurnError
from churn_core.models.calibration import Method
from churn_core.models.known import KnownCustomers
from churn_core.models.model import ChurnModel, ScorerSpec, TrainSettings
from churn_core.models.scorer import KNOWN, Scorer, load_model, load_spec
from churn_core.workspace import datasets
from churn_core.workspace.datasets import Dataset
from churn_core.workspace.store import Workspace, atomic, now

_LIBRARIES = (
    "churn-workbench", "numpy", "numba", "scikit-learn", "imbalanced-learn", "lightgbm", "xgboost",
    "xgboost-cpu", "skops",
)  # fmt: skip


class Unloadable(ChurnError):
    """The installed libraries cannot load a model's files; it has to be refitted."""


class Summary(Value):
    settings: TrainSettings
    calibration: Method
    threshold: float
    features: tuple[str, ...]
    development_rows: int
    out_of_fold: dict[str, float]
    holdout: dict[str, float] | None
    beats_chance: bool
    libraries: dict[str, str]
    notes: tuple[str, ...] = ()


def library_versions() -> dict[str, str]:
    return {name: found.version for name in _LIBRARIES for found in distributions(name=name)}


@dataclass(frozen=True)
class StoredModel:
    """A handle: the members and the rows' scores are loaded when first asked for."""

    id: str
    dataset: Dataset
    name: str = field(repr=False)
    version: int = field(repr=False)
    created: str = field(repr=False)
    summary: Summary = field(repr=False)

    @property
    def workspace(self) -> Workspace:
        return self.dataset.workspace

    @property
    def folder(self) -> Path:
        return self.workspace.root / "models" / self.id

    @property
    def title(self) -> str:
        return f"{self.name}@{self.version}"

    @cached_property
    def spec(self) -> ScorerSpec:
        return load_spec(self.folder)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """For each row of the dataset: ``score``, ``development``, ``holdout`` and its folds."""
        return pd.read_parquet(self.folder / "rows.parquet")

    @cached_property
    def folds(self) -> Array:
        return self.rows.filter(like="fold_").to_numpy()

    @cached_property
    def model(self) -> ChurnModel:
        try:
            return load_model(self.folder, self.spec)
        except ChurnError:
            raise
        except Exception as error:
            # Each library has errors of its own for a file that it no longer reads.
            raise Unloadable(
                f"{self.title} cannot be loaded by the installed libraries: {error}"
            ) from error

    @cached_property
    def known(self) -> KnownCustomers:
        """The training file's customers. Models of format 1 did not store them."""
        if (self.folder / KNOWN).exists():
            return KnownCustomers(self.spec.inputs, pd.read_parquet(self.folder / KNOWN))
        return KnownCustomers.of(self.spec.inputs, self.dataset.prepared.table, self.folds)

    @property
    def scorer(self) -> Scorer:
        return Scorer(self.model, self.known)


def save(
    dataset: Dataset, name: str, model: ChurnModel, rows: pd.DataFrame, summary: Summary
) -> StoredModel:
    """Store a new version and make it the one that its name and the dashboard use."""
    workspace = dataset.workspace
    key = datasets.digest(dataset.id, name, model.spec.model_dump_json(), str(time.time_ns()))
    folder = workspace.root / "models" / key
    datasets.write_table(rows, folder / "rows.parquet")
    folds = rows.filter(like="fold_").to_numpy()
    known = KnownCustomers.of(model.spec.inputs, dataset.prepared.table, folds)
    for file, content in Scorer(model, known).files().items():
        with atomic(folder / file) as draft:
            draft.write_bytes(content)
    workspace.query(
        "INSERT INTO models SELECT ?, ?, coalesce(max(version), 0) + 1, ?, ?, ? FROM models WHERE "
        "name = ?",
        *(key, name, now(), dataset.id, summary.model_dump_json(), name),
    )
    stored = load(dataset, key)
    vars(stored).update(model=model, rows=rows)
    make_current(stored)
    return stored


def make_current(stored: StoredModel) -> None:
    stored.workspace.set_setting(f"version:{stored.name}", stored.id)
    stored.workspace.set_setting("model", stored.id)
    stored.workspace.set_setting("dataset", stored.dataset.id)


def load(dataset: Dataset, key: str) -> StoredModel:
    return _handle(dataset, dataset.workspace.query("SELECT * FROM models WHERE id = ?", key)[0])


def of_dataset(dataset: Dataset) -> list[StoredModel]:
    """The latest first."""
    rows = dataset.workspace.query(
        "SELECT * FROM models WHERE dataset = ? ORDER BY rowid DESC", dataset.id
    )
    return [_handle(dataset, row) for row in rows]


def everything(workspace: Workspace) -> list[StoredModel]:
    return [
        m for key in datasets.names(workspace) for m in of_dataset(datasets.load(workspace, key))
    ]


def find(workspace: Workspace, name: str) -> StoredModel:
    """``NAME`` is the version in use under that name, and ``NAME@2`` its second."""
    rows = workspace.query(
        "SELECT * FROM models WHERE name = ?1 OR name || '@' || version = ?1 "
        "ORDER BY id = ?2 DESC, version DESC",
        name,
        workspace.setting(f"version:{name}", ""),
    )
    if not rows:
        names = [row[0] for row in workspace.query("SELECT DISTINCT name FROM models")]
        remedy = f"There are {quoted(names, 10)}." if names else "Train one with `churn train`."
        raise ChurnError(f'There is no model "{name}". {remedy}')
    return _handle(datasets.load(workspace, rows[0]["dataset"]), rows[0])


def _handle(dataset: Dataset, row: Any) -> StoredModel:
    summary = Summary.model_validate_json(row["summary"])
    return StoredModel(row["id"], dataset, row["name"], row["version"], row["created"], summary)
