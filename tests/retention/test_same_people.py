import numpy as np
import pandas as pd
import pytest

from churn_core.retention.same_people import same_people

SERIAL = [str(number) for number in range(300)]
CODES = [f"{number * 7919:x}-k" for number in range(300)]


def table(ids, seed, columns=("a", "b")):
    values = np.random.default_rng(seed).random((300, 2))
    return pd.DataFrame(values, pd.Index(ids, name="id"), columns)


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (table(SERIAL, 0), table(SERIAL, 0)[::-1] * 1.1, True),
        (table(SERIAL, 0), table(SERIAL, 1), False),
        (table(SERIAL, 0), table(SERIAL, 1, ("x", "y")), False),
        (table(CODES, 0), table(CODES, 1, ("x", "y")), True),
    ],
)
def test_values_decide_and_otherwise_only_distinctive_ids_do(first, second, same):
    assert same_people(first, second) is same
