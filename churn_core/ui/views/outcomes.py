"""The Outcomes page's tabs."""

import streamlit as st

from churn_core.charts import data, retention, style
from churn_core.data.sources.raw import Files
from churn_core.ui.shell.session import Session, flash
from churn_core.ui.views import assumptions
from churn_core.ui.views.batch_upload import ask_about_absence, on_disk
from churn_core.ui.widgets import draw
from churn_core.ui.widgets.text import errors_shown, note, say
from churn_core.workflows.retain import outcomes
from churn_core.workspace.campaigns import Campaign


def effect(session: Session, result: outcomes.Result) -> None:
    unknown = "Not yet known"
    draw.figures(
        {
            "Customers saved": (
                unknown if result.saved is None else f"{round(result.saved):,}".replace("-", "−"),
                "The gap in churn between the groups × the size of the contact group.",
            ),
            "Expected saves": f"{result.expected_saves:,.0f}",
            "Realised net value": (
                unknown if result.realised_net is None else session.money(result.realised_net),
                "The measured effect × the contact group's value, less costs.",
            ),
            "Expected net value": session.money(result.expected_net),
        }
    )
    left, right = st.columns(2)
    with left:
        if result.effect:
            draw.chart(
                data.rates(retention.arms(result.contact, result.control)), "Churn in each group"
            )
        say(result.interval)
        note(
            f"Groups are compared as assigned: {result.contact.customers:,} contact "
            f"and {result.control.customers:,} control customers.",
            f"Without an outcome: {result.contact.missing:,} and {result.control.missing:,}."
            * bool(result.contact.missing + result.control.missing),
            f"A drop of {100 * result.detectable:.0f} points or more would show; "
            "pool campaigns to see smaller ones."
            if result.detectable
            else None,
            None
            if result.recorded_value is None
            else f"Value recorded in your files: {session.money(result.recorded_value)}.",
        )
    with right:
        if not result.acceptance.empty:
            draw.chart(
                data.rates(
                    result.acceptance, title="Offers accepted", colour=style.STAY, longest=40
                ),
                "Acceptance by action",
            )
        if result.effect and result.effect.size > 0:
            _offer_as_assumption(session, result)


def _offer_as_assumption(session: Session, result: outcomes.Result) -> None:
    measured = result.as_assumptions(assumptions.current(session))
    split = (
        f"{measured.preventable:.0%} preventable × {measured.acceptance:.0%} accepting."
        if measured.acceptance < 1
        else "Acceptance was not recorded, so the two assumptions cannot be told apart."
    )
    note(f"The calls kept {measured.save_rate:.0%} of those who would have left. {split}")
    if session.button("Use this for the next campaign"):
        assumptions.adopt(session, measured)
        flash("The worklist now uses the measured effect.")


def importer(session: Session, campaign: Campaign) -> None:
    note(
        f'Next period\'s customer file, or a file with "{campaign.terms.id_column}" and '
        '"churned", and optionally "contacted", "accepted" and "realised_value".'
    )
    if uploads := session.uploader("A file of outcomes"):
        absent_left = ask_about_absence("outcomes-absence")
        if session.button("Import the outcomes", absent_left is None, type="primary"):
            with errors_shown(), on_disk(uploads) as (path,):
                imported = outcomes.record(
                    campaign,
                    outcomes.read(Files.of(path), campaign, absent_left),
                    absent_left,
                    session.user,
                )
                st.session_state[f"imported-{campaign.name}"] = imported.message
                flash("The outcomes are imported.")
    say(st.session_state.get(f"imported-{campaign.name}"))
    if not campaign.closed and session.button(
        "Close the campaign", help="Its customers, controls too, can then be listed again."
    ):
        campaign.close(session.user)
        flash("The campaign is closed.")
