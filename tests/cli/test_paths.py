import pytest
from typer.testing import CliRunner

from churn_core import ChurnError
from churn_core.cli.main import cli

MONEY = "--value 9 --preventable 0.5 --acceptance 0.5 --cost 1"


def refusal(command):
    error = CliRunner().invoke(cli, command).exception
    assert isinstance(error, ChurnError), error
    return str(error)


@pytest.mark.parametrize(
    "command",
    [
        "score week.csv --model m --out week.csv",
        "score week.csv --model m --out folder/../week.csv",
        "score week.csv --model m --out link.csv",
        "backup week.csv",
        "score week.csv --model m --out=~/week.csv",
        "score other.csv --also week.csv --model m --out week.csv",
        f"worklist --model m --file week.csv --out week.csv {MONEY}",
        f"worklist --model m --file week.csv --out a.csv --control-out week.csv {MONEY}",
        f"worklist --model m --campaign c --out a.csv --control-out ./a.csv {MONEY}",
    ],
)
def test_no_output_overwrites_an_input_or_another_output(command, save, tmp_path, monkeypatch):
    week = save("id\n1\n", "week.csv")
    (tmp_path / "link.csv").hardlink_to(week)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert "a name of its own" in refusal(command)
    assert week.read_text() == "id\n1\n"


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        ("score week.csv --model m --out scores.json", ".csv, .parquet or .xlsx"),
        (f"worklist --model m --out list {MONEY}", ".csv, .parquet or .xlsx"),
        ("report --model m --out report.pdf", ".html, .htm or .pptx"),
    ],
)
def test_an_unknown_extension_is_refused_before_any_work(command, remedy):
    assert refusal(command).endswith(f"End it in {remedy}.")


def test_a_backup_may_have_any_name_and_replace_the_last(tmp_path):
    command = ["backup", str(tmp_path / "nightly.bak")]
    assert [CliRunner().invoke(cli, command).exit_code for _ in range(2)] == [0, 0]
