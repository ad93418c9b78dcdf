"""Looking after what a workspace holds."""

from typing import Any

from churn_core.errors import ChurnError
from churn_core.workflows.actor import Actor
from churn_core.workflows.operate import deleting
from churn_core.workspace import datasets as stored
from churn_core.workspace.store import Workspace
from churn_core.workspace.trash import contents


def datasets(*, delete: str | None = None) -> list[dict[str, Any]]:
    """Each stored dataset's ``id``, ``name`` and ``rows``, oldest first.

    ``delete`` is the id of one to move to the trash first, with its models and studies.
    """
    workspace = Workspace.open()
    if delete:
        if delete not in stored.names(workspace):
            raise ChurnError(f'No dataset has the id "{delete}". `churn datasets` lists the ids.')
        deleting.delete_dataset(stored.load(workspace, delete), Actor.local())
    return [
        {"id": key, "name": name, "rows": stored.load(workspace, key).profile.rows}
        for key, name in stored.names(workspace).items()
    ]


def trash(*, restore: str | None = None, purge: str | None = None) -> list[dict[str, Any]]:
    """Each deleted dataset and model: ``id``, ``kind``, ``name``, ``deleted_by``, ``kept_until``.

    ``restore`` is the id of one to bring back first, and ``purge`` of one to remove for good.
    """
    workspace = Workspace.open()
    if restore:
        deleting.restore(workspace, restore, Actor.local())
    if purge:
        deleting.purge(workspace, purge, Actor.local())
    return [
        {
            "id": deleted.id,
            "kind": deleted.kind,
            "name": deleted.name,
            "deleted_by": deleted.author,
            "kept_until": deleted.kept_until.date().isoformat(),
        }
        for deleted in contents(workspace)
    ]
