"""Is the winner really better?"""

import streamlit as st

from churn_core.charts import study as charts
from churn_core.study.statistics import COMPARABLE, Comparison, label
from churn_core.ui.shell import frame
from churn_core.ui.shell.cache import memo
from churn_core.ui.views import studies
from churn_core.ui.widgets import draw
from churn_core.ui.widgets.text import answer, note, warn

TESTS = [
    "a",
    "b",
    "outcome",
    "mean_difference",
    "low",
    "high",
    "p_corrected_holm",
    "p_corrected_t",
    "p_holm",
    "p_wilcoxon",
    "cohens_dz",
    "rank_biserial",
]

session = frame.open_page("Comparisons", needs=frame.DATASET)
if (study := studies.chosen(session)) is None:
    st.info("There is nothing to compare until an ablation has run.")
    frame.link("Ablation", "Run the ablation")
    st.stop()

top, folds = st.container(), memo(study.table)
with st.container(horizontal=True):
    metric = st.selectbox("Metric", COMPARABLE, 3, COMPARABLE.__getitem__)
    within = st.selectbox(
        "Among", study.plan.treatments, None, studies.treatment_label, placeholder="Every treatment"
    )
    band = st.number_input(
        "Too small to matter",
        0.001,
        0.2,
        0.01,
        0.005,
        "%.3f",
        help="A difference whose interval lies within ± this is called equivalent.",
    )
    studies.picker(session, study)

name, splits = COMPARABLE[metric], study.plan.protocol.folds
comparison = Comparison.of(
    folds[folds.treatment == within] if within else folds, metric, splits, band
)
if not comparison.ready:
    st.info("A comparison needs two cells that have finished the same two folds.")
    frame.link("Ablation", "Extend or resume the ablation")
    st.stop()

rest, ranked = memo(comparison.best_against_rest), comparison.ranked
with top:
    answer(memo(comparison.verdict))
    note(
        f"Over {len(comparison.scores)} shared folds, by the Nadeau–Bengio corrected t-test with "
        "Holm's correction. Wilcoxon's test is supplementary: "
        "more repeats shrink its p but add no customers.",
        study.sample_note,
    )
    warn(comparison.wilcoxon_caveat(len(rest)))

tab = draw.tabs(
    "Best against the rest",
    "Treatment effects",
    "Folds",
    "Mean ranks",
    "All pairs",
    key="comparisons-tab",
)
if tab == "Best against the rest":
    draw.chart(
        charts.forest(
            rest.head(12),
            "b",
            f"{name} of {label(ranked[0])} less each runner-up's, with 95% interval",
            band,
        ),
        "The best against the rest",
    )
    draw.table(rest[TESTS], "comparisons", column_order=TESTS[1:])
elif tab == "Treatment effects":
    for column, key in zip(
        st.columns(2), (metric, "ece" if metric != "ece" else "brier"), strict=True
    ):
        effects = memo(Comparison.of(folds, key, splits, band).against_untreated)
        with column:
            draw.chart(
                charts.forest(effects, "a", f"{COMPARABLE[key]}, treated less untreated", band),
                f"Effects on {key}",
            )
            draw.table(effects[TESTS], f"effects on {COMPARABLE[key]}")
    note(
        "Each treatment against none for the same learner. "
        "The study must include the treatment None."
    )
elif tab == "Folds":
    draw.chart(charts.fold_scores(comparison.scores[ranked], name), "Scores in each fold")
elif tab == "Mean ranks":
    draw.chart(
        charts.mean_ranks(comparison.mean_ranks(), {ranked[0], *rest.b[rest.outcome != "better"]}),
        "Mean ranks",
    )
else:
    draw.table(memo(comparison.all_pairs)[TESTS], "all pairs", height=420)
