"""The command that learns from an experiment."""

from typing import Annotated, Any

from typer import Argument, Option

import churn_core
from churn_core.cli.options import ROLES, Json, with_flags
from churn_core.cli.output import progress_bar, show


@with_flags(ROLES)
def uplift(
    name: Annotated[str, Option(help="Learning under a name again makes its next version.")],
    file: Annotated[
        str | None, Argument(help="A randomised experiment, with a row for each customer.")
    ] = None,
    arm: Annotated[str | None, Option(help="The column that says who got which action.")] = None,
    control: Annotated[str | None, Option(help="Its value for those who got none.")] = None,
    campaign: Annotated[str | None, Option(help="Learn from this campaign, not a file.")] = None,
    seed: int = 0,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Learn whom each action keeps, from an experiment or a campaign."""
    with progress_bar():
        result = churn_core.learn_uplift(
            file, name=name, arm=arm, control=control, campaign=campaign, seed=seed, **options
        )
    show(result, as_json)


COMMANDS = (uplift,)
