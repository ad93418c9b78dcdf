"""The rows of a dataset that only report: nothing is learnt from them or decided by them."""

import math

import numpy as np
import pandas as pd

from churn_core._types import Array

HOLDOUT_SHARE = 0.2
_SEED = 42


def dataset_holdout(labels: Array, groups: Array, share: float = HOLDOUT_SHARE) -> Array:
    """Marks ``share`` of the labelled groups of each class, or none if they are too few.

    Without repeated customers these are the rows that scikit-learn's ``train_test_split`` takes
    with ``stratify`` and ``random_state=42``, so results can be set beside a plain script's.
    Drawing them here spares reading a file that import, and keeps them fixed across its versions.
    """
    labelled = labels >= 0
    codes = pd.factorize(groups[labelled])[0]
    churned = np.bincount(codes, labels[labelled]) > 0
    classes = [np.flatnonzero(churned == value) for value in np.unique(churned)]
    sizes = np.array([len(members) for members in classes])
    wanted = math.ceil(share * len(churned))
    held = np.zeros(len(labels), bool)
    if not classes or sizes.min() < 2 or min(wanted, len(churned) - wanted) < len(classes):
        return held
    rng = np.random.RandomState(_SEED)
    kept = _apportion(sizes, len(churned) - wanted, rng)
    taken = [rng.permutation(members)[n:] for members, n in zip(classes, kept, strict=True)]
    held[labelled] = np.isin(codes, np.concatenate(taken))
    return held


def _apportion(sizes: Array, total: int, rng: np.random.RandomState) -> Array:
    """``total`` shared between at most two classes by largest remainder, with a tie drawn."""
    exact = sizes / sizes.sum() * total
    shares = np.floor(exact).astype(int)
    if shares.sum() < total:
        remainders = exact - shares
        shares[rng.permutation(np.flatnonzero(remainders == remainders.max()))[0]] += 1
    return shares
