"""What does the model rely on, and are the explanations reliable?"""

import streamlit as st

from churn_core.charts import explain as charts
from churn_core.explain.attribution import CAUTION
from churn_core.ui.shell import frame, jobs
from churn_core.ui.shell.cache import memo
from churn_core.ui.widgets import conditions, draw
from churn_core.ui.widgets.text import answer, note, say
from churn_core.workflows.understand import drivers

session = frame.open_page("Drivers", needs=frame.MODEL)
model = session.model
known = memo(drivers.attributions, model)
names = list(known.importance().index)

answer(f"The risk rises most where {', and where '.join(map(known.risk_factor, names[:2]))}.")
tab = draw.tabs("Importance", "Beeswarm", "Dependence", "Reliability", key="drivers-tab")

if tab == "Reliability":
    if quality := drivers.stored_quality(model):
        table8, same = drivers.quality_tables(quality)
        say(
            f"The reasons on a card reproduce {quality['faithful']['fidelity']:.0%} of how the "
            "model varies around that customer."
        )
        draw.table(table8, "explanation quality")
        note(
            "Mean ± deviation over up to 200 holdout customers; stability over 10 restarts of 20. "
            "Faithful LIME's fidelity is in log-odds and classic LIME's in probability, on other "
            "neighbours. Like for like, on the same unseen neighbours:"
        )
        draw.table(same, "like for like")
    else:
        st.info(
            "Not measured for this model yet. "
            "It explains 200 customers in two ways and takes a few minutes."
        )
        if session.button("Measure the explanations", type="primary"):
            jobs.follow(session, drivers.submit_quality(model))
    st.stop()

with st.container(horizontal=True, vertical_alignment="center"):
    with st.popover("Within a segment", icon=":material/filter_list:"):
        segment = conditions.edit(session.dataset.prepared.table[names], f"drivers-{model.id}")
    by_level = tab == "Importance" and st.toggle("Split categories by level")
    if tab == "Dependence":
        name = st.selectbox("Column", names, label_visibility="collapsed", width=300)
if segment:
    known = memo(drivers.in_segment, model, segment)

if tab == "Importance":
    importance = known.importance_by_level() if by_level else known.importance()
    draw.chart(charts.importance(importance), "SHAP importance")
    draw.download(
        importance.rename_axis("column").reset_index(name="mean_absolute_shap"), "drivers"
    )
elif tab == "Beeswarm":
    draw.chart(charts.beeswarm(known), "SHAP beeswarm")
    note("A dot is a customer. Categories are grey: hover for the level.")
else:
    draw.chart(charts.dependence(known, name, known.strongest_interaction(name)), "SHAP dependence")
    note("Coloured by the column that it interacts with most.")
note(f"SHAP values of a sample of {len(known.rows):,} customers, out of fold.", CAUTION)
