"""The command that explains a risk."""

from typing import Annotated

from typer import Option

import churn_core
from churn_core.cli.options import Json, Model
from churn_core.cli.output import progress_bar, show
from churn_core.errors import ChurnError


def explain(
    model: Model,
    customer: Annotated[str | None, Option(help="The customer's id.")] = None,
    quality: Annotated[bool, Option("--quality", help="Measure the explanations instead.")] = False,
    as_json: Json = False,
) -> None:
    """Explain one customer's risk, or measure how reliable explanations are."""
    if quality == (customer is not None):
        raise ChurnError("Give either --customer ID or --quality.")
    with progress_bar():
        result = (
            churn_core.explanation_quality(model=model)
            if customer is None
            else churn_core.explain_customer(customer, model=model)
        )
    show(result, as_json)


COMMANDS = (explain,)
