"""How far an explanation can be relied on: fidelity, stability and agreement with SHAP."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import expit

from churn_core._types import Array, Progress, silent
from churn_core.explain.surrogate import (
    Additive,
    Case,
    Explanation,
    faithful,
    neighbours,
    r_squared,
)
from churn_core.models.evaluation.splits import derive_seed

MEASURES = {
    "fidelity": "Fidelity (R²)",
    "top5_jaccard": "Stability (top-5 Jaccard)",
    "rank_stability": "Stability (rank correlation)",
    "shap_agreement": "Agreement with SHAP",
}
RESTARTED = 20
RESTARTS = 10


def spearman(one: Array, other: Array) -> float:
    ranks = pd.DataFrame({"one": one, "other": other}).round(12).rank().to_numpy()
    if not ranks.std(axis=0).all():
        return float(np.array_equal(*ranks.T))
    return float(np.corrcoef(ranks.T)[0, 1])


def top5_jaccard(one: Array, other: Array) -> float:
    first, second = (set(np.argsort(-np.abs(w), kind="stable")[:5]) for w in (one, other))
    return len(first & second) / len(first | second)


@dataclass(frozen=True)
class Reliability:
    """Of one explanation. Stability compares fits to the two halves of its neighbours."""

    fidelity: float
    stability: float
    agreement: float

    @classmethod
    def of(cls, explanation: Explanation, shap: Array) -> "Reliability":
        return cls(
            explanation.fidelity,
            top5_jaccard(*explanation.halves),
            spearman(explanation.weights, shap),
        )

    @property
    def weak(self) -> bool:
        return self.fidelity < 0.7 or self.stability < 0.6 or self.agreement < 0.5


def measure(
    cases: Sequence[Case], shap: Array, progress: Progress = silent
) -> dict[str, dict[str, float]]:
    """The telecom paper's Table 8 for both kinds of LIME: means, and deviations as ``*_sd``."""
    from churn_core.explain.classic import classic

    methods = {"classic": classic, "faithful": faithful}
    records, compared = [], []
    total = len(cases) + min(len(cases), RESTARTED) * (RESTARTS - 1)
    done = 0
    for number, case in enumerate(cases):
        progress(done / total, f"Explaining customer {number + 1} of {len(cases)}")
        restarts = RESTARTS if number < RESTARTED else 1
        done += restarts
        first = {}
        for name, explain in methods.items():
            runs = [explain(case, derive_seed(number, restart)) for restart in range(restarts)]
            pairs = list(combinations([run.weights for run in runs], 2))
            first[name] = runs[0]
            records.append(
                {
                    "method": name,
                    "fidelity": runs[0].fidelity,
                    "top5_jaccard": np.mean([top5_jaccard(*pair) for pair in pairs] or np.nan),
                    "rank_stability": np.mean([spearman(*pair) for pair in pairs] or np.nan),
                    "shap_agreement": spearman(runs[0].weights, shap[number]),
                }
            )
        compared += _like_for_like(case, first, derive_seed(number, RESTARTS))
    grouped = pd.DataFrame(records).groupby("method")
    table = grouped.mean().join(grouped.std().fillna(0).add_suffix("_sd"))
    same = pd.DataFrame(compared).groupby("method").mean()
    return {name: row.dropna().to_dict() for name, row in table.join(same, how="outer").iterrows()}


def _like_for_like(
    case: Case, explanations: dict[str, Explanation], seed: int
) -> list[dict[str, object]]:
    """Both surrogates and one global additive one, on the same unseen neighbours."""
    unseen = neighbours(case, 500, np.random.default_rng(seed))
    actual = case.log_odds(unseen)
    nobody = replace(case, x=np.full(len(case.x), np.inf))
    control, *_ = Additive.fit(
        nobody, Additive.slots(nobody, case.background), case.log_odds(case.background)
    )
    surrogates = {name: e.predict for name, e in explanations.items()} | {
        "global": control.__call__
    }
    predictions = {name: predict(unseen) for name, predict in surrogates.items()}
    return [
        {
            "method": name,
            "r2_log_odds": r_squared(actual, predicted),
            "r2_probability": r_squared(expit(actual), expit(predicted)),
        }
        for name, predicted in predictions.items()
    ]
