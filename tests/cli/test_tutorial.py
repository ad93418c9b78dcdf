import re
import shlex

import pandas as pd
import pptx
from typer.testing import CliRunner

from churn_core.cli.main import cli
from churn_core.workspace import campaigns
from tests.driving import ROOT

SAMPLE = "assets/samples/shop.csv.gz"


def test_the_tutorial_runs_as_written(tmp_path, monkeypatch, workspace):
    """With a fifth of the sample's customers, to be quick."""
    log = pd.read_csv(ROOT / SAMPLE)
    log = log[log.customer_id.isin(log.customer_id.unique()[::5])]
    (tmp_path / SAMPLE).parent.mkdir(parents=True)
    log.to_csv(tmp_path / SAMPLE, index=False)
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    for line in "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).splitlines():
        program, *arguments = shlex.split(line)
        result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
        assert (program, result.exit_code) == ("churn", 0), result.output

    orders = log.query("quantity > 0")
    came_back = orders.customer_id[orders.order_date.between("2025-04-01", "2025-06-29")]
    members = campaigns.find(workspace, "Spring").members()
    assert list(members.churned == 0) == list(members.customer.isin(came_back))
    calls = pd.read_csv("calls.csv")
    assert list(calls.customer_id) == list(members.customer[members.arm == "contact"])
    assert set(pd.read_csv("scores.csv").as_of) == {"2025-06-30"}
    assert 8 <= len(pptx.Presentation("deck.pptx").slides) <= 12
