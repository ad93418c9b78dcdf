"""The ``churn`` command."""

import io
import logging
import sys

import typer

from churn_core.cli import (
    build,
    explain,
    ledger,
    manage,
    reporting,
    retain,
    revenue,
    scoring,
    study,
    uplift,
)
from churn_core.cli.paths import with_checked_paths
from churn_core.errors import ChurnError

cli = typer.Typer(
    help="From a customer file to whom to call, why, and whether it worked.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for group in (build, scoring, study, explain, retain, ledger, uplift, revenue, reporting, manage):
    for command in group.COMMANDS:
        cli.command()(with_checked_paths(command))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("churn_core")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        cli()
    except ChurnError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
