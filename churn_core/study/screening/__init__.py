"""Fast engines that only choose which settings a learner is fitted with.

An engine scores the candidates of a search on its inner folds. No figure of a study comes from
one: the winner is fitted and scored by the library. A learner needs no entry in ``ENGINES``.
"""

from churn_core.study.screening import binned, shared_fits
from churn_core.study.screening.engine import Engine

ENGINES: dict[str, Engine] = {
    "dt": shared_fits.OneTree(),
    "knn": shared_fits.OneQuery(),
    "svm": shared_fits.SharedKernel(),
    "rf": binned.BinnedForest(),
    "gbm": binned.BinnedGBM(),
    "xgboost": binned.BinnedXGBoost(),
    "lightgbm": binned.BinnedLightGBM(),
}
