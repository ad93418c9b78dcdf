import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from churn_core.data.holdout import dataset_holdout
from tests.conftest import prepare_file


@given(st.integers(10, 60), st.integers(10, 60), st.sampled_from([0.1, 0.2, 0.25, 0.5]))
def test_the_holdout_is_scikit_learns(left, stayed, share):
    labels = np.random.default_rng(left).permutation(np.repeat([1, 0], [left, stayed]))
    rows = np.arange(len(labels))
    _, taken = train_test_split(rows, test_size=share, stratify=labels, random_state=42)
    assert set(rows[dataset_holdout(labels, rows, share)]) == set(taken)


def test_leaks_are_judged_without_the_holdout(save):
    rng = np.random.default_rng(0)
    left = rng.random(400) < 0.3
    held = dataset_holdout(left * 1, np.arange(400))
    # A copy of the target but for the holdout, where it says the opposite.
    table = pd.DataFrame({"x": rng.normal(size=400), "copy": left ^ held, "churn": left})
    assert prepare_file(save(table)).roles.excluded == {"copy": "leak_copy"}
