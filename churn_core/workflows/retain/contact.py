"""The one rule for who may be contacted."""

from churn_core._types import Array
from churn_core.workflows.population import Population
from churn_core.workflows.retain import do_not_contact
from churn_core.workspace import campaigns
from churn_core.workspace.campaigns import CONTACT, CONTROL
from churn_core.workspace.datasets import Dataset, digest


def excluded(people: Population) -> dict[str, Array]:
    """For each reason not to contact someone, a mark on the rows that it holds for."""
    dataset = people.stored.dataset
    return {
        "on the do-not-contact list": people.among(list(do_not_contact.entries(dataset))),
        "in a control group": people.among(list(campaigns.in_open_campaigns(dataset, CONTROL))),
        "in an open campaign": people.among(list(campaigns.in_open_campaigns(dataset, CONTACT))),
    }


def revision(dataset: Dataset) -> str:
    """Changes whenever the rule's answer may have."""
    return digest(*do_not_contact.entries(dataset), *campaigns.open_names(dataset))
