import numpy as np
import pandas as pd
import pytest

import churn_core
from churn_core.data.options import Choices
from tests.data.tables import LEFT, message, with_columns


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


@pytest.mark.parametrize(
    ("labels", "cause"), [(["No"], 'only the value "No"'), (["Yes"] + ["No"] * 199, "too few")]
)
def test_nothing_to_learn_from_is_refused(save, labels, cause):
    path = save(pd.DataFrame({"x": np.arange(600) % 7, "Churn": np.resize(labels, 600)}))
    with pytest.raises(churn_core.ChurnError, match=cause):
        churn_core.train(path, name="m")


@pytest.mark.parametrize(
    ("name", "stayed", "left"),
    [
        ("CHURN", "STAY", "GO"),
        ("decision", "stay", "leave"),
        ("a_quitté", "non", "oui"),
        ("Renewed in 2023", "1", "0"),
        ("Cancelled", "", "TRUE"),
        ("churn", "", "1"),
        ("Churned", "", "X"),
        ("Estado", "", "Baja"),
        ("Kündigungsjahr", "", "2023"),
        ("churn_month", "0", "202403"),
        ("cancel_date", "1900-01-01", "2024-05-01"),
        ("cancel_date", "0001-01-01 00:00:00", "2024-05-01 10:00:00"),
        ("cancelled_on", "99991231", "20240501"),
        ("canceled_at", "0", "1714557600000"),
    ],
)
def test_other_ways_to_say_who_left(save, name, stayed, left):
    choices = Choices(target=name) if name == "Estado" else None
    prepared = with_columns(save, choices, **{name: np.where(LEFT, left, stayed)})
    np.testing.assert_array_equal(prepared.labels, LEFT)


@pytest.mark.parametrize("value", ["Churn Risk", "At risk", "riesgo de baja", "潜在流失"])
def test_at_risk_is_not_left(save, value):
    prepared = with_columns(save, status=np.resize(["Active", "Churned", value], 600))
    assert prepared.roles.positive == ("Churned",)
    assert f'stayed: "Active" (200), "{value}" (200)' in message(prepared, "labels_read")


@pytest.mark.parametrize(
    "value",
    ["Cancelling", "Churn watch", "Pre-churn", "Предотток", "churnwarning", "Inactive", "即将流失"],
)
def test_a_qualified_word_for_leaving_is_a_question_with_counts(save, value):
    prepared = with_columns(save, status=np.resize(["Active", "Churned", value], 600))
    assert f'"{value}" (200)' in message(prepared, "unclear_churn_value")


def test_the_user_can_say_that_a_blank_or_any_value_means_left(save):
    kept = {"Retained": np.where(LEFT, "", "yes")}
    assert '"(blank)"' in message(with_columns(save, **kept), "unclear_churn_value")
    by_blank = with_columns(save, Choices(positive=("(blank)",)), **kept)
    why = np.where(LEFT, np.resize(["a", "b"], 600), "")
    by_filled = with_columns(save, Choices(target="why", positive=("(filled)",)), why=why)
    assert list(by_blank.labels) == list(by_filled.labels) == list(LEFT)
