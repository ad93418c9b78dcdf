"""What a workspace holds, for comparing before and after."""

import numpy as np

from churn_core.workflows.actor import Actor
from churn_core.workflows.population import Population
from churn_core.workflows.retain import call_queue, outcomes, playbook
from churn_core.workspace import (
    batches,
    campaigns,
    models,
    studies,
)

MONEY = {
    "model": "m",
    "value": 1000,
    "preventable": 0.5,
    "acceptance": 0.4,
    "cost": 20,
    "capacity": 10,
}


def snapshot(workspace):
    """Everything stored, read through the product."""
    found = {}
    for stored in models.everything(workspace):
        people, dataset = Population(stored), stored.dataset
        scores = stored.model.log_odds(people.matrix(slice(20)), people.folds[:20])
        np.testing.assert_allclose(scores, stored.rows.score[:20], atol=1e-6)
        found[stored.title] = {
            "risk": people.probability[:5].round(6).tolist(),
            "folds": [len(study.table()) for study in studies.of_dataset(dataset)],
            "files": [len(batch.customers) for batch in batches.of_dataset(dataset)],
            "rules": [rule.name for rule in playbook.current(stored).rules],
        }
    for campaign in campaigns.everything(workspace):
        found[campaign.name] = [
            len(call_queue.calls(campaign, Actor.local())),
            len(call_queue.change_log(campaign, Actor.local())),
            outcomes.measure([campaign]).contact.churners,
        ]
    return found
