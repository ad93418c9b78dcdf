"""Filling a new workspace with the samples that ship ready-made, so that nobody waits."""

from churn_core._paths import ASSETS
from churn_core.workspace import backup
from churn_core.workspace.store import Workspace

# A backup of a workspace in which ``demo.install`` has set these up, the last one current.
READY_SAMPLES = ("subscriptions", "telecom")
READY_MADE = ASSETS / "demo" / "workspace.zip"


def start_once(workspace: Workspace, public: bool) -> None:
    """Fill a workspace that is opened for the first time, and empty.

    Visitors to a public one cannot start jobs, so its other samples are trained for them.
    """
    if workspace.setting("opened"):
        return
    if backup.fill_empty(READY_MADE, workspace) and public:
        from churn_core.workflows.operate import demo

        demo.submit(workspace, demo.ACTOR, *reversed(demo.SAMPLES))
    workspace.set_setting("opened", True)
