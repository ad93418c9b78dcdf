"""The Explore page's larger tabs."""

import pandas as pd
import streamlit as st

from churn_core.charts import data as charts
from churn_core.charts import style
from churn_core.data.conditions import describe
from churn_core.ui.shell.cache import memo
from churn_core.ui.widgets import conditions, draw
from churn_core.ui.widgets.text import note, say
from churn_core.workflows.understand.explore import Explorer


def _overall(explorer: Explorer) -> float:
    return explorer.dataset.profile.churners / explorer.dataset.profile.labelled


def _strengths(ranked: pd.DataFrame, most: int, about: str) -> None:
    top = ranked.head(most)
    draw.chart(
        style.bars(top.column, top.auc, "AUC of the column alone (0.5 is no link)", range=[0.5, 1]),
        about,
    )


def by_column(explorer: Explorer, ranked: pd.DataFrame) -> None:
    left, right = st.columns([2, 3], gap="medium")
    with left:
        _strengths(ranked, 15, "Columns by association with churn")
        draw.download(ranked, "associations")
    with right:
        column = st.selectbox("Churn by", ranked.column)
        rates = memo(explorer.rates, column)
        draw.chart(charts.rates(rates, _overall(explorer), longest=40), "Churn rate by value")
        if (shares := memo(explorer.distribution, column)) is not None:
            draw.chart(charts.distribution(shares, column), "Distribution by outcome")
        note("The dotted line is the overall rate.")
        draw.download(rates, "churn rates")


def segments(explorer: Explorer) -> None:
    st.markdown("**The segments with the highest churn**")
    if (found := memo(explorer.segments)).empty:
        say("No segment stands out from the rest.")
    else:
        draw.chart(charts.rates(found, _overall(explorer)), "Highest-churn segments")
        note("Found on half of the rows and measured on the other half.")
        draw.download(found, "segments")
    st.markdown("**Compare a segment of your own with the rest**")
    if chosen := conditions.edit(explorer.features, f"segment-{explorer.dataset.id}"):
        rates, differences = memo(explorer.compare, chosen)
        say(
            f"Where {describe(chosen)}, {rates.rate[0]:.1%} of {rates.customers[0]:,} left, "
            f"against {rates.rate[1]:.1%} of the rest."
        )
        left, right = st.columns(2)
        with left:
            draw.chart(charts.rates(rates), "The segment against the rest")
        with right:
            note("What else sets the segment apart:")
            _strengths(differences, 6, "What sets the segment apart")


def stated_reasons(explorer: Explorer, columns: list[str]) -> None:
    roles = explorer.dataset.roles
    measures = {"customers": "Customers who left"} | (
        {"lost_value": f"{roles.value} lost"} if roles.value else {}
    )
    with st.container(horizontal=True):
        reason = st.selectbox("Reason column", roles.reasons)
        by = st.selectbox("Split by", columns, placeholder="Everyone")
        measure = st.selectbox("Measure", measures, format_func=measures.__getitem__)
    table = memo(explorer.stated_reasons, reason, by)
    draw.chart(charts.stated_reasons(table, measure, measures[measure]), "Stated reasons")
    note("The model never sees these: they are known only after a customer has left.")
    draw.download(table, "stated reasons")
