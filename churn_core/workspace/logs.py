"""Keeping a history's canonical log: its files, or where in a database it is."""

import shutil
from pathlib import Path
from typing import NoReturn

import pandas as pd

from churn_core._types import Value
from churn_core.data.databases import backend
from churn_core.data.roles.history import Layout
from churn_core.errors import ChurnError
from churn_core.history import daily
from churn_core.history.log import Log, LogFiles
from churn_core.history.remote import RemoteLog
from churn_core.workspace.connections import address_again
from churn_core.workspace.store import atomic

_POINTER, _DAILY = "remote.json", "daily.parquet"


class _Pointer(Value):
    """``url`` has no password. A Spark session has none at all."""

    url: str | None
    relations: dict[str, str]


class _EndedSession:
    dialect = "spark"
    url = None

    def fetch(self, query: str) -> NoReturn:
        raise ChurnError(
            "This history stayed in Spark, and only its examples are in the workspace. "
            "Pass its DataFrame to the Python function for this."
        )


def keep(log: Log, folder: Path) -> None:
    if isinstance(log, RemoteLog):
        with atomic(folder / _POINTER) as draft:
            pointer = _Pointer(url=log.engine.url, relations=log.relations)
            draft.write_text(pointer.model_dump_json(), encoding="utf-8")
    elif isinstance(log, LogFiles):
        for path in log.folder.glob("*.parquet"):
            with atomic(folder / path.name) as draft:
                shutil.copyfile(path, draft)


def keep_daily(log: Log, layout: Layout, folder: Path) -> None:
    """A database's rows can change, so what they were is noted for the next feed's check."""
    if isinstance(log, RemoteLog):
        with atomic(folder / _DAILY) as draft:
            daily.of_log(log, layout).to_parquet(draft)


def daily_figures(folder: Path, layout: Layout) -> pd.DataFrame:
    """``history.daily`` of the log in a folder, as it was when it was kept."""
    if (folder / _DAILY).exists():
        return pd.read_parquet(folder / _DAILY)
    return daily.of_log(load(folder), layout)


def load(folder: Path) -> LogFiles | RemoteLog:
    """The log kept in a folder. Nothing connects until it is queried."""
    if not (folder / _POINTER).exists():
        return LogFiles(folder)
    pointer = _Pointer.model_validate_json((folder / _POINTER).read_bytes())
    engine = backend(address_again(pointer.url)) if pointer.url else _EndedSession()
    return RemoteLog(engine, pointer.relations)  # type: ignore[arg-type]
