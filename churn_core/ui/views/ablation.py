"""The Ablation page's tabs."""

import json

import pandas as pd
import streamlit as st

from churn_core.charts import model as model_charts
from churn_core.charts import study as charts
from churn_core.data import export
from churn_core.models.learners import cell_label, why_not_applicable
from churn_core.models.model import TrainSettings
from churn_core.report.columns import COLUMNS
from churn_core.study import results
from churn_core.ui.shell import jobs
from churn_core.ui.shell.cache import memo
from churn_core.ui.shell.session import Session
from churn_core.ui.views import studies
from churn_core.ui.widgets import draw
from churn_core.ui.widgets.text import answer, note, warn
from churn_core.workflows.build import study as workflow
from churn_core.workflows.build import train
from churn_core.workspace.studies import Study


def verdict(session: Session) -> None:
    if study := studies.chosen(session):
        answer(memo(workflow.headline, study))
        note(study.sample_note)


def heatmap(session: Session, study: Study, running: bool) -> None:
    left, right = st.columns([7, 3], gap="medium")
    with right:
        metric = st.selectbox("Metric", results.SHOWN, 3, results.SHOWN.__getitem__)
        note(COLUMNS[metric].help, "Mean over the finished folds.")
        studies.picker(session, study)
        _train_cell(session, study)
    with left:
        st.fragment(_live_heatmap, run_every=2 if running else None)(session, metric)


def _live_heatmap(session: Session, metric: str) -> None:
    if study := studies.chosen(session):
        folds = memo(study.table)
        draw.chart(charts.heatmap(folds, study.plan, metric), "Ablation heatmap")
        for row in results.obstacles(folds).itertuples():
            if row.status == "not_applicable":
                note(row.reason)
            else:
                cell = cell_label(row.learner, row.treatment)
                warn(f"{cell} failed on {row.folds} folds. {row.reason}")


def _train_cell(session: Session, study: Study) -> None:
    plan, cells = study.plan, results.by_cell(memo(study.table))
    best = cells.loc[cells.f1.idxmax()] if study.complete and len(cells) else None
    with st.container(border=True):
        learner = st.selectbox(
            "Learner",
            plan.learners,
            0 if best is None else plan.learners.index(best.learner),
            studies.learner_label,
        )
        treatment = st.selectbox(
            "Treatment",
            plan.treatments,
            0 if best is None else plan.treatments.index(best.treatment),
            studies.treatment_label,
        )
        if session.button(
            "Train as the current model", bool(why_not_applicable(learner, treatment))
        ):
            modal = cells.params[(cells.learner == learner) & (cells.treatment == treatment)]
            params = json.loads(modal.iloc[0]) if len(modal) else None
            settings = TrainSettings(
                learner=learner, treatment=treatment, params=params, balance=plan.protocol.balance
            )
            jobs.follow(
                session,
                train.submit(
                    session.dataset, train.name_for(session.dataset), settings, session.actor
                ),
            )


def all_metrics(study: Study) -> None:
    folds = memo(study.table)
    if (cells := results.by_cell(folds)).empty:
        note("No fold has finished yet.")
        return
    draw.table(
        cells.sort_values("f1", ascending=False)[
            ["learner", "treatment", *results.SHOWN, "folds", "params"]
        ],
        "cells",
        height=420,
    )
    draw.file(lambda: export.csv_bytes(folds), "Every fold", "folds.csv", type="tertiary")


def class_counts(study: Study) -> None:
    if (counts := results.class_counts(memo(study.table))).empty:
        note("No fold has finished yet.")
        return
    draw.chart(charts.class_counts(counts), "Class counts before and after each treatment")
    note(
        "Means over the training folds. Class weights add no rows: their bars are total weights. "
        "Test folds are never treated."
    )
    draw.download(counts, "class counts")


def holdout_curves(session: Session, study: Study, running: bool) -> None:
    treatment = st.selectbox(
        "Treatment", study.plan.treatments, format_func=studies.treatment_label, width=220
    )
    held = [r for r in study.holdout_results() if r.treatment == treatment and r.status == "ok"]
    if not held:
        st.info("The holdout is scored once, after every fold has finished.")
        if session.button("Score the holdout", running or not study.complete):
            studies.start(session, study.plan)
        return
    for column, chart, metric in zip(
        st.columns(2),
        (model_charts.roc, model_charts.precision_recall),
        ("roc_auc", "pr_auc"),
        strict=True,
    ):
        curves = {
            f"{studies.learner_label(r.learner)} {r.scores[metric]:.3f}": pd.DataFrame(r.curves)
            for r in held
        }
        with column:
            draw.chart(chart(curves), f"Holdout {results.SHOWN[metric]} curves")
    note("For reporting only: choose on the cross-validated results.")
