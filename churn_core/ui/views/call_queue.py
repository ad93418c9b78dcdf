"""The editable queue of a campaign's calls. Each cell is saved as it is edited."""

from typing import Any

import pandas as pd
import streamlit as st

from churn_core.data import export
from churn_core.ui.shell.session import Session
from churn_core.ui.widgets import draw
from churn_core.ui.widgets.text import errors_shown, note, warn
from churn_core.workflows.retain import (
    call_sheets,
    customers,
    outcomes,
)
from churn_core.workspace.campaigns import (
    CONTACT,
    CONTROL,
    QUEUE_FIELDS,
    STATUSES,
    UNFINISHED,
    Campaign,
    Edit,
)

_MOST_ROWS = 1000
_ANSWERS = {1: "yes", 0: "no"}


def show(session: Session, campaign: Campaign) -> None:
    members = campaign.members()
    members = members[members.arm == CONTACT]
    with st.container(horizontal=True, vertical_alignment="center"):
        unfinished = st.toggle("Unfinished calls only", not campaign.closed)
        owner = st.selectbox(
            "Owner",
            sorted(members.owner.dropna().unique()),
            None,
            placeholder="Every owner",
            label_visibility="collapsed",
            width=180,
        )
        st.button("Refresh", icon=":material/refresh:", on_click=_start_over)
        draw.file(
            lambda: call_sheets.workbook(outcomes.call_list(campaign)),
            "Call list",
            "call list.xlsx",
        )
        draw.file(
            lambda: export.csv_bytes(outcomes.call_list(campaign, CONTROL)),
            "Control group",
            "do not contact.csv",
            help="For your do-not-contact systems.",
        )
    wanted = members[
        (members.status.isin(UNFINISHED) | (not unfinished))
        & ((members.owner == owner) | (owner is None))
    ]
    view = (campaign.name, unfinished, owner, session.masked, st.session_state.get("queue-round"))
    key = f"queue-{hash(view)}"
    # The editor forgets its edits when its data changes, so it keeps the rows that it opened with.
    if key not in st.session_state:
        rows = wanted.head(_MOST_ROWS).reset_index(drop=True)
        st.session_state["queue"] = (
            rows,
            rows.astype(object).where(rows.notna(), None).to_dict("index"),
        )
    rows, seen = st.session_state["queue"]
    warn(st.session_state.pop("queue-conflict", None))
    if rows.empty:
        note("No calls are left here.")
        return

    def save() -> None:
        with errors_shown():
            _save(session, campaign, st.session_state[key]["edited_rows"], seen)

    table = _table(session, campaign, rows)
    config = draw.column_config(
        table, session.preferences.currency, session.dataset.profile.formats
    ) | {
        "status": st.column_config.SelectboxColumn("Status", options=STATUSES, required=True),
        "callback": st.column_config.DateColumn("Call back on"),
        "accepted": st.column_config.SelectboxColumn("Accepted", options=list(_ANSWERS.values())),
    }
    locked = session.read_only or [name for name in table.columns if name not in QUEUE_FIELDS]
    st.data_editor(
        table,
        hide_index=True,
        column_config=config,
        disabled=locked,
        key=key,
        on_change=save,
        placeholder="",
        height=390,
    )
    note(
        f"{len(rows):,} of {len(wanted):,} calls shown. Changes are saved at once and logged. "
        "The control group is never here."
    )


def _table(session: Session, campaign: Campaign, rows: pd.DataFrame) -> pd.DataFrame:
    listed = outcomes.as_listed(rows).drop(
        columns=["agent", "rule", "cost", "customer_value"], errors="ignore"
    )
    who = list(listed.columns[: listed.columns.get_loc("churn_probability")])
    if session.masked:
        listed = customers.mask(listed, [campaign.terms.id_column], who)
    fields = (
        rows[list(QUEUE_FIELDS)]
        .astype("str")
        .assign(
            callback=pd.to_datetime(rows.callback),
            accepted=rows.accepted.map(_ANSWERS).astype("str"),
        )
    )
    return pd.concat(
        [
            listed[who].rename(columns=lambda n: f"{n} (file)" if n in QUEUE_FIELDS else n),
            fields,
            listed.drop(columns=who),
        ],
        axis=1,
    )


def _save(
    session: Session,
    campaign: Campaign,
    edited: dict[int, dict[str, Any]],
    seen: dict[int, dict[str, Any]],
) -> None:
    edits = []
    for position, cells in edited.items():
        row = seen[int(position)]
        for field, typed in cells.items():
            value = {"yes": 1, "no": 0}.get(typed) if field == "accepted" else typed or None
            value = str(value)[:10] if field == "callback" and value else value
            if value != row[field]:
                edits.append(Edit(row["customer"], field, row[field], value))
                row[field] = value
    if refused := campaign.edit([] if session.read_only else edits, session.user):
        st.session_state["queue-conflict"] = (
            f'Someone else had just changed that {refused[0].field}, so "{refused[0].value}" was '
            "logged but not applied. Their value is shown now; enter yours again to replace it."
        )
        _start_over()


def _start_over() -> None:
    st.session_state["queue-round"] = st.session_state.get("queue-round", 0) + 1
