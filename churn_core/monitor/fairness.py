"""Performance, calibration and flag rate in each group of customers."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from churn_core._types import Array
from churn_core.data.summaries.bands import Bands
from churn_core.data.summaries.separation import auc
from churn_core.models.evaluation.metrics import auc_error

# What to say of a group whose z-score is above, or below, the limit of each test.
_WARNINGS = {
    "calibration": ("risk is overstated", "risk is understated"),
    "flag_rate": ("flagged more often", "flagged less often"),
    "recall": ("more leavers are caught", "fewer leavers are caught"),
    "roc_auc": ("ranked better", "ranked worse"),
}
_FEWEST_CUSTOMERS = 10


def by_group(groups: Bands, y: Array, probability: Array, threshold: float) -> pd.DataFrame:
    """``warning`` names the gaps beyond noise, at 5% over all groups and tests together."""
    limit = ndtri(1 - 0.025 / (len(_WARNINGS) * len(groups.labels)))
    flagged = probability >= threshold
    rows = []
    for code, name in enumerate(groups.labels):
        own = groups.codes == code
        risk, left = probability[own], y[own]
        z_scores = {
            "calibration": _calibration_gap(left, risk),
            "flag_rate": _share_gap(flagged, own),
            "recall": _share_gap(flagged[y == 1], own[y == 1]),
            "roc_auc": _auc_gap(y, probability, own),
        }
        warnings = [
            above if z_scores[test] > 0 else below
            for test, (above, below) in _WARNINGS.items()
            if abs(z_scores[test]) > limit
        ]
        rows.append(
            {
                "group": name,
                "customers": int(own.sum()),
                "churn_rate": left.mean(),
                "mean_risk": risk.mean(),
                "flag_rate": flagged[own].mean(),
                "recall": flagged[own][left == 1].mean() if left.any() else np.nan,
                "roc_auc": auc(left, risk),
                "brier": np.mean((risk - left) ** 2),
                "warning": ", ".join(warnings),
            }
        )
    return pd.DataFrame(rows)


def _calibration_gap(left: Array, risk: Array) -> float:
    """The z-score of predicted less real leavers."""
    return float((risk - left).sum() / max(np.sqrt(risk @ (1 - risk)), 1))


def _share_gap(hits: Array, own: Array) -> float:
    """The z-score of the group's share of hits less the rest's; 0 if either is too small."""
    if min(own.sum(), (~own).sum()) < _FEWEST_CUSTOMERS or not hits.std():
        return 0.0
    error = hits.std() * np.sqrt(1 / own.sum() + 1 / (~own).sum())
    return float((hits[own].mean() - hits[~own].mean()) / error)


def _auc_gap(y: Array, probability: Array, own: Array) -> float:
    """The z-score of the group's ROC-AUC less the rest's; 0 if either is too small."""
    counts = [np.bincount(y[rows], minlength=2) for rows in (own, ~own)]
    if np.min(counts) < _FEWEST_CUSTOMERS:
        return 0.0
    values = [auc(y[rows], probability[rows]) for rows in (own, ~own)]
    errors = [auc_error(float(np.mean(values)), int(left), int(stayed)) for stayed, left in counts]
    return float((values[0] - values[1]) / max(np.hypot(errors[0], errors[1]), 1e-9))
