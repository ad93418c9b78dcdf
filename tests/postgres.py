"""A PostgreSQL server of one's own, for tests and benchmarks."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import psycopg

PASSWORD = "tr0ub4dor-horse"
_TYPES = {"i": "bigint", "f": "double precision", "b": "boolean", "M": "date"}


def programs():
    """The folder with ``initdb``, which Debian keeps off the PATH, or None."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")]
    return Path(found[0]).parent if found[0] else None


@dataclass(frozen=True)
class Postgres:
    port: int

    @property
    def url(self):
        return f"postgresql://churn:{PASSWORD}@127.0.0.1:{self.port}/postgres"

    def connect(self):
        return psycopg.connect(self.url, autocommit=True)

    def run(self, statement):
        with self.connect() as connection:
            connection.execute(statement)

    def select(self, query):
        with self.connect() as connection:
            cursor = connection.execute(query)
            return pd.DataFrame(cursor.fetchall(), columns=[c.name for c in cursor.description])

    def load(self, name, table, **types):
        """Replace a table with a DataFrame's rows. ``types`` overrides columns' SQL types."""
        columns = ", ".join(
            f'"{column}" {types.get(column, _TYPES.get(dtype.kind, "text"))}'
            for column, dtype in table.dtypes.items()
        )
        self.run(f'DROP TABLE IF EXISTS "{name}"; CREATE TABLE "{name}" ({columns})')
        with (
            self.connect() as connection,
            connection.cursor().copy(f'COPY "{name}" FROM STDIN (FORMAT csv)') as copy,
        ):
            copy.write(table.to_csv(index=False, header=False))


@contextmanager
def server():
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        postgres = Postgres(probe.getsockname()[1])
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)
        options = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        setup = "-D data -U churn --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync"
        subprocess.run([programs() / "initdb", *setup.split()], check=True, **options)
        settings = f"-D data -F -h 127.0.0.1 -p {postgres.port} -k {folder}"
        with subprocess.Popen(
            [programs() / "postgres", *settings.split()], stderr=subprocess.DEVNULL, **options
        ) as process:
            try:
                _wait_for(postgres, process)
                yield postgres
            finally:
                process.send_signal(signal.SIGINT)


def _wait_for(postgres, process):
    while process.poll() is None:
        try:
            return postgres.run("SELECT 1")
        except psycopg.OperationalError:
            time.sleep(0.05)
    raise RuntimeError(f"PostgreSQL exited with {process.returncode}")
