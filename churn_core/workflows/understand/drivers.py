"""What a model relies on, and how reliable its explanations are."""

import json
from functools import partial

import numpy as np
import pandas as pd

from churn_core._types import Array, Progress, silent
from churn_core.data.conditions import Condition, all_hold
from churn_core.errors import ChurnError
from churn_core.explain import quality
from churn_core.explain.attribution import Attributions
from churn_core.explain.surrogate import BACKGROUND_ROWS, Case
from churn_core.jobs import queue
from churn_core.models.learners import LEARNERS
from churn_core.models.learners.base import ExactlyExplained
from churn_core.workflows.population import Population, sample
from churn_core.workspace import datasets
from churn_core.workspace.models import StoredModel
from churn_core.workspace.store import atomic

QUALITY_CUSTOMERS = 200
Quality = dict[str, dict[str, float]]


def most_explained(stored: StoredModel) -> int:
    """How many customers can be explained while someone waits."""
    learner = LEARNERS.get(stored.summary.settings.learner)
    return 300 if learner and not isinstance(learner, ExactlyExplained) else 1500


def attributions(stored: StoredModel) -> Attributions:
    """Out-of-fold SHAP values of a sample of the development rows, computed once."""
    people, path = Population(stored), stored.folder / "drivers.parquet"
    if not path.exists():
        rows = sample(np.flatnonzero(stored.rows.development), most_explained(stored))
        datasets.write_table(
            pd.DataFrame(people.shap(rows)).add_prefix("shap_").assign(row=rows), path
        )
    table = pd.read_parquet(path)
    rows = table.pop("row").to_numpy()
    return Attributions(stored.spec.inputs, rows, people.matrix(rows), table.to_numpy())


def in_segment(stored: StoredModel, conditions: tuple[Condition, ...]) -> Attributions:
    people = Population(stored)
    inside = all_hold(conditions, people.table) & stored.rows.development.to_numpy()
    if not inside.any():
        raise ChurnError("No customer fits this segment. Loosen a condition.")
    rows = sample(np.flatnonzero(inside), most_explained(stored))
    return Attributions(stored.spec.inputs, rows, people.matrix(rows), people.shap(rows))


def background(stored: StoredModel) -> Array:
    """Real training customers, never resampled ones."""
    return Population(stored).matrix(
        sample(np.flatnonzero(stored.rows.development), BACKGROUND_ROWS)
    )


def case(people: Population, row: int, real: Array) -> Case:
    log_odds = partial(people.stored.model.log_odds, folds=people.folds[row])
    return Case(people.stored.spec.inputs, people.matrix(np.array([row]))[0], log_odds, real)


def stored_quality(stored: StoredModel) -> Quality | None:
    path = stored.folder / "quality.json"
    return json.loads(path.read_bytes()) if path.exists() else None


def keep_quality(stored: StoredModel, result: Quality) -> None:
    with atomic(stored.folder / "quality.json") as draft:
        draft.write_text(json.dumps(result))


def submit_quality(stored: StoredModel) -> int:
    title = f"Measuring the explanations of {stored.title}"
    return queue.submit(stored.workspace, "quality", title, stored.id, dataset=stored.dataset.id)


def measure_quality(stored: StoredModel, progress: Progress = silent) -> Quality:
    """On holdout customers; a model without a holdout explains others, out of fold."""
    if (result := stored_quality(stored)) is None:
        people, real = Population(stored), background(stored)
        part = stored.rows.holdout if stored.rows.holdout.any() else stored.rows.development
        rows = np.random.default_rng(0).permutation(np.flatnonzero(part))[:QUALITY_CUSTOMERS]
        result = quality.measure(
            [case(people, row, real) for row in rows], people.shap(rows), progress
        )
        keep_quality(stored, result)
    return result


def quality_tables(result: Quality) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Table 8 for both kinds of LIME, and the comparison on the same neighbours."""
    table = {
        f"{method.capitalize()} LIME": [
            f"{result[method][key]:.3f} ± {result[method][key + '_sd']:.3f}"
            for key in quality.MEASURES
        ]
        for method in ("faithful", "classic")
    }
    names = {
        "faithful": "Faithful LIME",
        "classic": "Classic LIME",
        "global": "One global surrogate",
    }
    same = [
        {
            "Surrogate": name,
            "R² in log-odds": result[key]["r2_log_odds"],
            "R² in probability": result[key]["r2_probability"],
        }
        for key, name in names.items()
    ]
    return pd.DataFrame({"Measure": list(quality.MEASURES.values()), **table}), pd.DataFrame(same)
