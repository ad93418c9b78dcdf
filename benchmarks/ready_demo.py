"""Make again the workspace that the first launch unpacks, by installing its samples anew."""

import tempfile
from pathlib import Path

from churn_core.workflows.operate import demo, first_launch
from churn_core.workspace import backup
from churn_core.workspace.store import Workspace


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.open(Path(folder))
        for name in first_launch.READY_SAMPLES:
            demo.install(workspace, name)
        with first_launch.READY_MADE.open("wb") as stream:
            backup.write(workspace, stream)


if __name__ == "__main__":
    main()
