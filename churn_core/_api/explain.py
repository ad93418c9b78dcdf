"""A customer's reasons, and how reliable reasons are."""

from dataclasses import asdict
from typing import Any

from churn_core._api.feedback import as_job
from churn_core._api.lookup import open_model


def explain_customer(customer: str | int, *, model: str) -> dict[str, Any]:
    """One customer's risk, with the card's reasons, SHAP values and faithful LIME weights.

    ``lime["fidelity"]`` is the R² of ``lime["base"]`` plus the reasons' ``effects`` alone.
    """
    from churn_core.workflows.population import locate
    from churn_core.workflows.retain.card import Cards

    people, row = locate(open_model(model), str(customer))
    card = Cards(people).card(row)
    return {
        "customer": card.customer,
        "probability": card.probability,
        "reasons": [asdict(reason) for reason in card.reasons],
        "shap": {
            "base": card.base,
            "output": card.base + card.shap.sum(),
            "units": "log-odds",
            "values": card.shap.to_dict(),
        },
        "lime": {
            **asdict(card.reliability),
            "base": card.reasons_base,
            "weights": card.weights.to_dict(),
        },
    }


def explanation_quality(*, model: str) -> dict[str, dict[str, float]]:
    """Fidelity, stability and agreement with SHAP of classic and faithful LIME."""
    from churn_core.workflows.understand import drivers

    stored = open_model(model)
    with as_job(f"Measuring the explanations of {stored.title}", stored.id) as progress:
        return drivers.measure_quality(stored, progress)
