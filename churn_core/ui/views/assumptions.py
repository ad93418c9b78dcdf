"""The worklist's assumptions: this session's, until they are saved for everyone."""

import streamlit as st

from churn_core.retention.value import Assumptions
from churn_core.ui.shell.cache import memo
from churn_core.ui.shell.session import Session, flash
from churn_core.ui.widgets.text import plain
from churn_core.workflows.retain import playbook, worklist
from churn_core.workflows.retain.assumptions import save_assumptions, saved_assumptions

_SOURCES = {
    "monthly": "Monthly charge × margin × months",
    "column": "A column",
    "figure": "One figure for everyone",
}


def current(session: Session) -> Assumptions:
    return st.session_state.get(f"assumptions-{session.dataset.id}") or saved_assumptions(
        session.dataset
    )


def request(session: Session) -> worklist.Request:
    book = playbook.saved(session.dataset) or memo(playbook.proposed, session.model)
    return worklist.request_for(session.dataset, current(session), book)


def edit(session: Session) -> None:
    key, currency = session.dataset.id, plain(session.preferences.currency)
    if f"capacity-{key}" not in st.session_state:
        st.session_state[f"starting-{key}"] = current(session)
    start: Assumptions = st.session_state[f"starting-{key}"]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = {
            "capacity": st.number_input(
                "Calls we can make",
                0,
                None,
                start.capacity,
                10,
                key=f"capacity-{key}",
                placeholder="No limit",
            ),
            "budget": st.number_input(
                f"Budget ({currency})",
                0.0,
                None,
                start.budget,
                500.0,
                "%.0f",
                key=f"budget-{key}",
                placeholder="No limit",
            ),
            "cost": st.number_input(
                f"Cost per call ({currency})",
                0.0,
                None,
                float(start.cost),
                5.0,
                "%g",
                key=f"cost-{key}",
            ),
            "preventable": st.number_input(
                "Preventable (%)",
                0.0,
                100.0,
                100.0 * start.preventable,
                5.0,
                "%g",
                key=f"preventable-{key}",
                help="An assumption: of would-be leavers who accept an offer, how many then stay?",
            )
            / 100,
            "acceptance": st.number_input(
                "Accept (%)",
                0.0,
                100.0,
                100.0 * start.acceptance,
                5.0,
                "%g",
                key=f"acceptance-{key}",
                help="An assumption: how many take the offer?",
            )
            / 100,
        }
        with st.popover("Customer value"):
            assumed = start.with_changes(**chosen, **_value(session, start))
        st.session_state[f"assumptions-{key}"] = assumed
        if session.button(
            "Save",
            assumed == saved_assumptions(session.dataset),
            help="Make these everyone's defaults.",
        ):
            save_assumptions(session.dataset, assumed, session.actor)
            flash("The assumptions are saved.")


def adopt(session: Session, assumed: Assumptions) -> None:
    save_assumptions(session.dataset, assumed, session.actor)
    st.session_state.pop(f"assumptions-{session.dataset.id}", None)


def _value(session: Session, start: Assumptions) -> dict[str, object]:
    numbers = list(session.people.table.select_dtypes(float).columns)
    sources = list(_SOURCES) if numbers else ["figure"]
    source = st.radio(
        "A customer is worth",
        sources,
        sources.index(start.source) if numbers else 0,
        _SOURCES.__getitem__,
    )
    if source == "figure":
        return {
            "source": source,
            "figure": st.number_input("Value", 1.0, None, float(start.figure), 100.0, "%g"),
        }
    column = st.selectbox(
        "Column", numbers, numbers.index(start.column) if start.column in numbers else 0
    )
    if source == "column":
        return {"source": source, "column": column}
    margin = st.number_input("Margin (%)", 1, 100, round(100 * start.margin), 5) / 100
    return {
        "source": source,
        "column": column,
        "margin": margin,
        "months": st.number_input("Months", 1, 600, round(start.months)),
    }
