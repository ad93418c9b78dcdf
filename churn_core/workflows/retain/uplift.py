"""Learning whom an action keeps, from an uploaded experiment or from a campaign."""

from dataclasses import dataclass

from churn_core._types import Progress, Value, silent
from churn_core.data.findings import raise_blocking
from churn_core.data.names import require
from churn_core.data.options import Choices
from churn_core.data.prepare import prepare
from churn_core.data.sources import Source
from churn_core.errors import ChurnError
from churn_core.uplift.analysis import Trial, analyse, assignment_from
from churn_core.workflows.actor import Actor, Right
from churn_core.workspace import models, uplift
from churn_core.workspace.store import Workspace
from churn_core.workspace.uplift import Origin, StoredUplift


class Design(Value):
    """How to read a file as an experiment: its ``arm`` column, and the ``control`` value in it."""

    arm: str
    control: str
    choices: Choices = Choices()


@dataclass(frozen=True)
class Material:
    """An experiment that is ready to be learnt from."""

    trial: Trial
    origin: Origin


def from_source(source: Source, design: Design, lineage: str | None = None) -> Material:
    """Read a table with a row for each customer, their arm and their outcome."""
    choices = design.choices
    raw = source.read(choices.read)
    arm = require(design.arm, raw.cells.column_names)
    choices = choices.with_changes(exclude=(*choices.exclude, arm), use_recipe=False)
    prepared = prepare(raw, choices)
    if arm in (prepared.roles.target, prepared.roles.id):
        raise ChurnError(
            f'"{arm}" cannot say both who got which action and who '
            f"{'left' if arm == prepared.roles.target else 'the customer is'}. "
            "Choose another column for one of them."
        )
    assignment = assignment_from(prepared.table[arm], design.control)
    raise_blocking(prepared.profile.findings)
    trial = Trial(
        prepared.table,
        prepared.roles,
        prepared.labels,
        prepared.groups,
        assignment,
        trusted=[require(name, prepared.table.columns) for name in choices.include],
        findings=prepared.profile.findings,
    )
    return Material(trial, Origin(source=source.name, profile=prepared.profile, lineage=lineage))


def learn(
    workspace: Workspace,
    material: Material,
    name: str,
    actor: Actor,
    seed: int = 0,
    progress: Progress = silent,
) -> StoredUplift:
    """Fit an uplift model and store it as the next version of ``name``."""
    actor.require(Right.BUILD_MODELS)
    name = check_name(workspace, name)
    analysis = analyse(material.trial, seed, progress)
    stored = uplift.save(workspace, name, analysis, material.trial.table, material.origin, seed)
    workspace.log(actor.name, f"Learnt {stored.title} from {material.origin.source}")
    return stored


def check_name(workspace: Workspace, name: str) -> str:
    """The name without its padding, unless it is blank or a churn model's."""
    if not (name := name.strip()):
        raise ChurnError("An uplift model needs a name.")
    if models.exists(workspace, name):
        raise ChurnError(f'"{name}" is the name of a churn model. Give this one another.')
    return name
