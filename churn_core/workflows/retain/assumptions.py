"""A dataset's saved assumptions about value, cost and capacity."""

from churn_core.retention.value import Assumptions
from churn_core.workflows.actor import Actor, Right
from churn_core.workspace.datasets import Dataset


def saved_assumptions(dataset: Dataset) -> Assumptions:
    stored = dataset.workspace.setting(f"assumptions:{dataset.lineage}")
    return (
        Assumptions.suggested(dataset.roles)
        if stored is None
        else Assumptions.model_validate(stored)
    )


def save_assumptions(dataset: Dataset, assumptions: Assumptions, actor: Actor) -> None:
    actor.require(Right.RUN_CAMPAIGNS)
    dataset.workspace.set_setting(f"assumptions:{dataset.lineage}", assumptions.model_dump())
    dataset.workspace.log(actor.name, f"Changed the assumptions of {dataset.name}")
