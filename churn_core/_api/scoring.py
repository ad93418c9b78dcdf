"""Scoring a batch and checking it for drift."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from churn_core._api.feedback import warn
from churn_core._api.inputs import (
    File,
    Input,
    as_tuple,
    batch_source_of,
)
from churn_core._api.lookup import open_model, open_population
from churn_core._api.outputs import destination_of
from churn_core.workflows.operate.results import Destination
from churn_core.workspace.store import Workspace

if TYPE_CHECKING:
    from churn_core.workflows.operate.score import BatchSource
    from churn_core.workspace.models import StoredModel
    from churn_core.workspace.uplift import StoredUplift


def score(
    file: Input,
    *,
    model: str,
    reasons: int = 3,
    keep: Sequence[str] = (),
    out: File | None = None,
    out_table: str | None = None,
    replace_table: bool = False,
    **reading: Any,
) -> pd.DataFrame:
    """A row for each row of the file: its id, ``churn_probability``, ``flagged`` and reasons.

    Then come the ``model``'s version, the ``as_of`` date, and the columns named in ``keep``.
    An uplift model adds ``best_arm`` and ``uplift``, the fall in that probability under it.
    With ``out`` the table is also written: to a file, or to ``out_table`` at a database URL.
    """
    from churn_core.workflows.operate.score_table import ScoreTable

    batch_source = batch_source_of(file, reading)
    scores = ScoreTable(_open_either(model), batch_source, reasons, as_tuple(keep))
    destination = out and destination_of(out, out_table, replace_table, batch_source.source)
    table = pd.concat(scores.blocks(), ignore_index=True)
    if destination:
        scores.write([table], destination)
    warn(scores.findings())
    return table


def stream_scores(
    batch_source: "BatchSource", model: str, out: Destination, reasons: int, keep: Sequence[str]
) -> int:
    """Write the scores of a source of any size, and return how many rows they have."""
    from churn_core.workflows.operate.score_table import ScoreTable

    scores = ScoreTable(_open_either(model), batch_source, reasons, keep)
    scores.write(scores.blocks(), out)
    warn(scores.findings())
    return scores.rows


def _open_either(name: str) -> "StoredModel | StoredUplift":
    """The churn model of this name, or else the uplift model."""
    from churn_core.workspace import models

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
