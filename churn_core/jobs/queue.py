"""One job at a time per workspace, each in a process of its own that reports to the catalogue."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import psutil

from churn_core._types import Progress, silent
from churn_core.errors import ChurnError
from churn_core.workspace.store import Workspace

_ACTIVE = "status IN ('queued', 'running')"
_REPORT_EVERY = 0.3


class Cancelled(Exception):
    """Raised in a job's progress callback once someone has cancelled it."""


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    title: str
    subject: str
    payload: str
    status: str
    progress: float
    message: str
    cancel: int
    pid: int
    born: float
    started: float | None
    result: str | None
    actor: str | None

    @property
    def active(self) -> bool:
        return self.status in ("queued", "running")

    @property
    def seconds_left(self) -> float | None:
        if self.started is None or self.progress < 0.03:
            return None
        return (time.time() - self.started) * (1 - self.progress) / self.progress


def submit(workspace: Workspace, kind: str, title: str, subject: str, **payload: Any) -> int:
    """Start a job in a process that outlives this one. The same job is not queued twice."""
    active(workspace)
    text = json.dumps(payload)
    with workspace.transaction() as db:
        same = f"SELECT id FROM jobs WHERE {_ACTIVE} AND kind = ? AND subject = ? AND payload = ?"
        if row := db.execute(same, (kind, subject, text)).fetchone():
            return int(row[0])
        job = _add(db, kind, title, subject, text)
        with (workspace.root / "jobs.log").open("ab") as log:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "churn_core.worker", str(workspace.root), str(job)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # Out of reach of Ctrl-C. In a session of its own, Linux would ignore its niceness.
                process_group=0,
            )
        born = _birth(process.pid)
        db.execute("UPDATE jobs SET pid = ?, born = ? WHERE id = ?", (process.pid, born, job))
    threading.Thread(target=process.wait, daemon=True).start()
    return job


@contextmanager
def in_this_process(
    workspace: Workspace, title: str, subject: str, show: Progress = silent
) -> Iterator[Progress]:
    """Take a turn in the queue for work that a command or a notebook does itself."""
    with workspace.transaction() as db:
        job = _add(db, "command", title, subject, "{}")
    try:
        with running(workspace, job, show) as progress:
            yield progress
    except Cancelled:
        raise ChurnError(
            "The job was cancelled in the dashboard. Run it again to resume."
        ) from None


@contextmanager
def running(workspace: Workspace, job: int, show: Progress = silent) -> Iterator[Progress]:
    """Wait for the jobs ahead, then run the block and record how it ended."""
    reported = 0.0

    def progress(share: float, message: str) -> None:
        nonlocal reported
        show(share, message)
        if time.monotonic() - reported > _REPORT_EVERY:
            reported = time.monotonic()
            _update(workspace, job, progress=share, message=message)
            if get(workspace, job).cancel:
                raise Cancelled

    try:
        while (ahead := active(workspace)[0]).id != job:
            progress(0, f"Waiting for: {ahead.title}")
            time.sleep(0.2)
        _update(workspace, job, status="running", started=time.time(), message="Starting")
        yield progress
    except (Cancelled, KeyboardInterrupt):
        _update(workspace, job, status="cancelled", message="It was cancelled.")
        raise
    except Exception as error:
        cause = (
            str(error)
            if isinstance(error, ChurnError)
            else f"{error!r}. See jobs.log in the workspace."
        )
        _update(workspace, job, status="failed", message=cause)
        raise
    _update(workspace, job, status="done", progress=1, message="")


def get(workspace: Workspace, job: int) -> Job:
    return Job(*workspace.query("SELECT * FROM jobs WHERE id = ?", job)[0])


def active(workspace: Workspace) -> list[Job]:
    """Queued and running jobs, first in line first. Those whose process is gone become dead."""
    alive = []
    for row in workspace.query(f"SELECT * FROM jobs WHERE {_ACTIVE} ORDER BY id"):
        job = Job(*row)
        # Start times are derived from the boot time, which clock adjustments can nudge.
        if abs(_birth(job.pid) - job.born) < 5:
            alive.append(job)
        else:
            workspace.query(
                f"UPDATE jobs SET status = 'dead', message = ? WHERE id = ? AND {_ACTIVE}",
                "Its process died. What it had finished is kept.",
                job.id,
            )
    return alive


def latest(workspace: Workspace, kind: str, subject: str) -> Job | None:
    active(workspace)
    sql = "SELECT * FROM jobs WHERE kind = ? AND subject = ? ORDER BY id DESC LIMIT 1"
    return next((Job(*row) for row in workspace.query(sql, kind, subject)), None)


def cancel(workspace: Workspace, job: int) -> None:
    _update(workspace, job, cancel=1)


def set_result(workspace: Workspace, job: int, result: str | None) -> None:
    _update(workspace, job, result=result)


def _add(db: Any, kind: str, title: str, subject: str, payload: str) -> int:
    sql = "INSERT INTO jobs (kind, title, subject, payload, pid, born) VALUES (?, ?, ?, ?, ?, ?)"
    own = os.getpid()
    return int(db.execute(sql, (kind, title, subject, payload, own, _birth(own))).lastrowid)


def _update(workspace: Workspace, job: int, **fields: Any) -> None:
    assignments = ", ".join(f"{name} = ?" for name in fields)
    workspace.query(f"UPDATE jobs SET {assignments} WHERE id = ?", *fields.values(), job)


def _birth(pid: int) -> float:
    """When a live process started, so that a reused process id is not mistaken for it."""
    try:
        process = psutil.Process(pid)
        return 0.0 if process.status() == psutil.STATUS_ZOMBIE else float(process.create_time())
    except psutil.NoSuchProcess:
        return 0.0
