"""The command's contract, through the real executable where it matters."""

import json
import re
import subprocess
from functools import partial

import pandas as pd
import pytest
from typer.testing import CliRunner

import churn_core
from churn_core.cli.main import cli
from churn_core.workflows.population import Population
from churn_core.workflows.understand import drivers
from tests.driving import CHURN


def churn(*arguments):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def test_the_public_surface_is_what_the_docs_list():
    assert churn_core.__all__ == [
        "ChurnError", "drift", "explain_customer", "explanation_quality", "inspect", "outcomes",
        "run_study", "score", "train", "worklist", "write_report",
    ]  # fmt: skip
    assert all(getattr(churn_core, name).__doc__ for name in churn_core.__all__)


def test_inspect_stores_nothing(save, bank_sample, workspace_folder):
    path = save(bank_sample.table)
    result = churn("inspect", path, "--exclude", "gender", "--json")
    assert (result["rows"], result["positive"], result["churners"]) == (
        1500,
        ["1"],
        bank_sample.table.Exited.sum(),
    )
    columns = {column["name"]: column for column in result["columns"]}
    assert columns["Age"] == {
        "name": "Age",
        "kind": "number",
        "role": "feature",
        "missing": 0,
        "mean": pytest.approx(bank_sample.table.Age.mean()),
    }
    assert [columns[name]["role"] for name in ("CustomerId", "Gender", "Exited")] == [
        "id",
        "excluded",
        "target",
    ]
    assert "CreditScore" in churn("inspect", path)
    assert not workspace_folder.exists()


def test_the_commands_from_training_to_outcomes(save, bank_sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path, table = save(bank_sample.table), bank_sample.table
    trained = churn(
        "train",
        path,
        "--name",
        "m",
        "--learner",
        "lightgbm",
        "--treatment",
        "smote",
        "--calibration",
        "beta",
        "--json",
    )
    assert (trained["calibration"], len(trained["features"])) == ("beta", 13)
    assert set(trained["holdout"]) == {
        "roc_auc",
        "pr_auc",
        "brier",
        "ece",
        "f1",
        "precision",
        "recall",
        "accuracy",
    }

    for name, read in (
        ("s.csv", pd.read_csv),
        ("s.parquet", pd.read_parquet),
        ("s.xlsx", partial(pd.read_excel, engine="openpyxl")),
    ):
        churn(
            "score",
            save(table.drop(columns="Exited"), "new.csv"),
            "--model",
            "m",
            "--out",
            name,
            "--reasons",
            1,
        )
        scores = read(name)
        assert list(scores) == [
            "CustomerId",
            "churn_probability",
            "flagged",
            "reason_1",
            "model",
            "as_of",
        ]
        assert list(scores.CustomerId.astype(int)) == list(table.CustomerId)

    card = churn("explain", "--model", "m", "--customer", table.CustomerId[7], "--json")
    assert card["probability"] == pytest.approx(scores.churn_probability[7])
    assert set(card["shap"]["values"]) == set(card["lime"]["weights"]) == set(trained["features"])
    monkeypatch.setattr(drivers, "QUALITY_CUSTOMERS", 2)
    quality = churn("explain", "--model", "m", "--quality", "--json")
    assert quality["faithful"]["fidelity"] > quality["classic"]["fidelity"] > 0

    money = [
        "--value-column",
        "EstimatedSalary",
        "--preventable",
        0.5,
        "--acceptance",
        0.5,
        "--cost",
        50,
    ]
    churn(
        "worklist",
        "--model",
        "m",
        "--out",
        "w.csv",
        *money,
        "--budget",
        1000,
        "--contact",
        "Surname",
        "--campaign",
        "c",
        "--control",
        0.5,
        "--control-out",
        "k.csv",
    )
    contacts, controls = pd.read_csv("w.csv"), pd.read_csv("k.csv")
    assert len(contacts) == 20
    assert list(contacts)[:8] == [
        "CustomerId",
        "Surname",
        "churn_probability",
        "customer_value",
        "expected_net_value",
        "rule",
        "action",
        "reason_1",
    ]
    told = pd.concat(
        [contacts[["CustomerId"]].assign(churned=0), controls[["CustomerId"]].assign(churned=1)]
    )
    assert churn("outcomes", save(told, "o.csv"), "--campaign", "c", "--json")["effect"] == 1
    assert churn("drift", "new.csv", "--model", "m", "--json")["drifted"] is False
    assert (
        churn("train", path, "--name", "m", "--learner", "lr", "--holdout", 0, "--json")["holdout"]
        is None
    )
    churn("report", "--model", "m", "--out", "r.html")
    assert [m["model"] for m in churn("models", "--delete", "m@2", "--json")["models"]] == ["m@1"]


def test_study_writes_its_two_tables(save, bank_sample, tmp_path):
    churn(
        "study",
        save(bank_sample.table),
        "--out",
        tmp_path / "s",
        "--learners",
        "knn,lr",
        "--treatments",
        "none,class_weight",
        "--folds",
        3,
    )
    folds, comparisons = (
        pd.read_csv(tmp_path / "s" / name) for name in ("folds.csv", "comparisons.csv")
    )
    assert " ".join(folds.columns[:15]) == (
        "learner treatment repeat fold status accuracy precision recall f1 roc_auc pr_auc "
        "brier threshold params seconds"
    )
    assert dict(folds.status.value_counts()) == {"ok": 9, "not_applicable": 3}
    assert (
        " ".join(comparisons.columns[:9])
        == "a b metric mean_difference p_wilcoxon p_holm cohens_dz rank_biserial p_corrected_t"
    )
    assert set(comparisons.a) == {
        "/".join(folds.groupby(["learner", "treatment"]).f1.mean().idxmax())
    }


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train {} --name m", "Choose the target column"),
        ("train {} --name m --target nope", 'no column "nope"'),
        ("train {} --name m --learner catboost", "Unknown learner"),
        ("train {} --name m --holdout 2", "Holdout cannot be 2"),
        ("score {} --model m --out s.csv", 'no model "m"'),
        ("inspect {} --encoding klingon", "not an encoding"),
    ],
)
def test_a_users_mistake_exits_2_with_one_message(save, arguments, cause):
    done = subprocess.run(
        [*CHURN, *arguments.format(save("a,b\n1,x\n2,y\n")).split()], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_the_report_stands_alone_and_names_no_one_unless_asked(demo_model, tmp_path):
    demo_model.workspace.set_setting("preferences", {"company": "<b>Acme</b>", "currency": "€"})
    churn("report", "--model", "telecom sample", "--out", tmp_path / "r.html")
    text = (tmp_path / "r.html").read_text(encoding="utf-8")
    body = text[text.index("<body>") :]
    assert (tmp_path / "r.html").stat().st_size < 10_000_000
    assert not re.search(
        r"<(script|link|img)[^>]* (src|href)=\"http",
        re.sub(r"<script>.*?</script>", "", text, flags=re.S),
    )
    assert "&lt;b&gt;Acme" in body
    assert re.search(r"€\d", body)
    assert len(re.findall("<h2>", body)) == 10
    assert not re.search(r"T-\d{7}", body)
    churn("report", "--model", "telecom sample", "--out", tmp_path / "r.html", "--customers", 3)
    named = re.findall(r"T-\d{7}", (tmp_path / "r.html").read_text(encoding="utf-8"))
    assert len(set(named) & set(Population(demo_model).ids)) == 3
