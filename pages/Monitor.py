"""Has the customer base moved since training?"""

import streamlit as st

from churn_core.charts import retention as charts
from churn_core.ui.shell import frame
from churn_core.ui.shell.cache import memo, shared
from churn_core.ui.views import batch_upload, renewal
from churn_core.ui.widgets import draw
from churn_core.ui.widgets.text import answer, note, warn, warnings_of
from churn_core.workflows.operate import monitor
from churn_core.workflows.population import Population
from churn_core.workspace import batches

session = frame.open_page("Monitor", needs=frame.MODEL)
model, files = session.model, batches.of_dataset(session.dataset)
if not files:
    answer("Score a later customer file to see whether the customer base has moved.")
    if batch_upload.upload(session, weekly=False):
        st.rerun()
    st.stop()

top = st.container()
with st.container(horizontal=True):
    labels = [f"{number}. {batch.name}" for number, batch in enumerate(files, 1)]
    batch = files[
        labels.index(
            st.selectbox("File", labels, len(files) - 1, label_visibility="collapsed", width=330)
        )
    ]
    with st.popover("Add a file", icon=":material/upload_file:"):
        if batch_upload.upload(session, weekly=False):
            st.rerun()
result = memo(monitor.measure_drift, shared(Population(model, batch)))
with top:
    answer(monitor.drift_verdict(result))
    warn(memo(monitor.decay_warning, model, batch))

tab = draw.tabs("Drift", "Every column", "Performance and renewal", key="monitor-tab")
if tab == "Drift":
    left, right = st.columns(2)
    with left:
        draw.chart(charts.drift(result.columns, 12), "Drift by column")
    with right:
        draw.chart(charts.risk_shares(result.score_shares), "Risk scores then and now")
    note(
        f"Against the training file's {result.reference}. "
        f"Pink bars are beyond 0.1 and beyond noise. The scores' PSI is {result.score_psi:.3f}."
    )
    warnings_of(batch.summary.findings)
elif tab == "Every column":
    draw.table(result.columns, "drift", height=420)
elif (history := memo(monitor.over_time, model, tuple(files))).empty:
    st.info("No later file says who has left yet. Once one does, performance shows here.")
else:
    draw.chart(charts.performance(history), "Performance over time")
    measures = ["customers", "churn_rate", "mean_risk", "roc_auc", "f1", "brier", "ece"]
    draw.table(history[["file", *measures]], "performance")
    renewal.show(session, batch)
