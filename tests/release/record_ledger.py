"""Record a format 1 workspace with weekly uploads, outcomes, edits and a do-not-contact list.

The release did these on pages alone, so this uses its private modules. Run it with d7dce9d
installed: ``python tests/release/record_ledger.py``.
"""

import json
import os
import tempfile
from pathlib import Path

import pandas as pd
from churn_core.workflows.score import Incoming
from record import MONEY, customers

import churn_core
from churn_core.data.options import ReadOptions
from churn_core.workflows import later_files, worklist
from churn_core.workflows.population import Population
from churn_core.workspace import backup, batches, campaigns, models
from churn_core.workspace.store import Workspace

FIELDS = [*dict.fromkeys((*campaigns.QUEUE_FIELDS, *campaigns.OUTCOME_FIELDS))]


def play(folder):
    def saved(table, name):
        table.to_csv(folder / name, index=False)
        return folder / name

    def upload(name, gone):
        table = active[~active.customer_id.isin(gone)]
        file = Incoming((saved(table, name),), ReadOptions())
        later_files.take_in(stored, file, later_files.Weekly(True, "mia"))

    known = customers(200)
    active = known[known.churned == "no"].drop(columns="churned")
    churn_core.train(saved(known, "known.csv"), name="m", learner="lr", window_days=90)
    stored = models.find(Workspace.open(), "m")
    calls, controls = churn_core.worklist(
        model="m", campaign="Spring", agents=["ann", "bo"], **MONEY | {"cost": 1}
    )
    calls, controls = list(calls.customer_id), list(controls.customer_id)
    others = [one for one in active.customer_id if one not in calls + controls]
    worklist.save_do_not_contact(stored.dataset, [*others[:3], "nobody"], "mia")
    campaign, edit = campaigns.find(stored.workspace, "Spring"), campaigns.Edit
    campaign.edit([edit(calls[0], "status", "to call", "reached")], "ann")
    campaign.edit([edit(calls[0], "status", "to call", "no answer")], "bo")
    campaign.edit([edit(calls[1], "owner", "bo", None), edit(calls[1], "notes", None, "Hm")], "bo")
    upload("week 1.csv", [calls[2], controls[0], others[5]])
    upload("week 2.csv", [*calls[2:4], controls[0], *others[5:8]])
    told = {"customer_id": calls[4:6], "churned": ["yes", "no"], "accepted": ["no", "yes"]}
    churn_core.outcomes(saved(pd.DataFrame(told), "told.csv"), campaign="Spring")
    people = Population.current(stored)
    return {
        "members": json.loads(campaign.members().set_index("customer")[FIELDS].to_json()),
        "changes": len(campaign.changes()),
        "weeks": [[b.name, b.summary.leavers] for b in batches.of_dataset(stored.dataset)],
        "listed": list(worklist.do_not_contact(stored.dataset)),
        "active": list(people.ids[people.active]),
        "calls": calls,
    }


if __name__ == "__main__":
    out = Path(__file__).with_name("ledger")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CHURN_WORKSPACE"] = f"{scratch}/workspace"
        shown = play(Path(scratch))
        backup.back_up(Workspace.open(), out / "backup.zip")
    (out / "shown.json").write_text(json.dumps(shown) + "\n")
