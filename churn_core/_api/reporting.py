"""The report."""

from pathlib import Path
from typing import TYPE_CHECKING

from churn_core._api.inputs import (
    File,
)
from churn_core._api.lookup import open_population
from churn_core.workspace.store import atomic

if TYPE_CHECKING:
    pass


def write_report(out: File, *, model: str, customers: int = 0) -> None:
    """Write the HTML report. It names the first ``customers`` of the worklist, and no one else."""
    from churn_core.workflows.operate import report

    text = report.build(open_population(model, None, {}), report.Disclosure(customers))
    with atomic(Path(out)) as draft:
        draft.write_text(text, encoding="utf-8")
