"""The command that writes the report."""

from pathlib import Path
from typing import Annotated

from typer import Option

import churn_core
from churn_core.cli.options import Model


def report(
    model: Model,
    out: Annotated[Path, Option(help="The HTML file to write.")],
    customers: Annotated[
        int, Option(min=0, max=1000, help="Name this many from the worklist.")
    ] = 0,
) -> None:
    """Write one self-contained HTML report."""
    churn_core.write_report(out, model=model, customers=customers)
    print(f"Wrote {out}")


COMMANDS = (report,)
