"""Overview: how much is at risk, why, can I trust it, and what do I do next?"""

import streamlit as st

from churn_core.charts import style
from churn_core.data.wording import count
from churn_core.explain.attribution import CAUTION
from churn_core.ui.shell import frame
from churn_core.ui.shell.cache import memo
from churn_core.ui.shell.session import Session
from churn_core.ui.views import assumptions
from churn_core.ui.widgets import draw
from churn_core.ui.widgets.text import answer, note, say
from churn_core.workflows.actor import Right
from churn_core.workflows.retain import outcomes
from churn_core.workflows.understand import overview
from churn_core.workspace import campaigns


def show(session: Session) -> None:
    people, request = session.people, assumptions.request(session)
    story = memo(overview.summarise, people, request)
    plan = story.plan

    answer(story.headline)
    draw.figures(
        {
            "Expected to leave": (
                f"{story.expected_leavers:,.0f}",
                "The sum of every active customer's risk.",
            ),
            "Revenue at risk": (
                session.money(story.value_at_risk),
                "Risk × value, where a customer's value is assumed to "
                f"be {request.assumptions.describe_value(session.preferences.currency)}.",
            ),
            "Worth a call": (
                f"{len(plan.rows):,}",
                "Those whose expected gain exceeds the cost, within your capacity.",
            ),
            "Expected saves": (
                f"{plan.expected_saves:,.0f}",
                "If the assumptions on the Worklist page hold.",
            ),
        }
    )
    note(overview.time_frame(people), "Money and saves rest on the Worklist page's assumptions.")

    why, trust = st.columns(2, gap="medium")
    with why:
        st.markdown("#### Why they leave")
        factors = story.risk_factors
        draw.chart(
            style.bars(
                factors.index, factors, "Influence on the risk", style.CHURN, showticklabels=False
            ),
            "Top drivers",
        )
        note(CAUTION)
        frame.link("Drivers", "See every driver")
    with trust:
        st.markdown("#### Can I trust it?")
        say(story.quality)
        if run := campaigns.of_dataset(session.dataset):
            say(f"Campaigns so far. {outcomes.measure(run).verdict}")
        st.markdown("#### What next?")
        with st.container(gap="xxsmall"):
            frame.link("Customers", "1. See who is at risk, and why")
            frame.link("Worklist", f"2. Call the {count(len(plan.rows), 'customer')} worth most")
            frame.link("Outcomes", "3. Check whether the calls worked")
            frame.link("Ablation", "For analysts: which learner and treatment to trust")
        with st.container(horizontal=True, vertical_alignment="center"):
            place, masked = st.container(width="content"), session.masked
            named = 25 * st.checkbox("Name the first 25 customers")

            def report() -> str:
                from churn_core.workflows.operate.report import Disclosure, build

                return build(people, Disclosure(named, masked), request)

            with place:
                draw.file(
                    report,
                    "Download the report",
                    "churn report.html",
                    Right.EXPORT_CUSTOMERS if named else None,
                )
