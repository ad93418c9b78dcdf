import pytest
from scipy.special import expit

from churn_core.explain.changes import smallest_changes
from tests.explain.toys import SLOPES, toy


def model(X):
    return X @ SLOPES - 4.2


def test_the_smallest_changes_use_only_levers_and_observed_values():
    case = toy(model, changeable=("a", "d"))
    assert model(case.x) == pytest.approx(1.8)
    options = smallest_changes(case, expit, 0.5)
    assert [[(e.feature, e.value) for e in o.edits] for o in options] == [[(0, 3)], [(3, 1)]]
    assert [len(option.edits) for option in smallest_changes(case, expit, 0.005)] == [2]
    assert smallest_changes(case, expit, 1e-6) == []
    assert smallest_changes(toy(model), expit, 0.5) == []
