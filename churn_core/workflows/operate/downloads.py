"""Handing out a file that names customers."""

from collections.abc import Callable

from churn_core.workflows.actor import Actor, Right
from churn_core.workspace.store import Workspace


def make(
    workspace: Workspace, name: str, content: Callable[[], bytes | str], right: Right, actor: Actor
) -> bytes | str:
    """The file's content, for someone with the right, and a record of who took it."""
    actor.require(right)
    made = content()
    # The public of a demo leaves no trace in its workspace.
    if "visitor" not in actor.roles:
        workspace.log(actor.name, f"Downloaded {name}")
    return made
