"""Inspecting a source and training on it."""

from typing import TYPE_CHECKING, Any

from churn_core._api.feedback import as_job, log, warn
from churn_core._api.inputs import (
    Input,
    choices_of,
    source_of,
    without_none,
)
from churn_core._api.lookup import warn_of_model
from churn_core._types import user_input
from churn_core.workspace.store import Workspace

if TYPE_CHECKING:
    pass


def inspect(file: Input, **roles: Any) -> dict[str, Any]:
    """How a file is read, what each column is for, and what is wrong with it. Stores nothing.

    ``roles`` are the command's options by name: ``target``, ``positive``, ``id``, ``group``,
    ``exclude``, ``include``, ``as_of``, ``window_days``, and for reading ``sheet``,
    ``encoding``, ``separator``, ``header_row``, ``decimal`` and ``date_order``.
    """
    from churn_core.data.prepare import prepare

    choices = choices_of(roles)
    profile = prepare(source_of(file).read(choices.read), choices).profile
    return {
        "rows": profile.rows,
        "target": profile.roles.target,
        "positive": list(profile.roles.positive),
        "churners": profile.churners if profile.labelled else None,
        "id": profile.roles.id,
        "group": profile.roles.group,
        "recipe": profile.roles.recipe,
        "columns": [
            c.model_dump(exclude=set() if c.kind == "number" else {"mean"}) for c in profile.columns
        ],
        "findings": [finding.model_dump() for finding in profile.findings],
    }


def train(
    file: Input,
    *,
    name: str,
    learner: str | None = None,
    treatment: str = "none",
    calibration: str = "auto",
    holdout: float = 0.2,
    holdout_by: str | None = None,
    seed: int = 0,
    promote: bool = True,
    **roles: Any,
) -> dict[str, Any]:
    """Train a model, store it as the next version of ``name``, and describe it.

    The version is put in use, unless ``promote`` is false.
    """
    from churn_core.models.model import TrainSettings
    from churn_core.workflows.actor import Actor
    from churn_core.workflows.build import promote as promotion
    from churn_core.workflows.build import train as training
    from churn_core.workspace import models

    given = {
        "learner": learner,
        "treatment": treatment,
        "calibration": calibration.lower(),
        "holdout": holdout,
        "holdout_by": holdout_by,
        "seed": seed,
    }
    with user_input():
        settings = training.checked(TrainSettings.model_validate(without_none(given)))
    actor = Actor.local()
    dataset = training.add_dataset(Workspace.open(), source_of(file), choices_of(roles), actor)
    warn(dataset.profile.findings)
    with as_job(f"Training {name}", dataset.id) as progress:
        stored = training.train(dataset, name, settings, actor, progress)
    warn_of_model(stored)
    review = promotion.review(stored, models.in_use(stored.workspace, stored.name))
    if review.worse and promote:
        log.warning("%s Go back with `churn models --use %s`.", review.verdict, review.rival)
    elif review.rival:
        log.info(review.verdict)
    if promote:
        promotion.promote(stored, actor)
    return {
        "name": stored.name,
        "version": stored.version,
        "in_use": promote,
        "learner": settings.learner,
        "treatment": settings.treatment,
        **stored.summary.model_dump(
            mode="json",
            include={
                "calibration",
                "threshold",
                "features",
                "holdout",
                "out_of_fold",
                "beats_chance",
            },
        ),
    }
