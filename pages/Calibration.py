"""Does 70% mean 70%?"""

import streamlit as st

from churn_core.charts import model as charts
from churn_core.charts import study as study_charts
from churn_core.models.calibration import METHODS
from churn_core.ui.shell import frame, jobs
from churn_core.ui.shell.cache import memo
from churn_core.ui.views import studies
from churn_core.ui.widgets import draw
from churn_core.ui.widgets.text import answer, note
from churn_core.workflows.build import evaluate, train

session = frame.open_page("Calibration", needs=frame.MODEL)
model = session.model
result = memo(evaluate.compare_calibrators, model)

answer(result.verdict)
with st.container(horizontal=True, vertical_alignment="center"):
    shown = "isotonic" if result.chosen == "none" else result.chosen
    method = st.segmented_control(
        "Calibrator",
        METHODS[1:],
        default=shown,
        required=True,
        format_func=str.capitalize,
        label_visibility="collapsed",
    )
    brier = result.scores.set_index("method").brier
    note(
        f"Brier score {brier['none']:.4f} before, {brier[method]:.4f} after. "
        f"Fitted on out-of-fold scores; measured on {result.source}."
    )
    if session.button(
        f"Use {method}", method == result.chosen, help="Trains a new version with this calibrator."
    ):
        jobs.follow(
            session,
            train.submit(
                session.dataset,
                model.name,
                model.summary.settings.with_changes(calibration=method),
                session.actor,
            ),
        )
pair = {"Before": METHODS[0], f"After {method}": method}

tab = draw.tabs(
    "Reliability", "Confusion matrices", "All methods", "What treatments do", key="calibration-tab"
)
if tab == "Reliability":
    left, right = st.columns(2)
    with left:
        draw.chart(
            charts.reliability({name: result.curves[m] for name, m in pair.items()}),
            "Reliability diagram",
        )
    with right:
        draw.chart(
            charts.histograms({name: result.histograms[m] for name, m in pair.items()}),
            "Histogram of predicted risk",
        )
    note("Each point is a tenth of the customers. On the diagonal, 70% means 70%.")
    draw.download(result.curves[method], "reliability")
elif tab == "Confusion matrices":
    cut = (
        st.slider(
            "Flag from",
            5,
            95,
            50,
            5,
            "%d%%",
            help=(
                "Calibration keeps the order of customers, so it changes who is flagged only at a "
                "fixed probability."
            ),
        )
        / 100
    )
    for column, (name, own) in zip(st.columns(2), pair.items(), strict=True):
        counts = result.rankings[own].confusion(cut)
        with column:
            st.markdown(f"**{name}**")
            draw.chart(charts.confusion(counts), f"Confusion matrix {name.lower()}")
            draw.table(counts.by_class(), f"classes {name.lower()}")
elif tab == "All methods":
    draw.table(result.scores, "calibrators")
    note(
        "The automatic choice is the simplest method whose cross-validated log loss is within a "
        "standard error of the best. Brier score = reliability − resolution + uncertainty + "
        "within bins."
    )
elif (study := studies.chosen(session)) and (folds := memo(study.table)).status.eq("ok").any():
    learner = st.selectbox(
        "Learner",
        folds.groupby("learner").f1.mean().dropna().sort_values(ascending=False).index,
        format_func=studies.learner_label,
        width=260,
    )
    draw.chart(study_charts.distortion(folds, learner), "Distortion by treatment")
    note(
        "Means over the ablation's test folds. Treatments show a learner more churners than there "
        "are, so it overstates risk; beta calibration on real rows repairs that."
    )
else:
    st.info("This view comes from an ablation, and none has run yet.")
    frame.link("Ablation", "Run the ablation")
