"""The command that writes the report."""

from pathlib import Path
from typing import Annotated

from typer import Option

import churn_core
from churn_core.cli.options import Model


def report(
    model: Model,
    out: Annotated[Path, Option(help="An .html report or a .pptx deck.")],
    customers: Annotated[
        int, Option(min=0, max=1000, help="Name this many from the worklist.")
    ] = 0,
    mask: Annotated[bool, Option("--mask", help="List customers under aliases.")] = False,
    template: Annotated[Path | None, Option(help="The company's .pptx or .potx.")] = None,
) -> None:
    """Write one self-contained HTML report, or a slide deck with editable charts."""
    churn_core.write_report(out, model=model, customers=customers, mask=mask, template=template)
    print(f"Wrote {out}")


COMMANDS = (report,)
