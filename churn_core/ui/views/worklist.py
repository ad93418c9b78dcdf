"""The Worklist page's tabs."""

from datetime import date

import streamlit as st

from churn_core.charts import retention
from churn_core.data import export
from churn_core.data.wording import count
from churn_core.retention import effect, ranking
from churn_core.ui.shell import frame
from churn_core.ui.shell.cache import memo
from churn_core.ui.shell.session import Session, flash
from churn_core.ui.views.batch_upload import on_disk
from churn_core.ui.widgets import conditions, draw
from churn_core.ui.widgets.text import errors_shown, note, say
from churn_core.workflows.retain import (
    call_sheets,
    customers,
    do_not_contact,
    launch,
    watchlist,
    worklist,
)
from churn_core.workflows.retain.call_sheets import Layout
from churn_core.workflows.retain.worklist import Request, Worklist
from churn_core.workspace import campaigns

_SHOWN_ROWS = 100


def options(session: Session, request: Request) -> tuple[Request, Layout]:
    people, key = session.people, session.dataset.id
    with st.container(horizontal=True):
        with st.popover("Who is eligible", icon=":material/filter_list:"):
            eligible = conditions.edit(people.table, f"eligible-{key}")
        with st.popover("Do-not-contact list", icon=":material/block:"):
            _do_not_contact(session, request)
        with st.popover("Columns and agents", icon=":material/group:"):
            offered = [name for name in people.table.columns if name != people.ids.name]
            contacts = st.multiselect("Contact columns", offered, customers.contact_columns(people))
            agents = st.text_input("Split among agents", placeholder="Names, separated by commas")
    layout = Layout(
        contacts=tuple(contacts), agents=tuple(filter(None, map(str.strip, agents.split(","))))
    )
    return request.with_changes(eligible=eligible), layout


def _do_not_contact(session: Session, request: Request) -> None:
    listed = list(do_not_contact.entries(session.dataset))
    if not session.masked:
        listed = st.text_area("Ids, one a line", "\n".join(listed), width=380).splitlines()
    uploads = session.uploader("Add the ids in a file")
    if session.button("Save the list"):
        with errors_shown(), on_disk(uploads) as paths:
            listed += [
                customer
                for path in paths
                for customer in do_not_contact.read_ids(path, session.dataset.roles.id_name)
            ]
            do_not_contact.save(session.dataset, listed, session.actor)
            flash("The do-not-contact list is saved.")


def calls(session: Session, listed: Worklist, layout: Layout) -> None:
    if not len(listed.rows):
        return
    table = memo(listed.table, layout, slice(_SHOWN_ROWS))
    order = [name for name in table.columns if name not in ("rule", "cost", "customer_value")]
    draw.customer_table(session, table, "Worklist", height=300, column_order=order)
    with st.container(horizontal=True, vertical_alignment="center"):
        draw.file(lambda: call_sheets.workbook(listed.table(layout)), "Excel", "worklist.xlsx")
        draw.file(lambda: export.csv_bytes(listed.table(layout)), "CSV", "worklist.csv")
        note(
            f"The first {_SHOWN_ROWS} are shown; downloads hold all."
            * (len(listed.rows) > _SHOWN_ROWS),
            "To learn whether the calls work, start a campaign first.",
        )


def campaign(session: Session, request: Request, layout: Layout) -> None:
    with st.container(horizontal=True):
        name = st.text_input("Campaign name", f"Calls of {date.today()}")
        control = (
            st.number_input(
                "Control group (%)",
                0,
                50,
                20,
                5,
                help="Picked at random from the list and not contacted, to compare with.",
            )
            / 100
        )
        read_out = st.date_input(
            "Read-out date", launch.default_read_out(session.dataset), date.today()
        )
    listed = memo(worklist.build, session.people, request.with_changes(control=control))
    contacts = ranking.contacts_among(len(listed.rows), control)
    controls = len(listed.rows) - contacts
    say(f"{count(contacts, 'customer')} will be contacted and {controls:,} held back.")
    risk = float(session.people.probability[listed.rows].mean()) if contacts else 0
    if smallest := effect.detectable(risk, contacts, controls):
        expected = risk * request.assumptions.save_rate
        advice = (
            "That is enough."
            if expected >= smallest
            else "One campaign is too small to show that: run several and pool them."
        )
        say(
            f"It can detect a drop in churn of {100 * smallest:.0f} points or more. "
            f"Your assumptions expect {100 * expected:.0f}. {advice}"
        )
    else:
        say("Without a control group the effect cannot be measured.")
    if session.button("Freeze the campaign", not contacts, type="primary"):
        with errors_shown(), st.spinner("Freezing…"):
            st.session_state["campaign"] = launch.start(
                listed, layout, name, read_out, session.actor
            ).name
            flash("The campaign is frozen. Its call queue is on the Outcomes page.")
    if campaigns.open_names(session.dataset):
        frame.link("Outcomes", "Go to the call queue")


def payoff(session: Session, listed: Worklist) -> None:
    curves, thresholds, tested = memo(worklist.backtest, session.people, listed.request)
    currency = session.preferences.currency
    left, right = st.columns([5, 4])
    with left:
        draw.chart(retention.profit(curves, currency), "Profit curve")
        note(
            f"What each way of choosing would have earned on {tested:,} past customers, scored "
            "out of fold, if the assumptions hold."
        )
    with right:
        st.markdown("**Three ways to set a risk threshold**")
        draw.table(thresholds, "thresholds", currency)
        st.markdown("**If the assumptions are off**")
        draw.table(ranking.sensitivity(listed.gain, listed.chosen.costs), "sensitivity", currency)


def watch(session: Session, request: Request) -> None:
    barred = (
        *do_not_contact.entries(session.dataset),
        *campaigns.in_open_campaigns(session.dataset, campaigns.CONTROL),
    )
    watched = memo(watchlist.build, session.people, barred, request.eligible)
    say(
        f"{len(watched.table):,} of the {watched.examined:,} riskiest unflagged customers have "
        "strong warning signs, masked by things in their favour."
    )
    note(watched.evidence)
    draw.customer_table(session, watched.table, "Watchlist", height=290)
    draw.download(watched.table, "watchlist")
