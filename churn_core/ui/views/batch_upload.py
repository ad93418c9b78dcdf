"""Uploading a later file: to score it, or as the weekly routine."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import streamlit as st

from churn_core.data import export
from churn_core.data.options import ReadOptions
from churn_core.data.sources.raw import Files
from churn_core.data.wording import count
from churn_core.ui.shell.cache import memo, shared
from churn_core.ui.shell.session import Session, flash
from churn_core.ui.widgets import draw
from churn_core.ui.widgets.text import errors_shown, note, say, warnings_of
from churn_core.workflows.operate import batch_upload, score
from churn_core.workflows.operate.score import BatchSource
from churn_core.workflows.population import Population
from churn_core.workspace import batches, campaigns
from churn_core.workspace.datasets import safe_name

DATE_ORDERS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}


@contextmanager
def on_disk(uploads: list[Any]) -> Iterator[list[Path]]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [
            Path(folder, str(number), safe_name(upload.name))
            for number, upload in enumerate(uploads)
        ]
        for path, upload in zip(paths, uploads, strict=True):
            path.parent.mkdir()
            path.write_bytes(upload.getbuffer())
        yield paths


def ask_about_absence(key: str) -> bool | None:
    answers = {"They have left": True, "We cannot tell": False}
    return answers.get(
        st.radio(
            "If a customer is missing from this file:", answers, None, key=key, horizontal=True
        )
        or ""
    )


def upload(session: Session, weekly: bool) -> Population | None:
    """The file's customers, on the run in which it is taken in."""
    uploads = session.uploader(
        "This week's customer file" if weekly else "A customer file; it needs no target",
        accept_multiple_files=True,
        key=f"later-{weekly}",
    )
    if not uploads:
        return None
    absent_left = ask_about_absence("weekly-absence") if weekly else False
    with st.container(horizontal=True):
        go = session.button(
            "Update everything" if weekly else "Score the file", absent_left is None, type="primary"
        )
        with st.popover("Reading options"):
            options = {
                "encoding": st.text_input("Encoding", placeholder="Detected") or None,
                "decimal": st.selectbox("Decimal mark", [".", ","], None, placeholder="Detected"),
                "date_order": st.selectbox(
                    "Dates", DATE_ORDERS, None, DATE_ORDERS.__getitem__, placeholder="Detected"
                ),
            }
            as_of = st.date_input("As-of date", None)
    if absent_left is None:
        note("Answer the question above to go on.")
    if go:
        routine = batch_upload.Weekly(bool(absent_left), session.user) if weekly else None
        with errors_shown(), st.spinner("Reading and scoring…"), on_disk(uploads) as paths:
            return shared(
                batch_upload.take_in(
                    session.model,
                    BatchSource(Files.of(*paths), ReadOptions.model_validate(options), as_of),
                    routine,
                )
            )
    return None


def score_tab(session: Session) -> None:
    if (taken := upload(session, weekly=False)) and taken.batch:
        st.session_state["scored"] = taken.batch.id
    files = {batch.id: batch for batch in batches.of_dataset(session.dataset)}
    if not files:
        return
    batch = files.get(st.session_state.get("scored", ""), list(files.values())[-1])
    people = shared(Population(session.model, batch))
    say(f"{batch.name}: {people.flagged.sum():,} of {count(len(people.table), 'row')} are flagged.")
    warnings_of(batch.summary.findings)
    controls = list(campaigns.in_open_campaigns(session.dataset, campaigns.CONTROL))
    with st.container(horizontal=True):
        draw.file(
            lambda: export.csv_bytes(score.of_population(people, controls)),
            "Download the scores",
            "scores.csv",
            type="primary",
        )
        draw.file(
            lambda: export.xlsx_bytes({"Scores": score.of_population(people, controls)}),
            "As Excel",
            "scores.xlsx",
        )
    note(*(finding.message for finding in batch.summary.findings if finding.severity == "info"))


def weekly_tab(session: Session) -> None:
    note(
        "One upload rescores everyone, drops leavers, records outcomes in open campaigns and "
        "carries over unfinished calls."
    )
    if upload(session, weekly=True):
        flash("The customer list is up to date.")
    if (batch := session.people.batch) is None:
        return
    fresh = memo(batch_upload.newly_at_risk, session.people)
    say(f"The current list is {batch.name}, uploaded on {batch.created[:10]}.")
    warnings_of(batch.summary.findings)
    draw.figures(
        {
            "Active customers": f"{len(session.people.by_risk):,}",
            "Left since the last list": f"{batch.summary.leavers:,}",
            "Newly at risk": f"{len(fresh):,}",
            "Calls carried over": f"{batch_upload.unfinished_calls(session.model):,}",
        }
    )
    controls = campaigns.in_open_campaigns(session.dataset, campaigns.CONTROL)
    fresh = fresh[~fresh[session.people.ids.name].isin(list(controls))]
    if len(fresh):
        draw.customer_table(session, fresh.head(500), "Newly at risk")
        draw.download(fresh, "newly at risk")
