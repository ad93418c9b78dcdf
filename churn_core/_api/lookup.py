"""Finding the model and the customers that a call names."""

from typing import TYPE_CHECKING, Any

from churn_core._api.feedback import log, warn
from churn_core._api.inputs import (
    Input,
    batch_source_of,
)
from churn_core.workspace.store import Workspace

if TYPE_CHECKING:
    from churn_core.workflows.population import Population
    from churn_core.workspace.models import StoredModel


def open_model(name: str) -> "StoredModel":
    from churn_core.workflows.build.train import NO_BETTER_THAN_CHANCE, find_loadable

    stored = find_loadable(Workspace.open(), name)
    for note in (
        *stored.summary.notes,
        *[NO_BETTER_THAN_CHANCE] * (not stored.summary.beats_chance),
    ):
        log.warning(note)
    return stored


def open_population(model: str, file: Input | None, reading: dict[str, Any]) -> "Population":
    from churn_core.workflows.operate import batch_upload
    from churn_core.workflows.population import Population

    if file is None:
        return Population.current(open_model(model))
    people = batch_upload.take_in(open_model(model), batch_source_of(file, reading))
    warn(people.batch.summary.findings if people.batch else ())
    return people
