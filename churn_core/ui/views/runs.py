"""The routine on the Monitor page: what needs attention, and the log of runs."""

import shlex
from collections.abc import Sequence

import streamlit as st

from churn_core.ui.shell.session import Session
from churn_core.ui.widgets import draw
from churn_core.ui.widgets.text import note, warn
from churn_core.workflows.operate import schedule
from churn_core.workspace import sources
from churn_core.workspace.runs import Run

_SHOWN = 200


def notices(runs: Sequence[Run]) -> None:
    warn(schedule.overdue(runs))
    warn(schedule.problem(runs))
    note(schedule.summary(runs))


def log(session: Session, runs: Sequence[Run]) -> None:
    if runs:
        draw.table(schedule.table(runs[:_SHOWN]), "runs", row_height=56)
        return
    note("Nothing runs by itself yet. This line in a crontab refreshes every Monday at six:")
    saved = sources.load(session.workspace, session.dataset.lineage)
    words = ["churn", "refresh", *(() if saved else ("customers.csv",))]
    command = shlex.join([*words, "--model", session.model.name, "--out", "scores.csv"])
    st.code(f"0 6 * * 1  {command}", language=None)
