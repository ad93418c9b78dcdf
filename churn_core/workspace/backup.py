"""A workspace as one zip file, and back."""

import re
import shutil
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from churn_core.errors import ChurnError
from churn_core.workspace.store import CATALOGUE, FOLDERS, Workspace, atomic

_ENTRY = re.compile(rf"{CATALOGUE}|({'|'.join(FOLDERS)})/[0-9a-f]+/[^./\\][^/\\]*")


def back_up(workspace: Workspace, out: Path) -> None:
    """Safe while the workspace is in use: the write lock holds off new and deleted entries."""
    with (
        atomic(out) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive,
        workspace.transaction(),
    ):
        snapshot = draft.with_name("snapshot")
        with workspace.connect() as live, closing(sqlite3.connect(snapshot)) as copy:
            live.backup(copy)
            copy.executescript("DELETE FROM jobs; VACUUM")
        archive.write(snapshot, CATALOGUE)
        for path in sorted(workspace.root.glob("*/*/*")):
            name = path.relative_to(workspace.root).as_posix()
            if _ENTRY.fullmatch(name) and path.is_file():
                archive.write(path, name)


def restore(backup: Path, root: Path) -> Workspace:
    """Into a new or empty folder only, so that nothing is ever overwritten."""
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise ChurnError(
            f'"{root}" is not empty. Set CHURN_WORKSPACE to a new folder to restore into.'
        )
    try:
        root.parent.mkdir(parents=True, exist_ok=True)
        with (
            zipfile.ZipFile(backup) as archive,
            tempfile.TemporaryDirectory(dir=root.parent) as folder,
        ):
            names = archive.namelist()
            if CATALOGUE not in names or not all(map(_ENTRY.fullmatch, names)):
                raise ChurnError(
                    f'"{backup.name}" is not a workspace backup. Make one with `churn backup`.'
                )
            archive.extractall(folder)
            Workspace.open(Path(folder))
            root.mkdir(exist_ok=True)
            # The catalogue comes last: without it the folder is not yet a workspace.
            for path in sorted(Path(folder).iterdir(), key=lambda path: path.name == CATALOGUE):
                shutil.move(path, root / path.name)
    except (OSError, zipfile.BadZipFile) as error:
        raise ChurnError(f'Could not restore "{backup}" ({error}).') from error
    return Workspace.open(root)
