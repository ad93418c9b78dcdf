"""Performance, calibration and flag rate in each group of customers."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from churn_core._types import Array
from churn_core.data.summaries.bands import Bands
from churn_core.data.summaries.separation import auc
from churn_core.models.evaluation.metrics import auc_error


def by_group(groups: Bands, y: Array, probability: Array, threshold: float) -> pd.DataFrame:
    """``warning`` names the gaps beyond noise, at 5% over all groups and tests together."""
    limit = ndtri(1 - 0.025 / (4 * len(groups.labels)))
    flagged = probability >= threshold
    rows = []
    for code, name in enumerate(groups.labels):
        own = groups.codes == code
        p, left = probability[own], y[own]
        gaps = {
            ("risk is overstated", "risk is understated"): (p - left).sum()
            / max(np.sqrt(p @ (1 - p)), 1),
            ("flagged more often", "flagged less often"): _gap(flagged, own),
            ("more leavers are caught", "fewer leavers are caught"): _gap(
                flagged[y == 1], own[y == 1]
            ),
            ("ranked better", "ranked worse"): _auc_gap(y, probability, own),
        }
        rows.append(
            {
                "group": name,
                "customers": int(own.sum()),
                "churn_rate": left.mean(),
                "mean_risk": p.mean(),
                "flag_rate": flagged[own].mean(),
                "recall": flagged[own][left == 1].mean() if left.any() else np.nan,
                "roc_auc": auc(left, p),
                "brier": np.mean((p - left) ** 2),
                "warning": ", ".join(
                    words[int(z < 0)] for words, z in gaps.items() if abs(z) > limit
                ),
            }
        )
    return pd.DataFrame(rows)


def _gap(hits: Array, own: Array) -> float:
    if min(own.sum(), (~own).sum()) < 10 or not hits.std():
        return 0.0
    error = hits.std() * np.sqrt(1 / own.sum() + 1 / (~own).sum())
    return float((hits[own].mean() - hits[~own].mean()) / error)


def _auc_gap(y: Array, probability: Array, own: Array) -> float:
    counts = [np.bincount(y[rows], minlength=2) for rows in (own, ~own)]
    if np.min(counts) < 10:
        return 0.0
    values = [auc(y[rows], probability[rows]) for rows in (own, ~own)]
    errors = [auc_error(float(np.mean(values)), int(left), int(stayed)) for stayed, left in counts]
    return float((values[0] - values[1]) / max(np.hypot(errors[0], errors[1]), 1e-9))
