import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import churn_core
from churn_core.data.options import Choices, Ratio
from churn_core.data.roles import groups
from tests.conftest import manifest, prepare_file, real_file

RNG = np.random.default_rng(0)
LEFT = RNG.random(600) < 0.25


def with_columns(save, choices=None, **columns):
    noise = np.random.default_rng(1).normal(size=len(LEFT)).round(3)
    table = pd.DataFrame({"id": np.arange(len(LEFT)), "noise": noise, **columns})
    return prepare_file(save(table), choices or Choices())


def found(prepared):
    return {(finding.code, finding.column) for finding in prepared.profile.findings}


@pytest.mark.parametrize(
    ("name", "stayed", "left"),
    [
        ("Churn", "No", "Yes"),
        ("Retained", "TRUE", "FALSE"),
        ("is_active", "1", "0"),
        ("not_churned", "1", "0"),
        ("NoChurn", "yes", "no"),
        ("Gekündigt", "nein", "ja"),
        ("Label", "Not churned", "Churned"),
        ("Estado", "Activo", "Inactivo"),
        ("Statut", "Actif", "Résilié"),
        ("Vertrag", "ungekündigt", "gekündigt"),
        ("Отток", "нет", "да"),
        ("Status", "Subscribed", "Unsubscribed"),
    ],
)
def test_churners_and_stayers_are_never_swapped(save, name, stayed, left):
    prepared = with_columns(save, **{name: np.where(LEFT, left, stayed)})
    assert prepared.roles.target == name
    np.testing.assert_array_equal(prepared.labels, LEFT)


@pytest.mark.parametrize(
    ("columns", "code"),
    [
        ({"Churn": np.where(LEFT, 2, 1)}, "unclear_churn_value"),
        ({"Churn": np.where(LEFT, "A", "B")}, "unclear_churn_value"),
        ({"Status": np.resize(["Active", "Cancelled", "Paused"], 600)}, "unclear_churn_value"),
        ({"IsActiveMember": LEFT * 1, "cancelled_orders": LEFT * 1}, "no_target"),
        ({"Exited": LEFT * 1, "Cancelled": LEFT[::-1] * 1}, "no_target"),
    ],
)
def test_doubt_is_a_question(save, columns, code):
    assert code in {
        f.code for f in with_columns(save, **columns).profile.findings if f.severity == "question"
    }


def test_several_churn_values_and_rows_without_a_label(save):
    prepared = with_columns(
        save, churn=np.resize(["Voluntary", "Involuntary", "Current", "?", ""], 600)
    )
    assert list(prepared.labels[:5]) == [1, 1, 0, -1, -1]


def test_a_cancellation_date_is_the_label_and_never_a_feature(save):
    start = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(600), "D")
    prepared = with_columns(
        save, start_date=start, cancel_date=start.where(LEFT) + pd.Timedelta(days=30)
    )
    np.testing.assert_array_equal(prepared.labels, LEFT)
    assert prepared.roles.features == ("noise", "start_date")
    assert prepared.roles.as_of == (start[LEFT].max() + pd.Timedelta(days=30)).date()


def test_leaks_are_found_from_the_data_and_can_be_put_back(save):
    jitter = RNG.normal(size=600)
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


def test_people_are_carried_but_not_modelled(save):
    prepared = with_columns(
        save,
        Nachname=np.resize([f"N{i}" for i in range(40)], 600),
        reach=[f"+49 30 555 {i:04}" for i in range(600)],
        **{
            "Account Owner": np.resize(["Ana", "Bo", "Cy"], 600),
            "Phone Service": np.resize(["Yes", "No"], 600),
        },
        same="x",
        churn=LEFT * 1,
    )
    assert prepared.roles.contacts == ("Nachname", "reach", "Account Owner")
    assert prepared.roles.features == ("noise", "Phone Service")


def test_sentinels_gaps_and_ratios(save):
    online = RNG.random(600) < 0.7
    prepared = with_columns(
        save,
        Choices(ratios=(Ratio(name="r", numerator="noise", denominator="n"),)),
        internet=np.where(online, "Yes", "No"),
        gb=np.where(online, RNG.integers(1, 50, 600), np.nan),
        age=np.where(np.arange(600) < 3, -999, RNG.integers(18, 80, 600)),
        price=RNG.integers(100, 1000, 600).clip(0, 999),
        n=np.resize([0, 2], 600),
        churn=LEFT * 1,
    )
    assert prepared.roles.sentinels == {"age": (-999,)}
    assert [(g.column, g.parent, g.level) for g in prepared.roles.gaps] == [
        ("gb", "internet", "No")
    ]
    assert {("structural_gap", "gb"), ("missing_values", "age")} <= found(prepared)
    np.testing.assert_array_equal(prepared.table.r[:2], [np.nan, prepared.table.noise[1] / 2])


def test_copies_are_grouped_but_chance_lookalikes_are_not(save, telecom_sample):
    table = telecom_sample.table[:500]
    copies = table[:60].assign(**{"Customer ID": [f"copy{i}" for i in range(60)]})
    prepared = prepare_file(save(pd.concat([table, copies, table[:2]])))
    assert len(prepared.table) == 560
    np.testing.assert_array_equal(prepared.groups[500:], prepared.groups[:60])
    coarse = prepare_file(save(table[["Customer ID", "Gender", "Age", "Customer Status"]]))
    assert len(set(coarse.groups)) == 500


@given(st.lists(st.tuples(st.integers(-1, 12), st.integers(-1, 12)), min_size=1, max_size=30))
def test_linking_equals_connected_components(pairs):
    keys = np.array(pairs).T
    same = sum((key[:, None] == key) & (key >= 0) for key in keys)
    expected = connected_components(coo_array(same))[1]
    np.testing.assert_array_equal(groups.link(list(keys), len(pairs)), pd.factorize(expected)[0])


@pytest.mark.parametrize(
    ("labels", "cause"), [(["No"], 'only the value "No"'), (["Yes"] + ["No"] * 199, "too few")]
)
def test_nothing_to_learn_from_is_refused(save, labels, cause):
    path = save(pd.DataFrame({"x": np.arange(600) % 7, "Churn": np.resize(labels, 600)}))
    with pytest.raises(churn_core.ChurnError, match=cause):
        churn_core.train(path, name="m")


def test_every_code_has_a_docs_entry():
    root = Path(churn_core.__file__).parent
    source = "".join(path.read_text(encoding="utf-8") for path in root.rglob("*.py"))
    used = set(re.findall(r'(?:\bfound|_leak|_note|_ask)\(\s*"(\w+)"', source))
    documented = set(
        re.findall(
            r"^\| `(\w+)` \|",
            (root.parent / "docs" / "checks.md").read_text(encoding="utf-8"),
            re.M,
        )
    )
    assert len(used) > 30
    assert used == documented


@pytest.mark.parametrize("entry", [e for e in manifest() if e["target"]], ids=lambda e: e["file"])
def test_real_files_give_the_manifests_answers(entry):
    # With no hint this one is read as the history of its 500 accounts.
    shape = "customers" if entry["file"] == "saas_ravenstack_subscriptions.csv" else None
    result = churn_core.inspect(real_file(entry["file"]), shape=shape)
    positive = entry["positive"] if isinstance(entry["positive"], list) else [entry["positive"]]
    assert (result["target"], result["id"]) == (entry["target"], entry["id"])
    assert set(result["positive"]) == set(positive) - {None}
    duplicates = entry["rows"] - result["rows"]
    assert (duplicates > 0) == any(f["code"] == "duplicate_rows" for f in result["findings"])
    assert 0 <= entry["churners"] - result["churners"] <= duplicates
    leaks = {f["column"] for f in result["findings"] if f["code"].startswith("leak_")}
    assert leaks == set(entry["leaks"])
    assert all(c["role"] == "excluded" for c in result["columns"] if c["name"] in leaks)


def test_the_maven_file_without_joiners_has_an_all_churn_region(save):
    table = pd.read_csv(real_file("maven_telecom_customer_churn.csv"), keep_default_na=False)
    prepared = prepare_file(save(table[table["Customer Status"] != "Joined"]))
    messages = [f.message for f in prepared.profile.findings if f.code == "all_churn_region"]
    assert any('597 customers whose "Tenure in Months" is at most 3' in m for m in messages)
    assert len(prepared.roles.study_features) == 30
