"""Commands that inspect a source and train on it."""

from typing import Annotated, Any

from typer import Option

import churn_core
from churn_core.cli.options import HISTORY, File, Json, Out, OutTable, ReplaceTable, with_flags
from churn_core.cli.output import progress_bar, show, write_table


@with_flags(HISTORY)
def inspect(file: File, as_json: Json = False, **options: Any) -> None:
    """Show how a file is read and what is wrong with it. Stores nothing."""
    show(churn_core.inspect(file, **options), as_json)


@with_flags(HISTORY)
def train(
    file: File,
    name: Annotated[str, Option(help="Training under a name again makes its next version.")],
    learner: Annotated[
        str | None, Option(help="One of the nine, in place of the default blend.")
    ] = None,
    treatment: Annotated[
        str, Option(help="none, class_weight, smote, adasyn or smote_tomek.")
    ] = "none",
    calibration: Annotated[str, Option(help="auto, none, sigmoid, isotonic or beta.")] = "auto",
    holdout: Annotated[float, Option(help="The share kept for reporting; 0 trains on all.")] = 0.2,
    holdout_by: Annotated[
        str | None, Option(help="Hold out the latest period of this date.")
    ] = None,
    seed: int = 0,
    promote: Annotated[bool, Option(help="Put the new version in use.")] = True,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Train a model and make it the dashboard's current one."""
    with progress_bar():
        result = churn_core.train(
            file,
            name=name,
            learner=learner,
            treatment=treatment,
            calibration=calibration,
            holdout=holdout,
            holdout_by=holdout_by,
            seed=seed,
            promote=promote,
            **options,
        )
    show(result, as_json)


@with_flags(HISTORY)
def features(
    file: File,
    out: Out,
    out_table: OutTable = None,
    replace_table: ReplaceTable = False,
    **options: Any,
) -> None:
    """Export the table that is learnt from: customer, as-of date, features and outcome."""
    from churn_core._api.inputs import source_of
    from churn_core._api.outputs import destination_of

    destination = destination_of(out, out_table, replace_table, source_of(file, options))
    write_table(churn_core.features(file, **options), destination)


COMMANDS = (inspect, features, train)
