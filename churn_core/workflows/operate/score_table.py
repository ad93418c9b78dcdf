"""The table that ``score`` and ``refresh`` write: the scores, kept columns, model and date."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

import pandas as pd

from churn_core.data.findings import Finding
from churn_core.data.sources.kept import Keeping
from churn_core.workflows.operate import results
from churn_core.workflows.operate.results import Destination
from churn_core.workflows.operate.score import BatchSource, Scoring
from churn_core.workspace import sources
from churn_core.workspace.models import StoredModel

if TYPE_CHECKING:
    from churn_core.workflows.operate.score_uplift import UpliftScoring
    from churn_core.workspace.uplift import StoredUplift


class ScoreTable:
    def __init__(
        self,
        stored: "StoredModel | StoredUplift",
        batch_source: BatchSource,
        reasons: int,
        keep: Sequence[str] = (),
    ) -> None:
        self._stored, self._batch_source = stored, batch_source
        self._keeping = Keeping(batch_source.source, keep)
        read = replace(batch_source, source=self._keeping) if keep else batch_source
        self._scoring = _scoring(stored, read, reasons)
        self.rows = 0

    def blocks(self) -> Iterator[pd.DataFrame]:
        for scores in self._scoring.blocks():
            self.rows += len(scores)
            as_of = self._batch_source.as_of or date.today()
            yield finish(scores, self._stored, as_of, self._keeping.latest)

    def write(self, blocks: Iterable[pd.DataFrame], out: Destination) -> None:
        origin = sources.describe(self._batch_source.source, self._stored.workspace)
        results.write(blocks, out, origin, [self._stored.roles.id_name, *self._keeping.names])

    def findings(self) -> list[Finding]:
        return self._scoring.findings()


def _scoring(
    stored: "StoredModel | StoredUplift", batch_source: BatchSource, reasons: int
) -> "Scoring | UpliftScoring":
    if isinstance(stored, StoredModel):
        return Scoring(stored, batch_source, reasons)
    from churn_core.workflows.operate.score_uplift import UpliftScoring

    return UpliftScoring(stored, batch_source, reasons)


def finish(
    scores: pd.DataFrame, stored: "StoredModel | StoredUplift", as_of: date, kept: pd.DataFrame
) -> pd.DataFrame:
    """Scores with their ``model`` and ``as_of``, then the ``kept`` columns of the same rows."""
    stamps = {"model": stored.title, "as_of": as_of}
    table = scores.assign(**{name: value for name, value in stamps.items() if name not in scores})
    # A database would take a kept "Model" for our "model".
    taken = {name.lower() for name in table.columns}
    for name in kept.columns.drop(table.columns[0], errors="ignore"):
        table[f"{name} (kept)" if name.lower() in taken else name] = kept[name].array
    return table
