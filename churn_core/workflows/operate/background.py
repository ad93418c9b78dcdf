"""Starting and cancelling background jobs, on someone's behalf."""

import json
from typing import Any

from churn_core.jobs import queue
from churn_core.workflows.actor import Actor, Right
from churn_core.workspace.jobs import Job, Order
from churn_core.workspace.store import Workspace


def submit(
    workspace: Workspace, actor: Actor, kind: str, title: str, subject: str, **payload: Any
) -> int:
    """Queue a job that the worker will do with the actor's rights. Returns the job's id."""
    actor.require(Right.BUILD_MODELS)
    job = queue.start(
        workspace, Order(kind, title, subject, json.dumps(payload), actor.model_dump_json())
    )
    workspace.log(actor.name, f"Started: {title}")
    return job


def actor_of(job: Job) -> Actor:
    """Who asked for a job."""
    return Actor.model_validate_json(job.actor) if job.actor else Actor.local()


def cancel(workspace: Workspace, job: Job, actor: Actor) -> None:
    actor.require(Right.BUILD_MODELS)
    queue.cancel(workspace, job.id)
    workspace.log(actor.name, f"Cancelled: {job.title}")
