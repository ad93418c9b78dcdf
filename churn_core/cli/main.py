"""The ``churn`` command."""

import io
import logging
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import churn_core
from churn_core.cli import manage
from churn_core.cli.options import READING, ROLES, File, Jobs, Json, Model, with_flags
from churn_core.cli.output import progress_bar, show, write_table
from churn_core.errors import ChurnError

cli = typer.Typer(
    help="From a customer file to whom to call, why, and whether it worked.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
Out = Annotated[Path, Option(help="A .csv, .parquet or .xlsx file to write.")]
Folder = Annotated[Path, Option(help="The folder to write into.")]


@cli.command()
@with_flags(ROLES)
def inspect(file: File, as_json: Json = False, **options: Any) -> None:
    """Show how a file is read and what is wrong with it. Stores nothing."""
    show(churn_core.inspect(file, **options), as_json)


@cli.command()
@with_flags(ROLES)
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
            **options,
        )
    show(result, as_json)


@cli.command()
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
    from churn_core._api import stream_scores

    print(f"Wrote {stream_scores(file, model, out, reasons, **options):,} rows to {out}")


@cli.command()
@with_flags(ROLES)
def study(
    file: File,
    out: Folder,
    preset: Annotated[str, Option(help="quick, standard or paper.")] = "quick",
    learners: Annotated[
        str | None, Option(help="Of lr,dt,nb,knn,svm,rf,gbm,xgboost,lightgbm.")
    ] = None,
    treatments: Annotated[
        str | None, Option(help="Of none,class_weight,smote,adasyn,smote_tomek.")
    ] = None,
    folds: int = 5,
    repeats: Annotated[int | None, Option(help="By default 1, 3 or 5, by preset.")] = None,
    seed: int = 0,
    beta: Annotated[
        float, Option(help="The share of the class gap that a treatment closes.")
    ] = 1.0,
    neighbours: Annotated[int, Option(help="k of SMOTE and ADASYN.")] = 5,
    jobs: Jobs = None,
    scheduler: Annotated[str | None, Option(help="A Dask scheduler to run on.")] = None,
    **options: Any,
) -> None:
    """Compare learners and imbalance treatments. Run again, it resumes."""
    _check_folder(out)
    cells = {"learners": learners, "treatments": treatments}
    options |= {key: None if names is None else names.split(",") for key, names in cells.items()}
    with progress_bar():
        churn_core.run_study(
            file,
            out=out,
            preset=preset,
            folds=folds,
            repeats=repeats,
            seed=seed,
            beta=beta,
            neighbours=neighbours,
            jobs=jobs,
            scheduler=scheduler,
            **options,
        )
    print(f"Wrote folds.csv, cells.csv and comparisons.csv to {out}")


@cli.command()
def reproduce(
    paper: Annotated[str, Argument(help="telecom or bank.")],
    file: File,
    out: Folder,
    jobs: Jobs = None,
) -> None:
    """Write a paper's tables and figures, ours beside the published values."""
    from churn_core._api import reproduce_paper

    _check_folder(out)
    with progress_bar():
        print(f"Wrote {reproduce_paper(paper, file, out, jobs)}")


@cli.command()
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


@cli.command()
@with_flags(READING)
def worklist(
    model: Model,
    out: Out,
    preventable: Annotated[float, Option(help="The share of churn that an offer can prevent.")],
    acceptance: Annotated[float, Option(help="The share who accept an offer.")],
    cost: Annotated[float, Option(help="Of one contact, unless its rule has a cost.")],
    file: Annotated[
        Path | None, Option(help="Customers to list; by default the current ones.")
    ] = None,
    value_column: Annotated[str | None, Option(help="The column with a customer's value.")] = None,
    value: Annotated[float | None, Option(help="One value for every customer.")] = None,
    capacity: Annotated[int | None, Option(help="The most contacts.")] = None,
    budget: Annotated[float | None, Option(help="The most to spend.")] = None,
    contact: Annotated[
        list[str] | None, Option(help="A column to carry along. Repeatable.")
    ] = None,
    agent: Annotated[list[str] | None, Option(help="Split among these agents. Repeatable.")] = None,
    campaign: Annotated[str | None, Option(help="Freeze the list under this name.")] = None,
    control: Annotated[
        float | None, Option(help="The campaign's control share; 0.2 by default.")
    ] = None,
    control_out: Annotated[Path | None, Option(help="Where to write the control group.")] = None,
    **options: Any,
) -> None:
    """List the active customers worth contacting, best first."""
    from churn_core.data.export import check_extension

    if campaign is None and (control is not None or control_out):
        raise ChurnError("A control group belongs to a campaign. Add --campaign NAME.")
    if control_out and control_out.resolve() == out.resolve():
        raise ChurnError("--out and --control-out name the same file. Give each its own.")
    for path in filter(None, (out, control_out)):
        check_extension(path)
        _check_folder(path.parent)
    if control is not None:
        options["control"] = control
    contacts, controls = churn_core.worklist(
        model=model,
        file=file,
        preventable=preventable,
        acceptance=acceptance,
        cost=cost,
        value=value,
        value_column=value_column,
        capacity=capacity,
        budget=budget,
        contacts=contact or (),
        agents=agent or (),
        campaign=campaign,
        **options,
    )
    write_table(contacts, out)
    if control_out:
        write_table(controls, control_out)


@cli.command()
def outcomes(
    file: File,
    campaign: Annotated[str, Option(help="The campaign's name.")],
    absent_means_churn: Annotated[
        bool, Option("--absent-means-churn", help="Whoever is not in the file has left.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Record a campaign's outcomes and measure its effect."""
    show(
        churn_core.outcomes(file, campaign=campaign, absent_means_churn=absent_means_churn), as_json
    )


@cli.command()
@with_flags(READING)
def drift(file: File, model: Model, as_json: Json = False, **options: Any) -> None:
    """Check whether a file's customers have moved away from the training file's."""
    show(churn_core.drift(file, model=model, **options), as_json)


@cli.command()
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


for command in (manage.app, manage.models, manage.backup, manage.restore):
    cli.command()(command)


def _check_folder(folder: Path) -> None:
    """Before the work, not after it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ChurnError(
            f'Cannot write into "{folder}" ({error.strerror}). Choose another folder.'
        ) from error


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
