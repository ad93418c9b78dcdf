"""Did the campaign work?"""

import streamlit as st

from churn_core.ui.shell import frame
from churn_core.ui.views import call_queue
from churn_core.ui.views import outcomes as tabs
from churn_core.ui.widgets import draw
from churn_core.ui.widgets.text import answer, note
from churn_core.workflows.retain import customers, outcomes
from churn_core.workspace import campaigns

POOLED = "All campaigns, pooled"

session = frame.open_page("Outcomes", needs=frame.DATASET)
stored = {campaign.name: campaign for campaign in campaigns.of_dataset(session.dataset)}
if not stored:
    st.info(
        "There is no campaign yet. Freeze a worklist with a control group to measure what calls do."
    )
    frame.link("Worklist", "Start a campaign")
    st.stop()

top = st.container()
names = [*stored, *[POOLED] * (len(stored) > 1)]
wanted = st.session_state.get("campaign")
with st.container(horizontal=True, vertical_alignment="center"):
    name = st.selectbox(
        "Campaign",
        names,
        names.index(wanted) if wanted in names else 0,
        label_visibility="collapsed",
        width=300,
    )
    if campaign := stored.get(name):
        terms = campaign.terms
        note(
            f"{'Closed' if campaign.closed else 'Open'}. Model {terms.model}; "
            f"read-out on {terms.read_out}.",
            "Outcomes may be simulated." * terms.synthetic,
        )
result = outcomes.measure([campaign] if campaign else list(stored.values()))
with top:
    answer(result.verdict)

tab = (
    draw.tabs("Effect", "Call queue", "Import outcomes", "Change log", key="outcomes-tab")
    if campaign
    else "Effect"
)
if tab == "Effect" or campaign is None:
    tabs.effect(session, result)
elif tab == "Call queue":
    call_queue.show(session, campaign)
elif tab == "Import outcomes":
    tabs.importer(session, campaign)
else:
    log = campaign.changes()
    draw.table(
        customers.mask(log, ["customer"], ["old", "new"]) if session.masked else log, "change log"
    )
