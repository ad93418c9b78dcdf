"""The workspace folder: a SQLite catalogue beside files that are written whole or not at all."""

import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import pandas as pd
import platformdirs

from churn_core.data import export
from churn_core.errors import ChurnError
from churn_core.workspace import migrations

CATALOGUE = "catalogue.sqlite"
FOLDERS = ("uploads", "datasets", "models", "batches")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def default_root() -> Path:
    return Path(os.environ.get("CHURN_WORKSPACE") or platformdirs.user_data_dir("churn-workbench"))


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary path that replaces ``path`` only once it is completely written."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
            draft = Path(folder) / path.name
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(path)
    except OSError as error:
        raise ChurnError(
            f'Could not write "{path}" ({error.strerror or error}). What was stored before is '
            "unchanged. Check the path and the free disk space, then try again."
        ) from error


def write_export(table: pd.DataFrame, path: Path) -> None:
    with atomic(path) as draft:
        export.write([table], draft)


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def open(cls, root: Path | None = None) -> Self:
        workspace = cls((root or default_root()).expanduser().resolve())
        try:
            workspace.root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            message = f'Cannot use "{workspace.root}" as the workspace ({error.strerror}).'
            raise ChurnError(f"{message} Set CHURN_WORKSPACE to a folder.") from error
        if workspace.query("PRAGMA user_version")[0][0] != len(migrations.MIGRATIONS):
            workspace._migrate()
        return workspace

    def _migrate(self) -> None:
        with self.transaction() as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > len(migrations.MIGRATIONS):
                raise ChurnError(
                    f"This workspace has format {version}, and this release reads up to "
                    f"{len(migrations.MIGRATIONS)}. Upgrade Churn Workbench to open it."
                )
            migrations.migrate(db, self.root, version)
        self.query("PRAGMA journal_mode = WAL")

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(
                sqlite3.connect(self.root / CATALOGUE, timeout=60, isolation_level=None)
            ) as db:
                db.row_factory = sqlite3.Row
                db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
                yield db
        except sqlite3.OperationalError as error:
            raise ChurnError(
                f"The workspace could not be used ({error}). What was stored before is "
                "unchanged. Check its permissions and the free disk space, then try again."
            ) from error

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.connect() as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.execute("COMMIT")

    def query(self, sql: str, *parameters: Any) -> list[sqlite3.Row]:
        with self.connect() as db:
            return db.execute(sql, parameters).fetchall()

    def insert(self, table: str, **values: Any) -> None:
        """Add a row unless its key exists. Table and column names come from code alone."""
        marks = ", ".join("?" * len(values))
        self.query(
            f"INSERT OR IGNORE INTO {table} ({', '.join(values)}) VALUES ({marks})",
            *values.values(),
        )

    def setting(self, key: str, default: Any = None) -> Any:
        rows = self.query("SELECT value FROM settings WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else default

    def set_setting(self, key: str, value: Any) -> None:
        self.query("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, json.dumps(value))

    def log(self, author: str, action: str) -> None:
        self.insert("activity", at=now(), author=author, action=action)

    def activity(self, most: int = 1000) -> pd.DataFrame:
        """Who did what, the latest first."""
        rows = self.query(
            "SELECT datetime(at), author, action FROM activity ORDER BY rowid DESC LIMIT ?", most
        )
        return pd.DataFrame(map(tuple, rows), columns=["time_utc", "who", "what"])

    def remove(self, kind: str, key: str) -> None:
        """Delete a catalogue row, then its files: a kill between the two leaves nothing broken."""
        self.query(f"DELETE FROM {kind} WHERE id = ?", key)
        shutil.rmtree(self.root / kind / key, ignore_errors=True)
