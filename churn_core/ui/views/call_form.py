"""One call at a time, as on a phone: read the customer, record the result, go to the next."""

import re
from datetime import date
from typing import Any

import pandas as pd
import streamlit as st

from churn_core.data import wording
from churn_core.retention.facts import STATUSES, TO_CALL
from churn_core.ui.shell.session import Session, flash
from churn_core.ui.views.call_queue import conflict_message, identity_columns, of_chosen_owner
from churn_core.ui.widgets.text import answer, errors_shown, note, plain, say, warn
from churn_core.workflows.actor import Right
from churn_core.workflows.retain import call_queue, customers
from churn_core.workflows.retain.call_queue import ANSWERS, Edit
from churn_core.workspace.campaigns import Campaign, as_listed

_PHONE = re.compile(r"\+?[\d ()./-]{7,20}")


def show(session: Session, campaign: Campaign) -> None:
    warn(st.session_state.pop("queue-conflict", None))
    due = call_queue.to_make(of_chosen_owner(session, campaign))
    if due.empty or campaign.closed:
        answer("This campaign is closed." if campaign.closed else "No calls are left.")
        return
    # Whoever was just tried or skipped waits until all the others have had their turn.
    passed = st.session_state.setdefault(f"passed-{campaign.name}", {})
    due = due.sort_values("customer", key=lambda ids: ids.map(passed).fillna(0), kind="stable")
    customer = _choose(session, list(due.customer), f"call-{campaign.name}")
    row = due[due.customer == customer]
    with st.container(border=True):
        _introduce(session, campaign, row)
    member = row.astype(object).where(row.notna(), None).iloc[0].to_dict()
    with errors_shown():
        if message := _record(session, campaign, member):
            passed[customer] = max(passed.values(), default=0) + 1
            del st.session_state[f"call-{campaign.name}"]
            flash(message)


def _choose(session: Session, ids: list[str], key: str) -> str:
    """The customer who is open, and stays so whatever others do to the order; else the next."""
    if st.session_state.get(key) not in ids:
        st.session_state[key] = ids[0]
    current = st.session_state[key]
    st.session_state[key] = st.selectbox(
        f"{wording.count(len(ids), 'call')} to make",
        ids,
        ids.index(current),
        customers.alias if session.masked else str,
        key=f"{key}-{current}",
    )
    return str(st.session_state[key])


def _introduce(session: Session, campaign: Campaign, row: pd.DataFrame) -> None:
    listed = as_listed(row)
    [customer] = listed.to_dict("records")
    for name in identity_columns(listed)[1:]:
        if session.masked or pd.isna(customer[name]):
            continue
        cell = wording.cell(customer[name])
        if _PHONE.fullmatch(cell):
            number = re.sub(r"[^\d+]", "", cell)
            st.link_button(plain(cell), f"tel:{number}", icon=":material/call:")
        else:
            say(f"{name}: {cell}")
    st.markdown(f"**{plain(session.rule_mask.text(customer['action']))}**")
    if pd.notna(offer := row.assigned_offer.iloc[0]):
        st.markdown(f"**Offer: {plain(offer)}**")
    reasons = [text for name, text in customer.items() if name.startswith("reason_") and text]
    risk = wording.risk(customer["churn_probability"])
    note(f"Risk of leaving on {campaign.terms.frozen_on}: {risk}.")
    st.caption("\n".join(f"- {plain(reason)}" for reason in reasons))


def _record(session: Session, campaign: Campaign, member: dict[str, Any]) -> str | None:
    """Draw the form. Returns what to say once the call is saved or skipped."""
    # Keyed on the customer, so that a second click cannot land on the next one.
    key = f"call-form-{campaign.name}-{member['customer']}"
    with st.form(key, border=False, enter_to_submit=False):
        results = [status for status in STATUSES if status != TO_CALL]
        status = st.pills(
            "Result", results, format_func=str.capitalize, key=f"{key}-status", wrap=True
        )
        with st.container(horizontal=True):
            accepted = st.pills(
                "Accepted the offer",
                ANSWERS,
                default=member["accepted"],
                format_func=lambda value: ANSWERS[value].capitalize(),
                key=f"{key}-accepted",
            )
            known = member["callback"] and date.fromisoformat(member["callback"])
            callback = st.date_input("Call back on", known, key=f"{key}-callback", width=150)
        notes = st.text_area("Notes", member["notes"] or "", height=68, key=f"{key}-notes")
        refusal = session.refusal(Right.RECORD_CALLS)
        with st.container(horizontal=True):
            save = st.form_submit_button(
                "Save and next", refusal and plain(refusal), type="primary", disabled=bool(refusal)
            )
            if st.form_submit_button("Skip"):
                return "Skipped."
    if not save:
        return None
    if status is None:
        warn("Choose the result of the call first.")
        return None
    values = {
        "status": status,
        "accepted": accepted,
        "callback": callback and callback.isoformat(),
        "notes": notes.strip() or None,
    }
    edits = [
        Edit(member["customer"], field, member[field], value)
        for field, value in values.items()
        if value != member[field]
    ]
    if refused := call_queue.edit(campaign, edits, session.actor):
        st.session_state["queue-conflict"] = conflict_message(refused[0])
    return "The call is saved."
