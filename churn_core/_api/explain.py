"""A customer's reasons, and how reliable reasons are."""

from typing import TYPE_CHECKING, Any

from churn_core._api.feedback import as_job
from churn_core._api.lookup import open_model

if TYPE_CHECKING:
    pass


def explain_customer(customer: str | int, *, model: str) -> dict[str, Any]:
    """One customer's risk, with its SHAP values and faithful LIME weights."""
    from churn_core.workflows.population import locate
    from churn_core.workflows.retain.card import Cards

    people, row = locate(open_model(model), str(customer))
    card = Cards(people).card(row)
    return {
        "customer": card.customer,
        "probability": card.probability,
        "reasons": [{"sentence": r.sentence, "weight": r.weight} for r in card.reasons],
        "shap": {
            "base": card.base,
            "output": card.base + card.shap.sum(),
            "units": "log-odds",
            "values": card.shap.to_dict(),
        },
        "lime": {**vars(card.reliability), "weights": card.weights.to_dict()},
    }


def explanation_quality(*, model: str) -> dict[str, dict[str, float]]:
    """Fidelity, stability and agreement with SHAP of classic and faithful LIME."""
    from churn_core.workflows.understand import drivers

    stored = open_model(model)
    with as_job(f"Measuring the explanations of {stored.title}", stored.id) as progress:
        return drivers.measure_quality(stored, progress)
