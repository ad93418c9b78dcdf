import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from churn_core.data.labels import Label, Labels
from churn_core.data.roles import Roles
from churn_core.data.roles.history import History
from churn_core.explain.rates import PastRates
from churn_core.explain.reasons import Reasons, shares
from churn_core.models.schema import Feature, Schema

MONTHS = np.repeat(np.arange(1.0, 61), 10)
PLAN = np.arange(600) % 2
SENIOR = np.arange(600) % 10 == 0
LEFT = (MONTHS <= 10) | (SENIOR & (MONTHS < 50)) | (np.arange(600) % 4 == 0)
SCHEMA = Schema(
    features=(
        Feature(name="tenure", kind="number"),
        Feature(name="plan", kind="category", levels=("Monthly", "Yearly")),
        Feature(name="SeniorCitizen", kind="number"),
    ),
    roles=Roles(),
)
LABELS = Labels(
    columns={
        "tenure": Label(name="Tenure", unit="months"),
        "plan": Label(name="Plan"),
        "SeniorCitizen": Label(name="Senior", yes="Senior", no="Not a senior"),
    }
)
REASONS = Reasons(PastRates.of(SCHEMA, np.column_stack([MONTHS, PLAN, SENIOR]), LEFT), LABELS)


def told(x, shap, side=1):
    return REASONS.table(np.array([x], float), np.array([shap]), 3, side).iloc[0].dropna().tolist()


def rates_of(group):
    return f"{LEFT[group].mean():.0%}", f"{LEFT[~group].mean():.0%}"


def test_a_reason_carries_the_counted_rates():
    assert told([1, 0, 1], [3, 2, 1]) == [
        "Tenure: 1 month; {} of such customers (10 months or less) left, "
        "against {} of the rest".format(*rates_of(MONTHS <= 10)),
        "Plan is Monthly: {} of such customers left, against {} of the rest".format(
            *rates_of(PLAN == 0)
        ),
        "Senior: {} of such customers left, against {} of the rest".format(*rates_of(SENIOR)),
    ]


def test_a_typical_value_is_not_a_reason():
    assert [reason[:14] for reason in told([30, 1, 0], [-3, -1, -2], side=-1)] == ["Plan is Yearly"]


def test_no_reason_goes_against_its_evidence_or_without_any():
    assert told([60, 1, 0], [1, 1, 1]) == []
    assert told([np.nan, -1, 0], [1, 1, 0]) == []


@given(st.floats(-5, 90))
def test_a_band_always_holds_the_figure_shown_beside_it(months):
    figure = float(REASONS.value(0, months).split()[0])
    band = re.search(r"\((.+)\)", REASONS.support(0, months))[1]
    ends = [float(end) for end in re.findall(r"-?[\d.]+(?:e-\d+)?", band)]
    assert figure >= ends[0] or band.endswith("or less")
    assert figure <= ends[-1] or band.endswith("or more")


@pytest.mark.parametrize(
    ("rates", "shown"),
    [
        ((0.43, 0.07), ("43%", "7%")),
        ((0.014, 0.006), ("1.4%", "0.6%")),
        ((0.054, 0.046), ("5.4%", "4.6%")),
    ],
)
def test_rounding_never_hides_the_gap(rates, shown):
    assert shares(*rates) == shown


def test_a_value_is_set_beside_the_customers_usual_one():
    names = ("Days since last order", "Usual days between orders")
    history = History.model_construct(usual=dict([names]))
    schema = Schema.model_construct(
        features=tuple(Feature(name=name, kind="number") for name in names),
        roles=Roles.model_construct(history=history),
    )
    reasons = Reasons(PastRates.of(schema, np.column_stack([MONTHS] * 2), MONTHS > 50), Labels())
    X = np.array([[74, 21.2], [74, 74], [74, np.nan]])
    listed = reasons.table(X, np.tile([1, 0], (3, 1)), 1).reason_1
    assert list(listed) == [reasons.sentence(0, x) for x in X]
    assert [text.split(";")[0].split(": ")[1] for text in listed] == ["74, usually 21", "74", "74"]


def test_there_are_reasons_where_nearly_everyone_leaves():
    plan = np.arange(6000) % 2
    left = np.arange(6000) // 2 % 100 < np.where(plan == 0, 93, 87)
    rates = PastRates.of(Schema(features=SCHEMA.features[1:2], roles=Roles()), plan[:, None], left)
    assert rates.sides(np.array([[0.0], [1.0]])).ravel().tolist() == [1, -1]
