"""Eight weeks of the routine against PostgreSQL, beside a calculation that does without it.

Only what is drawn by lot is taken from the product: the folds, and the campaign's two groups.
"""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from statsmodels.stats.proportion import confint_proportions_2indep
from typer.testing import CliRunner

from churn_core.cli.main import cli
from churn_core.workspace import models
from tests.driving import CHURN, running, wait_for
from tests.postgres import PASSWORD
from tests.ui.test_pages import local_server, opened  # noqa: F401

FEATURES = ["Tenure Weeks", "Fee"]
# Holds a writer after it has deleted the old rows and copied the new, and before it commits.
TRAP = """
    CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
    CREATE TRIGGER wait AFTER INSERT ON scores EXECUTE FUNCTION wait();
    SELECT pg_advisory_lock(1)"""


class Company:
    """Customers join, age and leave. Short tenure drives them away, and a call holds them."""

    def __init__(self, postgres):
        self.postgres, self.rng = postgres, np.random.default_rng(0)
        self.table = self._newcomers(0, 500).assign(**{FEATURES[0]: self.rng.integers(1, 99, 500)})
        self._leave(1.0, ())
        self.publish(self.table)

    def next_week(self, called=()):
        self.table.loc[~self.table.churned, FEATURES[0]] += 1
        self._leave(0.1, called)
        self.table = pd.concat(
            [self.table, self._newcomers(len(self.table), 15)], ignore_index=True
        )
        self.publish(self.table)

    def publish(self, table):
        self.postgres.load("Customers", table.sample(frac=1, random_state=0), Fee="numeric(6, 2)")

    def _newcomers(self, first, count):
        ids = 2**55 + np.arange(first, first + count)
        fees = self.rng.uniform(10, 90, count).round(2)
        columns = {"customer_id": ids, FEATURES[0]: 0, "Fee": fees, "phone": [f"0{n}" for n in ids]}
        return pd.DataFrame(columns).assign(churned=False)

    def _leave(self, pace, called):
        risk = pace * expit(0.02 * self.table.Fee - 0.05 * self.table[FEATURES[0]])
        risk *= np.where(self.table.customer_id.isin(called), 0.3, 1)
        self.table["churned"] |= self.rng.random(len(risk)) < risk


def plain_model(table, folds):
    """A function from customers to risk: by the fold that left them out, else by all folds."""
    pipelines = [
        make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10)).fit(
            table[FEATURES][folds != fold], table.churned[folds != fold]
        )
        for fold in np.unique(folds)
    ]

    def risk(customers):
        log_odds = np.array([model.decision_function(customers[FEATURES]) for model in pipelines])
        known = log_odds[folds, np.arange(len(folds))]
        return expit(np.append(known, log_odds[:, len(folds) :].mean(axis=0)))

    return risk


def churn(*arguments, status=0):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    assert PASSWORD not in result.output
    return json.loads(result.stdout) if "--json" in arguments else None


def kill_while_writing(postgres, command):
    with postgres.connect() as holder:
        holder.execute(TRAP)
        with running([*CHURN, *command], stderr=subprocess.DEVNULL):
            wait_for(lambda: len(postgres.select("SELECT 1 FROM pg_locks WHERE NOT granted")))


def start_campaign(postgres, url):
    """The ids of those to call, and of the controls, as the database has them."""
    money = "--value 900 --preventable 0.7 --acceptance 1 --cost 1 --capacity 90"
    lists = f"--out {url} --out-table calls --control-out {url} --control-table controls"
    churn(*f"worklist --model m --campaign Spring --control 0.4 {money} {lists}".split())
    return [
        list(postgres.select(f"SELECT * FROM {name}").customer_id) for name in ("calls", "controls")
    ]


def check_effect(url, table, called, controls):
    """Returns the effect, once the product's has been found equal to it."""
    # The agents' sheet says only who was reached: the outcomes came with the weekly feeds.
    sheet = "SELECT customer_id, true AS contacted FROM calls"
    measured = churn("outcomes", url, "--query", sheet, "--campaign", "Spring", "--json")
    left = [table.churned[table.customer_id.isin(group)] for group in (controls, called)]
    counts = [figure for group in left for figure in (group.sum(), len(group))]
    effect = left[0].mean() - left[1].mean()
    assert [measured[key] for key in ("effect", "effect_low", "effect_high")] == pytest.approx(
        [effect, *confint_proportions_2indep(*counts, method="newcomb")]
    )
    return effect


def check_pages(expected_leavers, saved, log):
    def figure(page, label):
        return next(metric.value for metric in opened(page).metric if metric.label == label)

    assert figure("", "Expected to leave") == f"{expected_leavers:.0f}"
    assert figure("Outcomes", "Customers saved") == f"{saved:.0f}"
    shown = opened("Monitor").table[0].value[::-1]
    assert list(zip(shown.Result, shown.Left, strict=True)) == log


@pytest.mark.usefixtures("local_server")
def test_eight_weeks(postgres, workspace, monkeypatch):
    monkeypatch.setenv("CHURN_DATABASE_CRM", postgres.url)
    url, company = postgres.url.replace(f":{PASSWORD}", ""), Company(postgres)
    plain = ("--learner", "lr", "--calibration", "none", "--holdout", 0)
    churn("train", url, "--table", "Customers", "--name", "m", "--window-days", 70, *plain)
    stored = models.find(workspace, "m")
    order = stored.dataset.prepared.table.customer_id.astype(int).argsort()
    risk = plain_model(company.table, stored.folds[order, 0])
    refresh = ["refresh", "--model", "m", "--out", url, "--out-table", "scores", "--keep", "phone"]
    refresh += ["--reasons", "0", "--no-challenger", "--json"]

    def scores():
        return postgres.select("SELECT * FROM scores ORDER BY customer_id")

    called, controls, log = [], [], []
    for week in range(1, 9):
        before = company.table.copy()
        company.next_week(called)
        table = company.table
        if week == 4:
            last_good = scores()
            company.publish(table[:200])
            assert churn(*refresh, status=3)["findings"][0]["code"] == "feed_cut_short"
            pd.testing.assert_frame_equal(scores(), last_good)
            company.publish(table)
            log.append(("rejected", ""))
        if week == 6:
            last_good = scores()
            kill_while_writing(postgres, refresh)
            pd.testing.assert_frame_equal(scores(), last_good)
            log.append(("interrupted", ""))

        result, written = churn(*refresh), scores()
        log.append(("updated", str(table.churned.sum() - before.churned.sum())))
        flagged, was = (risk(t) >= stored.spec.threshold for t in (table, before))
        newly = flagged & ~np.pad(was, (0, 15)) & ~table.churned
        assert (result["customers"], result["newly_at_risk"]) == (len(table), newly.sum())
        assert written[["customer_id", "phone"]].equals(table[["customer_id", "phone"]])
        np.testing.assert_allclose(written.churn_probability, risk(table), atol=1e-4)
        barred = table.churned | table.customer_id.isin([*called, *controls])
        assert written.do_not_contact.tolist() == barred.tolist()

        if week == 2:
            called, controls = start_campaign(postgres, url)
    assert churn(*refresh)["status"] == "unchanged"
    log.append(("unchanged", ""))

    effect = check_effect(url, table, called, controls)
    check_pages(risk(table)[~table.churned].sum(), effect * len(called), log)
    files = [path for path in workspace.root.rglob("*") if path.is_file()]
    assert not any(PASSWORD.encode() in path.read_bytes() for path in files)
