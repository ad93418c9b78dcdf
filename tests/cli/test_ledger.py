import json

import pandas as pd
from typer.testing import CliRunner

import churn_core
from churn_core.cli.main import cli
from tests.workflows.company import ID, customers

WORKLIST = "worklist --model m --value 900 --preventable .5 --acceptance .5 --cost 1 --capacity 8"


def churn(command):
    return CliRunner().invoke(cli, command.split())


def told(command):
    return json.loads(churn(f"{command} --json").stdout)


def test_a_failed_write_does_not_strand_a_campaign(tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.chdir(tmp_path)
    churn_core.train(customers(), name="m", learner="lr", calibration="none")
    with monkeypatch.context() as patch:
        patch.setattr("churn_core.data.export.write", full_disk)
        failed = churn(f"{WORKLIST} --campaign c --offer a --offer b --explore .2 --out calls.csv")
    assert "churn campaigns --export c" in str(failed.exception)
    assert churn("campaigns --export c --out calls.csv --control-out held.csv").exit_code == 0
    calls, held = pd.read_csv("calls.csv"), pd.read_csv("held.csv")
    assert (len(calls), len(held), set(calls.offer)) == (8, 2, {"a", "b"})

    assert told(f"do-not-contact --model m --id {calls[ID][0]} --dry-run")["listed"] == []
    number = told(f"do-not-contact --model m --id {calls[ID][0]}")["change"]
    assert len(churn_core.campaigns(export="c")) == 7
    [change] = told(f"changes --model m --withdraw {number}")["changes"]
    assert change["state"].startswith("withdrawn")
    assert told("outcomes held.csv --campaign c --absent stayed --dry-run")["effect"] == 1
    assert told("campaigns --close c")["campaigns"][0]["state"] == "closed"
