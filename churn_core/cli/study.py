"""Commands that compare learners and reproduce the papers."""

from typing import Annotated, Any

from typer import Argument, Option

import churn_core
from churn_core.cli.options import DATABASE, HISTORY, File, Folder, Jobs, with_flags
from churn_core.cli.output import check_folder, progress_bar


@with_flags(HISTORY)
def study(
    file: File,
    out: Folder,
    preset: Annotated[str, Option(help="quick, standard or paper.")] = "quick",
    learners: Annotated[
        list[str] | None, Option(help="Of lr,dt,nb,knn,svm,rf,gbm,xgboost,lightgbm.")
    ] = None,
    treatments: Annotated[
        list[str] | None, Option(help="Of none,class_weight,smote,adasyn,smote_tomek.")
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
    exact_search: Annotated[
        bool, Option("--exact-search", help="Search with the libraries alone; far slower.")
    ] = False,
    reference: Annotated[
        bool | None,
        Option(help="Score the default model on the same folds. By default, if one is trained."),
    ] = None,
    **options: Any,
) -> None:
    """Compare learners and imbalance treatments. Run again, it resumes."""
    check_folder(out)
    with progress_bar():
        churn_core.run_study(
            file,
            out=out,
            preset=preset,
            learners=_names(learners),
            treatments=_names(treatments),
            folds=folds,
            repeats=repeats,
            seed=seed,
            beta=beta,
            neighbours=neighbours,
            jobs=jobs,
            scheduler=scheduler,
            exact_search=exact_search,
            reference=reference,
            **options,
        )
    print(f"Wrote folds.csv, cells.csv and comparisons.csv to {out}")


def _names(lists: list[str] | None) -> list[str] | None:
    """The names in every use of a flag that takes a comma-separated list."""
    return ",".join(lists).split(",") if lists else None


@with_flags(DATABASE)
def reproduce(
    paper: Annotated[str, Argument(help="telecom or bank.")],
    file: File,
    out: Folder,
    jobs: Jobs = None,
    **options: Any,
) -> None:
    """Write a paper's tables and figures, ours beside the published values."""
    from churn_core._api.study import reproduce_paper

    check_folder(out)
    with progress_bar():
        print(f"Wrote {reproduce_paper(paper, file, out, jobs, **options)}")


COMMANDS = (study, reproduce)
