"""Settings, and deleting what is stored."""

import shutil
import time

from pydantic import Field

from churn_core._types import Value
from churn_core.data.wording import count
from churn_core.errors import ChurnError
from churn_core.jobs import queue
from churn_core.workspace import campaigns, datasets, models, studies
from churn_core.workspace.datasets import Dataset
from churn_core.workspace.models import StoredModel
from churn_core.workspace.store import FOLDERS, Workspace

_DAY = 24 * 3600


class Preferences(Value):
    company: str = Field(default="", max_length=80)
    currency: str = Field("$", max_length=8)


def preferences(workspace: Workspace) -> Preferences:
    return Preferences.model_validate(workspace.setting("preferences", {}))


def save_preferences(workspace: Workspace, chosen: Preferences, author: str) -> None:
    workspace.set_setting("preferences", chosen.model_dump())
    workspace.log(author, "Changed the settings")


def delete_model(stored: StoredModel, author: str) -> None:
    _refuse_while_busy(stored.workspace, {stored.id})
    stored.workspace.remove("models", stored.id)
    stored.workspace.log(author, f"Deleted model {stored.title}")


def dependents(dataset: Dataset) -> list[str]:
    """What deleting the dataset deletes with it."""
    counts = {
        "model": len(models.of_dataset(dataset)),
        "ablation result": len(studies.of_dataset(dataset)),
    }
    if _last_of_lineage(dataset):
        counts |= {
            "later file": len(_batch_ids(dataset)),
            "campaign": len(campaigns.of_dataset(dataset)),
        }
    return [count(number, noun) for noun, number in counts.items() if number]


def delete_dataset(dataset: Dataset, author: str) -> None:
    """Later files and campaigns hold its customers too, and go with the last of a lineage."""
    workspace, trained = dataset.workspace, models.of_dataset(dataset)
    _refuse_while_busy(
        workspace,
        {dataset.id, *(m.id for m in trained), *(s.id for s in studies.of_dataset(dataset))},
    )
    for stored in trained:
        workspace.remove("models", stored.id)
    if _last_of_lineage(dataset):
        for key in _batch_ids(dataset):
            workspace.remove("batches", key)
        workspace.query("DELETE FROM campaigns WHERE lineage = ?", dataset.lineage)
        workspace.query("DELETE FROM settings WHERE key LIKE '%:' || ?", dataset.lineage)
    workspace.remove("datasets", dataset.id)
    _sweep(workspace, {path.parent.name for path in dataset.uploads})
    workspace.log(author, f"Deleted dataset {dataset.name}")
    workspace.query("PRAGMA wal_checkpoint(TRUNCATE)")


def _last_of_lineage(dataset: Dataset) -> bool:
    return (
        len(dataset.workspace.query("SELECT 1 FROM datasets WHERE lineage = ?", dataset.lineage))
        == 1
    )


def _batch_ids(dataset: Dataset) -> list[str]:
    return [
        row[0]
        for row in dataset.workspace.query(
            "SELECT id FROM batches WHERE lineage = ?", dataset.lineage
        )
    ]


def _refuse_while_busy(workspace: Workspace, subjects: set[str]) -> None:
    for job in queue.active(workspace):
        if job.subject in subjects:
            raise ChurnError(f'A job is using it: "{job.title}". Wait for it, or cancel it.')


def _sweep(workspace: Workspace, released: set[str]) -> None:
    """Remove folders that nothing refers to. Another user's fresh upload is left for a day."""
    used = {
        path.parent.name
        for key in datasets.names(workspace)
        for path in datasets.load(workspace, key).uploads
    }
    used |= {
        row[0]
        for row in workspace.query(
            "SELECT id FROM datasets UNION SELECT id FROM models UNION SELECT id FROM batches"
        )
    }
    for folder in (path for kind in FOLDERS for path in workspace.root.glob(f"{kind}/*")):
        if folder.name not in used and (
            folder.name in released or folder.stat().st_mtime < time.time() - _DAY
        ):
            shutil.rmtree(folder, ignore_errors=True)
