"""Frozen worklists. They hold copies of all they need, so no model or dataset is referenced."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

import pandas as pd

from churn_core._types import Value
from churn_core.data.wording import quoted
from churn_core.errors import ChurnError
from churn_core.retention.value import Assumptions
from churn_core.workspace.datasets import Dataset
from churn_core.workspace.store import Workspace, now

CONTACT, CONTROL = "contact", "control"
STATUSES = ("to call", "no answer", "call back", "reached", "not interested", "left")
UNFINISHED = STATUSES[:3]
QUEUE_FIELDS = ("status", "owner", "callback", "offer", "accepted", "notes")
OUTCOME_FIELDS = ("churned", "contacted", "accepted", "realised_value")


class Terms(Value):
    model: str
    id_column: str
    assumptions: Assumptions
    control: float
    seed: int
    frozen_on: date
    read_out: date
    author: str
    synthetic: bool = False


@dataclass(frozen=True)
class Edit:
    """``seen`` is the value that the editor had on screen."""

    customer: str
    field: str
    seen: Any
    value: Any


@dataclass(frozen=True)
class Campaign:
    workspace: Workspace
    name: str
    lineage: str
    terms: Terms
    closed: bool

    def members(self) -> pd.DataFrame:
        """The queue and outcome fields, best customer first; ``frozen`` is as listed, in JSON."""
        with self.workspace.connect() as db:
            sql = "SELECT * FROM members WHERE campaign = ? ORDER BY position"
            table = pd.read_sql_query(sql, db, params=(self.name,))
        return table.astype(dict.fromkeys(OUTCOME_FIELDS, float))

    def changes(self) -> pd.DataFrame:
        with self.workspace.connect() as db:
            sql = (
                "SELECT datetime(at) AS time_utc, author, customer, field, CAST(old AS TEXT) AS "
                "old, "
                "CAST(new AS TEXT) AS new FROM changes WHERE campaign = ? ORDER BY rowid DESC"
            )
            return pd.read_sql_query(sql, db, params=(self.name,))

    def edit(self, edits: Iterable[Edit], author: str) -> list[Edit]:
        """Apply edits cell by cell, and return those that met someone else's change.

        Two notes are both kept. In any other field the earlier change stands, and the later
        one is logged as not applied.
        """
        refused = []
        with self.workspace.transaction() as db:
            for edit in edits:
                if edit.field not in QUEUE_FIELDS or (
                    edit.field == "status" and edit.value not in STATUSES
                ):
                    raise ChurnError(f'"{edit.value}" cannot be recorded as {edit.field}.')
                row = self._member(db, edit.customer)
                if row is None or row["arm"] == CONTROL:
                    raise ChurnError(
                        f'"{edit.customer}" is not in the contact group: do not contact.'
                    )
                current = row[edit.field]
                if current in (edit.seen, edit.value):
                    self._set(db, row, edit.field, edit.value, author)
                elif edit.field == "notes":
                    self._set(
                        db, row, "notes", "\n".join(filter(None, (current, edit.value))), author
                    )
                else:
                    self._log(db, row, edit.field, f"{edit.value} (not applied)", author)
                    refused.append(edit)
        return refused

    def record(self, outcomes: pd.DataFrame, author: str) -> int:
        """Store the known cells of ``outcomes``, indexed by customer; returns how many changed."""
        changed = 0
        with self.workspace.transaction() as db:
            for customer, cells in outcomes.to_dict("index").items():
                row = self._member(db, customer)
                for field in OUTCOME_FIELDS:
                    if pd.notna(cells.get(field)):
                        value = cells[field] if field == "realised_value" else int(cells[field])
                        changed += self._set(db, row, field, value, author)
                if (
                    cells.get("churned") == 1
                    and row["arm"] == CONTACT
                    and row["status"] in UNFINISHED
                ):
                    self._set(db, row, "status", "left", author)
        return changed

    def close(self, author: str) -> None:
        self.workspace.query("UPDATE campaigns SET closed = 1 WHERE name = ?", self.name)
        self.workspace.log(author, f"Closed campaign {self.name}")

    def _member(self, db: sqlite3.Connection, customer: str) -> Any:
        sql = "SELECT * FROM members WHERE campaign = ? AND customer = ?"
        return db.execute(sql, (self.name, customer)).fetchone()

    def _set(self, db: sqlite3.Connection, row: Any, field: str, value: Any, author: str) -> bool:
        if row[field] == value:
            return False
        sql = f"UPDATE members SET {field} = ? WHERE campaign = ? AND customer = ?"
        db.execute(sql, (value, self.name, row["customer"]))
        self._log(db, row, field, value, author)
        return True

    def _log(self, db: sqlite3.Connection, row: Any, field: str, value: Any, author: str) -> None:
        entry = (self.name, now(), author, row["customer"], field, row[field], value)
        db.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?)", entry)


def check_name(workspace: Workspace, name: str) -> None:
    if not name.strip():
        raise ChurnError("A campaign needs a name.")
    if workspace.query("SELECT 1 FROM campaigns WHERE name = ?", name.strip()):
        raise ChurnError(f'There is already a campaign "{name}". Choose another name.')


def create(
    dataset: Dataset, name: str, terms: Terms, listed: pd.DataFrame, control: Iterable[bool]
) -> Campaign:
    workspace, name = dataset.workspace, name.strip()
    records = json.loads(listed.to_json(orient="records", date_format="iso", double_precision=15))
    rows = [
        (
            name,
            str(record[terms.id_column]),
            position,
            CONTROL if held else CONTACT,
            json.dumps(record),
            None if held else record.get("agent"),
        )
        for position, (record, held) in enumerate(zip(records, control, strict=True))
    ]
    with workspace.transaction() as db:
        # Checked under the write lock, so that two people cannot freeze the same customers.
        check_name(workspace, name)
        if taken := {row[1] for row in rows} & in_open_campaigns(dataset, CONTROL).keys():
            raise ChurnError(
                f"Customer {quoted(taken, 3)} just joined a control group. Reload the list."
            )
        db.execute(
            "INSERT INTO campaigns VALUES (?, ?, ?, ?, 0)",
            (name, dataset.lineage, dataset.base, terms.model_dump_json()),
        )
        db.executemany(
            "INSERT INTO members (campaign, customer, position, arm, frozen, owner) VALUES (?, ?, "
            "?, ?, ?, ?)",
            rows,
        )
    workspace.log(terms.author, f"Froze campaign {name}")
    return find(workspace, name)


def everything(workspace: Workspace) -> list[Campaign]:
    """The latest first."""
    return [
        Campaign(
            workspace,
            row["name"],
            row["lineage"],
            Terms.model_validate_json(row["terms"]),
            bool(row["closed"]),
        )
        for row in workspace.query("SELECT * FROM campaigns ORDER BY rowid DESC")
    ]


def of_dataset(dataset: Dataset) -> list[Campaign]:
    return [c for c in everything(dataset.workspace) if c.lineage == dataset.lineage]


def find(workspace: Workspace, name: str) -> Campaign:
    campaigns = {campaign.name: campaign for campaign in everything(workspace)}
    if name not in campaigns:
        remedy = f"There are {quoted(campaigns, 10)}." if campaigns else "Freeze a worklist first."
        raise ChurnError(f'There is no campaign "{name}". {remedy}')
    return campaigns[name]


def open_names(dataset: Dataset) -> tuple[str, ...]:
    """Members never change, so these names identify who is taken."""
    sql = "SELECT name || ':' || rowid FROM campaigns WHERE base = ? AND NOT closed"
    return tuple(row[0] for row in dataset.workspace.query(sql, dataset.base))


def in_open_campaigns(dataset: Dataset, arm: str) -> dict[str, str]:
    """The campaign of each customer in this arm of an open one."""
    sql = (
        "SELECT customer, name FROM members JOIN campaigns ON campaign = name "
        "WHERE base = ? AND NOT closed AND arm = ?"
    )
    return {row[0]: row[1] for row in dataset.workspace.query(sql, dataset.base, arm)}
