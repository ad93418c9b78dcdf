"""Commands that score a batch and check it for drift."""

from typing import Annotated, Any

from typer import Option

import churn_core
from churn_core.cli.options import READING, File, Json, Model, Out, with_flags
from churn_core.cli.output import show


@with_flags(READING)
def score(
    file: File,
    model: Model,
    out: Out,
    reasons: Annotated[
        int, Option(min=0, max=50, help="Reasons for each customer; 0 is fastest.")
    ] = 3,
    **options: Any,
) -> None:
    """Score a file of any size. It needs no target."""
    from churn_core._api.scoring import stream_scores

    print(f"Wrote {stream_scores(file, model, out, reasons, **options):,} rows to {out}")


@with_flags(READING)
def drift(file: File, model: Model, as_json: Json = False, **options: Any) -> None:
    """Check whether a file's customers have moved away from the training file's."""
    show(churn_core.drift(file, model=model, **options), as_json)


COMMANDS = (score, drift)
