"""What the release's pages showed of a workspace is what its ledger now derives."""

import json
from pathlib import Path

import pytest

import churn_core
from churn_core.workflows.actor import Actor
from churn_core.workflows.population import Population
from churn_core.workflows.retain import call_queue
from churn_core.workspace import backup, batches, campaigns, models

FOLDER = Path(__file__).with_name("ledger")
SHOWN = json.loads((FOLDER / "shown.json").read_text())


@pytest.fixture
def migrated(workspace_folder):
    workspace = backup.restore(FOLDER / "backup.zip", workspace_folder)
    return models.find(workspace, "m"), campaigns.find(workspace, "Spring")


def test_batches_outcomes_edits_and_the_list_all_survive(migrated):
    stored, campaign = migrated
    members = campaign.members().set_index("customer")
    # Derived now, and blank then: that a customer who was reached was contacted.
    assert members.contacted[SHOWN["calls"][0]] == 1
    members.loc[SHOWN["calls"][0], "contacted"] = None
    # A control has no call, so nobody sees their status.
    members.loc[members.arm == "control", "status"] = "to call"
    assert json.loads(members[list(SHOWN["members"])].to_json()) == SHOWN["members"]
    assert len(call_queue.change_log(campaign, Actor.local())) == SHOWN["changes"]
    assert [[b.name, b.summary.leavers] for b in batches.lists(stored.dataset)] == SHOWN["weeks"]
    assert churn_core.do_not_contact(model="m")["listed"] == SHOWN["listed"]
    people = Population.current(stored)
    assert set(SHOWN["active"]) - set(people.ids[people.active]) == {SHOWN["calls"][4]}
    assert set(members.propensity) == {0.8, 0.2}


def test_the_releases_uploads_can_be_withdrawn(migrated):
    stored, campaign = migrated
    numbers = {row["source"]: row["number"] for row in churn_core.changes(model="m")["changes"]}
    churn_core.changes(model="m", withdraw=numbers["week 2"])
    churned = campaign.members().set_index("customer").churned
    assert list(churned[SHOWN["calls"][2:5]]) == [1, 0, 1]
    assert Population.current(stored).batch.name == "week 1"
