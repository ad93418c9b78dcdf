import re

import numpy as np
import pandas as pd
import pytest

import churn_core
from churn_core.data.options import Choices
from tests.conftest import prepare_file, real_file
from tests.data.tables import LEFT, found, message, with_columns


def test_leaks_are_found_from_the_data_and_can_be_put_back(save):
    jitter = np.random.default_rng(2).normal(size=600)
    columns = {
        "a": np.where(LEFT, "x", "y"),
        "b": np.where(LEFT & (jitter > 0), "moved", ""),
        "c": np.where(LEFT & (jitter > -0.5), "price", "-"),
        "d": (3 * LEFT + jitter).round(3),
        "grey": (1.95 * LEFT + jitter).round(3),
        "honest": (1.3 * LEFT + jitter).round(3),
        "churn_risk": (1.3 * LEFT + jitter).round(2),
        "churn": LEFT * 1,
    }
    prepared = with_columns(save, **columns)
    assert prepared.roles.excluded == {
        "a": "leak_copy",
        "b": "leak_only_churners",
        "c": "leak_only_churners",
        "d": "leak_separates",
        "churn_risk": "leak_score",
    }
    assert ("possible_leak", "grey") in found(prepared)
    assert "d" in with_columns(save, Choices(include=("D",)), **columns).roles.features


def test_the_maven_file_without_joiners_has_an_all_churn_region(save):
    table = pd.read_csv(real_file("maven_telecom_customer_churn.csv"), keep_default_na=False)
    prepared = prepare_file(save(table[table["Customer Status"] != "Joined"]))
    messages = [f.message for f in prepared.profile.findings if f.code == "all_churn_region"]
    assert any('597 customers whose "Tenure in Months" is at most 3' in m for m in messages)
    assert len(prepared.roles.study_features) == 30


DRAW = np.random.default_rng(5).random(600)
FEE = np.random.default_rng(6).uniform(10, 90, 600).round(2)


@pytest.mark.parametrize(
    ("name", "values", "code"),
    [
        ("fee", np.where(LEFT & (DRAW < 0.4), 0, FEE), "leak_wiped"),
        ("fee", np.where(LEFT & (DRAW < 0.4), np.nan, FEE), "leak_wiped"),
        ("tier", np.where(LEFT & (DRAW < 0.5), "none", np.where(FEE > 50, "A", "B")), "leak_wiped"),
        ("cancel_requested", np.where(LEFT, 0.5, 0.1) > DRAW, "leak_notice"),
        ("Kündigung vorgemerkt", np.where(LEFT, 0.5, 0.1) > DRAW, "leak_notice"),
        ("flag_7", np.where(LEFT, 0.6, 0.03) > DRAW, "possible_leak"),
        ("cancelled_orders", np.where(LEFT, 0.5, 0.1) > DRAW, None),
        ("balance", np.where(np.where(LEFT, 0.5, 0.3) > DRAW, 0, FEE), None),
    ],
)
def test_leaks_that_a_columns_auc_does_not_show(save, name, values, code):
    prepared = with_columns(save, churn=LEFT * 1, **{name: values})
    leaks = {code for code, column in found(prepared) if "leak" in code and column == name}
    assert leaks == {code} - {None}


def test_only_for_churners_allows_for_the_base_rate(save):
    draw = np.random.default_rng(0).random((2, 4000))
    rare = draw[0] < 0.02
    note = np.where(draw[1] < np.where(rare, 0.7, 0.003), "x", "")
    table = pd.DataFrame({"note": note, "n": np.arange(4000) % 7, "churn": rare})
    assert prepare_file(save(table)).roles.excluded == {"note": "leak_only_churners"}


@pytest.mark.parametrize("days", [1, 30.4, 365])
def test_a_start_and_a_tenure_that_date_the_leaving(save, days):
    age = 400 + 3000 * DRAW
    tenure = (age - np.where(LEFT, 4 * FEE, 0)) / days
    start = pd.Timestamp("2025-01-01") - pd.to_timedelta(age.round(), "D")
    prepared = with_columns(save, joined=start, stay=tenure.round(2), churn=LEFT * 1)
    assert prepared.roles.excluded == {"joined": "leak_pair"}
    assert '"joined" plus "stay"' in message(prepared, "leak_pair")


def test_an_implausibly_good_model_names_the_columns_responsible(save, caplog):
    other = np.random.default_rng(7).normal(size=600)
    table = pd.DataFrame({"fee": FEE, "paid": FEE - 12 * LEFT, "other": other, "churn": LEFT})
    churn_core.train(save(table), name="m", learner="lr")
    assert re.search(r'owes that mostly to "(fee|paid)", "(fee|paid)"\.', caplog.text)
