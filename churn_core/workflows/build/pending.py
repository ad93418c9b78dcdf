"""A person's uploaded files and choices, kept until they train on them or discard them."""

from churn_core._types import Value
from churn_core.data.options import Choices
from churn_core.data.sources.raw import Files
from churn_core.workflows.actor import Actor, Right
from churn_core.workspace.datasets import Origin
from churn_core.workspace.store import Workspace


class _Pending(Value):
    name: str
    uploads: tuple[str, ...]
    choices: Choices


def recall(workspace: Workspace, actor: Actor) -> Origin | None:
    """What the actor was working on, if its files are still there."""
    if not (stored := workspace.setting(_key(actor))):
        return None
    pending = _Pending.model_validate(stored)
    paths = tuple(workspace.root / upload for upload in pending.uploads)
    if not all(path.is_file() for path in paths):
        return None
    return Origin(pending.name, Files(paths), pending.choices)


def remember(workspace: Workspace, actor: Actor, origin: Origin | None) -> None:
    """Keep a new upload. Anything else, such as a stored dataset with other choices, clears it."""
    actor.require(Right.BUILD_MODELS)
    stored = None
    if origin and origin.lineage is None and isinstance(origin.source, Files):
        uploads = (path.relative_to(workspace.root).as_posix() for path in origin.source.paths)
        pending = _Pending(name=origin.name, uploads=tuple(uploads), choices=origin.choices)
        stored = pending.model_dump(mode="json")
    if stored != workspace.setting(_key(actor)):
        workspace.set_setting(_key(actor), stored)


def _key(actor: Actor) -> str:
    return f"pending upload of {actor.name}"
