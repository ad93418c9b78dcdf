"""Was my file read correctly, and what is wrong with it?"""

import pandas as pd
import streamlit as st

from churn_core.data.wording import count
from churn_core.models.model import TrainSettings
from churn_core.ui.shell import frame, jobs
from churn_core.ui.shell.session import choose
from churn_core.ui.views import data_controls as controls
from churn_core.ui.views import draft as drafts
from churn_core.ui.widgets import draw
from churn_core.ui.widgets.text import answer, errors_shown, note, plain
from churn_core.workflows.build import train
from churn_core.workspace import datasets

session = frame.open_page("Data", needs=frame.NOTHING)

with errors_shown():
    uploads = session.uploader(
        "Your customer file, one row a customer. Several files are stacked or joined.",
        accept_multiple_files=True,
        key=f"upload-{st.session_state.get('uploader', 0)}",
    )
    drafts.take_uploads(session, uploads)
if (draft := drafts.current(session)) is None:
    st.stop()

if (prepared := draft.prepared) is None:
    st.error(plain(draft.problem), icon=":material/error:")
    if previous := st.session_state.get("undo"):
        st.button(
            "Undo the last change",
            on_click=st.session_state.update,
            kwargs={"draft": previous, "undo": None},
        )
    controls.reading(draft)
    st.stop()

profile = prepared.profile
serious = [finding for finding in profile.findings if finding.severity != "info"]
blocked = any(finding.blocks for finding in serious)
left = (
    f", {profile.churners:,} left ({profile.churners / profile.labelled:.1%})"
    if profile.labelled
    else ""
)
usable = count(len(profile.roles.features), "column")
answer(f"{draft.origin.name}: {count(profile.rows, 'row')}{left}, {usable} to learn from.")
controls.roles(draft, prepared)
controls.findings(draft, serious[:20], profile.roles.excluded)

with st.container(horizontal=True, vertical_alignment="center"):
    if session.button("Train the model", blocked, type="primary"):
        with errors_shown():
            dataset = datasets.save(session.workspace, prepared, draft.origin)
            drafts.discard()
            choose(dataset.id)
            jobs.follow(
                session,
                train.submit(dataset, train.name_for(dataset), TrainSettings(), session.actor),
            )
    if "draft" in st.session_state:
        st.button("Discard", on_click=drafts.discard)
    elif session.chosen_model:
        frame.link("Overview", "A model is ready: see the overview")
    note(*(finding.message for finding in profile.findings if finding.code == "recipe"))

tab = draw.tabs(
    "What was done",
    "Columns",
    "First rows",
    "More roles and ratios",
    "Reading options",
    key="data-tab",
)
if tab == "What was done":
    draw.table(
        pd.DataFrame(
            {"finding": f.message, "severity": f.severity, "code": f.code} for f in profile.findings
        ),
        "findings",
    )
elif tab == "Columns":
    draw.table(controls.column_table(prepared), "columns")
elif tab == "First rows":
    draw.first_rows(session, prepared)
elif tab == "More roles and ratios":
    controls.more_roles(draft, prepared)
else:
    controls.reading(draft)
