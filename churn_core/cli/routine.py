"""The command that a scheduler runs."""

from typing import Annotated, Any

from typer import Argument, Exit, Option

import churn_core
from churn_core.cli.options import READING, Json, Keep, Model, OutTable, ReplaceTable, with_flags
from churn_core.cli.output import DATA_REFUSED, progress_bar, show


@with_flags(READING)
def refresh(
    model: Model,
    file: Annotated[
        str | None, Argument(help="A file or database URL; by default the model's saved source.")
    ] = None,
    out: Annotated[str | None, Option(help="A file or database URL for the scores.")] = None,
    out_table: OutTable = None,
    replace_table: ReplaceTable = False,
    keep: Keep = None,
    reasons: Annotated[int, Option(min=0, max=50, help="Reasons for each customer.")] = 3,
    absent_means_churn: Annotated[
        bool | None,
        Option(help="Whether the unlisted have left; by default, if the feed marks no leavers."),
    ] = None,
    force: Annotated[bool, Option("--force", help="Take a feed that looks broken.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would change.")] = False,
    challenger: Annotated[bool, Option(help="Train one when enough outcomes are in.")] = True,
    auto_promote: Annotated[
        bool, Option("--auto-promote", help="Put a clearly better challenger in use unasked.")
    ] = False,
    every_days: Annotated[
        float, Option(help="The schedule, so that Monitor can tell if late.")
    ] = 7,
    as_json: Json = False,
    **options: Any,
) -> None:
    """The whole week: read, check, score, record outcomes, measure drift and write."""
    with progress_bar():
        result = churn_core.refresh(
            file,
            model=model,
            out=out,
            out_table=out_table,
            replace_table=replace_table,
            keep=keep or (),
            reasons=reasons,
            absent_means_churn=absent_means_churn,
            force=force,
            dry_run=dry_run,
            challenger=challenger,
            auto_promote=auto_promote,
            every_days=every_days,
            **options,
        )
    show(result, as_json)
    if result["status"] == "rejected":
        raise Exit(DATA_REFUSED)


COMMANDS = (refresh,)
