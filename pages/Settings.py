"""The workspace: its names, its samples, and what is stored in it."""

import tempfile
from pathlib import Path

import streamlit as st

from churn_core.ui.shell import frame, jobs
from churn_core.ui.shell.session import flash
from churn_core.ui.widgets import draw
from churn_core.ui.widgets.text import errors_shown, note, say
from churn_core.workflows.operate import demo, manage
from churn_core.workspace import backup

session = frame.open_page("Settings", needs=frame.NOTHING)
workspace = session.workspace

with errors_shown(), st.container(horizontal=True, vertical_alignment="bottom"):
    company = st.text_input("Company name", session.preferences.company, max_chars=80)
    currency = st.text_input("Currency", session.preferences.currency, max_chars=8, width=100)
    scheduler = st.text_input(
        "Dask scheduler for studies",
        workspace.setting("scheduler") or "",
        placeholder="None: use this machine",
    )
    if session.button("Save", type="primary"):
        manage.save_preferences(
            workspace,
            manage.Preferences(company=company.strip(), currency=currency.strip()),
            session.user,
        )
        workspace.set_setting("scheduler", scheduler.strip() or None)
        flash("The settings are saved.")

st.markdown("#### Synthetic samples")
with errors_shown(), st.container(horizontal=True):
    for name in demo.SAMPLES:
        if session.button(f"Open the {name} sample"):
            jobs.follow(session, demo.submit(workspace, name))
    if session.button(
        "Reset the demo",
        help="Deletes the samples and all that was done with them. Your own data is not touched.",
    ):
        jobs.follow(session, demo.reset(workspace, session.user))
    draw.file(
        demo.NEXT_MONTH.read_bytes,
        "Next month's telecom file",
        demo.NEXT_MONTH.name,
        help="To try the weekly upload with.",
    )

if session.read_only:
    st.stop()


def backup_bytes() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        backup.back_up(workspace, Path(folder) / "backup.zip")
        return (Path(folder) / "backup.zip").read_bytes()


st.markdown("#### Stored data")
with errors_shown(), st.container(horizontal=True, vertical_alignment="center"):
    draw.file(backup_bytes, "Back up the workspace", "churn workspace.zip")
    if dataset := session.chosen_dataset:
        with st.popover("Delete this dataset", icon=":material/delete:"):
            also = ", ".join(manage.dependents(dataset))
            say(
                f"This removes the rows of {dataset.name} from "
                f"disk{f', and with them: {also}' if also else ''}."
            )
            if session.button("Delete for good", type="primary"):
                manage.delete_dataset(dataset, session.user)
                st.cache_resource.clear()
                flash(f"{dataset.name} is deleted.")
    note("Restore a backup with the command: churn restore FILE.")

st.markdown("#### Activity")
draw.table(workspace.activity(), "activity")
