"""Scoring a batch and checking it for drift."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from churn_core._api.feedback import warn
from churn_core._api.inputs import (
    Input,
    batch_source_of,
)
from churn_core._api.lookup import open_model, open_population
from churn_core.data import export

if TYPE_CHECKING:
    pass


def score(file: Input, *, model: str, reasons: int = 3, **reading: Any) -> pd.DataFrame:
    """A row for each row of the file: its id, ``churn_probability``, ``flagged`` and reasons."""
    from churn_core.workflows.operate.score import Scoring

    scoring = Scoring(open_model(model), batch_source_of(file, reading), reasons)
    table = pd.concat(scoring.blocks(), ignore_index=True)
    warn(scoring.findings())
    return table


def stream_scores(file: Input, model: str, out: Path, reasons: int, **reading: Any) -> int:
    from churn_core.workflows.operate.score import Scoring

    export.check_extension(out)
    scoring = Scoring(open_model(model), batch_source_of(file, reading), reasons)
    scoring.write(out)
    warn(scoring.findings())
    return scoring.rows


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
