"""Scoring a batch and checking it for drift."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from churn_core._api.feedback import log, warn
from churn_core._api.inputs import (
    File,
    Input,
    as_tuple,
    batch_source_of,
    without_none,
)
from churn_core._api.lookup import open_model, open_population
from churn_core._api.outputs import destination_of
from churn_core._types import user_input
from churn_core.errors import ChurnError
from churn_core.workflows.operate.results import Destination
from churn_core.workspace import models
from churn_core.workspace.models import StoredModel
from churn_core.workspace.store import Workspace

if TYPE_CHECKING:
    from churn_core.workflows.operate.score import BatchSource
    from churn_core.workspace.uplift import StoredUplift

# The margin, the horizon in months and the discount rate, each where it was given.
Terms: TypeAlias = tuple[float | None, float | None, float | None]


def score(
    file: Input,
    *,
    model: str,
    reasons: int = 3,
    keep: Sequence[str] = (),
    out: File | None = None,
    out_table: str | None = None,
    replace_table: bool = False,
    margin: float | None = None,
    horizon_months: float | None = None,
    discount_rate: float | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """A row for each row of the file: its id, ``churn_probability``, ``flagged`` and reasons.

    Then come the ``model``'s version, the ``as_of`` date, and the columns named in ``keep``.
    An uplift model adds ``best_arm`` and ``uplift``, the fall in that probability under it.
    A history with amounts adds ``expected_spend``, as revenue in the window, and ``lifetime_value``
    at a ``margin``, horizon and yearly ``discount_rate``, which default to the dashboard's.
    With ``out`` the table is also written: to a file, or to ``out_table`` at a database URL.
    """
    from churn_core.workflows.operate.score_table import ScoreTable

    stored, terms = _open_either(model), (margin, horizon_months, discount_rate)
    batch_source = _valued(batch_source_of(file, reading), stored, terms)
    scores = ScoreTable(stored, batch_source, reasons, as_tuple(keep))
    destination = (
        destination_of(out, out_table, replace_table, batch_source.source) if out else None
    )
    table = pd.concat(scores.blocks(), ignore_index=True)
    if destination:
        scores.write([table], destination)
    warn(scores.findings())
    return table


def stream_scores(
    batch_source: "BatchSource",
    model: str,
    out: Destination,
    reasons: int,
    keep: Sequence[str],
    terms: Terms,
) -> int:
    """Write the scores of a source of any size, and return how many rows they have."""
    from churn_core.workflows.operate.score_table import ScoreTable

    stored = _open_either(model)
    scores = ScoreTable(stored, _valued(batch_source, stored, terms), reasons, keep)
    scores.write(scores.blocks(), out)
    warn(scores.findings())
    return scores.rows


def _valued(
    batch_source: "BatchSource", stored: "StoredModel | StoredUplift", terms: Terms
) -> "BatchSource":
    """With the terms of lifetime value settled and said, where the scores will have one."""
    given = without_none(dict(zip(("margin", "months", "discount"), terms, strict=True)))
    if not (isinstance(stored, StoredModel) and stored.roles.history and stored.roles.value):
        if given:
            raise ChurnError(
                "--margin, --horizon-months and --discount-rate set the lifetime value, which "
                "needs a model of a history with amounts. Leave them out."
            )
        return batch_source
    from churn_core.workflows.retain.assumptions import saved_assumptions

    with user_input():
        valuation = saved_assumptions(stored.dataset).valuation.with_changes(**given)
    log.info(
        "expected_spend is revenue in the next %s days. lifetime_value assumes %s.",
        stored.roles.window_days,
        valuation.describe(),
    )
    return replace(batch_source, valuation=valuation)


def _open_either(name: str) -> "StoredModel | StoredUplift":
    """The churn model of this name, or else the uplift model."""
    workspace = Workspace.open()
    if not models.exists(workspace, name):
        from churn_core.workspace import uplift

        if stored := uplift.lookup(workspace, name):
            return stored
    return open_model(name)


def drift(file: Input, *, model: str, **reading: Any) -> dict[str, Any]:
    """Whether a file's customers have moved away from the training file's."""
    from churn_core.workflows.operate import monitor

    result = monitor.measure_drift(open_population(model, file, reading))
    return {
        "drifted": result.drifted,
        "score_psi": result.score_psi,
        "compared_with": f"the training file's {result.reference}",
        "verdict": monitor.drift_verdict(result),
        "columns": result.columns.to_dict("records"),
    }
