"""Churn Workbench: from a customer file to whom to call, why, and whether it worked.

The names in ``__all__`` and the ``churn`` command are the public interface. Every subpackage
is private and may change in any release.

>>> import churn_core
>>> churn_core.train("customers.csv", name="june")["holdout"]["roc_auc"]  # doctest: +SKIP
0.92
>>> churn_core.score("july.csv", model="june").head()  # doctest: +SKIP
"""

from typing import TYPE_CHECKING, Any

from churn_core.errors import ChurnError

if TYPE_CHECKING:
    from churn_core._api import (
        drift,
        explain_customer,
        explanation_quality,
        inspect,
        outcomes,
        run_study,
        score,
        train,
        worklist,
        write_report,
    )

__all__ = [
    "ChurnError",
    "drift",
    "explain_customer",
    "explanation_quality",
    "inspect",
    "outcomes",
    "run_study",
    "score",
    "train",
    "worklist",
    "write_report",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that importing any part of the package does not import all of it.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from churn_core import _api

    return getattr(_api, name)
