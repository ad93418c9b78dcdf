"""The routine on an order log: from files that overlap, and from a table that grows."""

import shutil

import pandas as pd
import pytest

import churn_core
from churn_core.data.samples import shop
from churn_core.workspace import batches, models
from churn_core.workspace.store import Workspace

ORDERS = shop.generate(300).query("order_date >= '2024-10-01'").assign(rep="Ann")
TRAINED = pd.Timestamp("2025-05-19")
TRAINING = {"name": "m", "learner": "lr", "window_days": 28, "exclude": ["rep"]}


def until(week, since=-99):
    first, last = (TRAINED + pd.Timedelta(weeks=weeks) for weeks in (since, week))
    return ORDERS[ORDERS.order_date.between(first, last, "right")]


def changed(week, **changes):
    """The whole log, with something done to the rows of its last week."""
    return pd.concat([until(week - 1), until(week, week - 1).assign(**changes)])


@pytest.fixture(scope="module")
def _trained(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHURN_WORKSPACE", str(folder := tmp_path_factory.mktemp("log")))
        churn_core.train(until(0), **TRAINING)
    return folder


@pytest.fixture
def model(_trained, workspace_folder):
    shutil.copytree(_trained, workspace_folder)
    return models.find(Workspace.open(), "m")


def test_an_overlapping_export_scores_as_the_whole_log_does(model, tmp_path):
    routine = {"model": "m", "out": tmp_path / "s.parquet", "reasons": 0}
    statuses = [churn_core.refresh(until(1, -1), **routine)["status"] for _ in range(2)]
    assert statuses == ["updated", "unchanged"]
    expected = churn_core.score(until(1), model="m", reasons=0)
    pd.testing.assert_frame_equal(pd.read_parquet(routine["out"]), expected)


@pytest.mark.parametrize(
    ("broken", "code"),
    [
        (until(-1), "feed_stale"),
        (pd.concat([until(1)] * 2), "feed_doubled"),
        (pd.concat([until(1, 0)] * 2), "feed_doubled"),
        (until(2, 0).query("customer_id < 'C10060'"), "feed_cut_short"),
        (changed(1, unit_price=None), "column_blank"),
        (changed(1, unit_price=lambda own: own.unit_price * 100), "column_rescaled"),
    ],
)
def test_a_broken_log_is_rejected(model, broken, code):
    result = churn_core.refresh(broken, model="m")
    assert (result["status"], result["findings"][0]["code"]) == ("rejected", code)
    assert batches.lists(model.dataset) == []


def test_a_growing_table_is_refreshed_and_challenged_where_it_is(postgres, monkeypatch):
    postgres.load("orders", until(0))
    churn_core.train(postgres.url, table="orders", **TRAINING)
    monkeypatch.setenv("CHURN_DATABASE_SHOP", postgres.url)
    routine = {"model": "m", "out": postgres.url, "out_table": "scores", "keep": ["rep"]}

    postgres.load("orders", until(1)[::2])
    assert churn_core.refresh(**routine)["findings"][0]["code"] == "feed_cut_short"
    postgres.load("orders", changed(4, rep="Bo"))
    result = churn_core.refresh(**routine)
    assert "history_in_place" in [finding["code"] for finding in result["findings"]]
    assert "whose outcomes neither had seen" in result["challenger"]["verdict"]

    scores = postgres.select("SELECT * FROM scores ORDER BY customer_id")
    expected = churn_core.score(until(4), model="m@1", reasons=0)
    for column in ("churn_probability", "expected_spend"):
        assert scores[column].tolist() == pytest.approx(expected[column].tolist(), abs=1e-6)
    assert set(scores.customer_id[scores.rep == "Bo"]) == set(until(4, 3).customer_id)
    assert not list(Workspace.open().root.rglob("log.parquet"))
