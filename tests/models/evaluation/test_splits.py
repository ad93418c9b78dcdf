import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from churn_core.models.evaluation import splits


@given(st.integers(0, 1000), st.integers(2, 6))
def test_splits_keep_groups_whole_and_classes_even(seed, folds):
    rng = np.random.default_rng(seed)
    groups = rng.integers(0, 150, 400)
    y = (groups % 4 == 0).astype(int)
    frame = pd.DataFrame(
        {"fold": splits.assign_folds(y, groups, folds, seed), "held": splits.holdout(y, groups)}
    )
    assert (frame.groupby(groups).nunique() == 1).all(axis=None)
    assert np.ptp(np.bincount(frame.fold.groupby(groups).first()[lambda s: s.index % 4 == 0])) <= 1
