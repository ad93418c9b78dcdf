"""Charts of an ablation study."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churn_core.charts import style
from churn_core.charts.model import grouped_bars
from churn_core.charts.style import ACCENT, CHURN, NEUTRAL, SERIES, STAY, figure
from churn_core.models.evaluation.metrics import LOWER_IS_BETTER
from churn_core.models.learners import LEARNERS, cell_label
from churn_core.models.treatments import TREATMENTS
from churn_core.study.protocol import Plan
from churn_core.study.results import by_cell

_OUTCOMES = {"better": ACCENT, "worse": SERIES[1], "equivalent": SERIES[3], "undecided": NEUTRAL}


def _label(cell: str) -> str:
    """The name that people know a "learner/treatment" cell by."""
    return cell_label(*cell.split("/"))


def heatmap(folds: pd.DataFrame, plan: Plan, metric: str) -> go.Figure:
    """Each cell's mean. One that failed on any fold has none: the other folds are biased."""
    z = np.full((len(plan.learners), len(plan.treatments)), np.nan)
    texts = np.full(z.shape, "…", object)
    for (learner, treatment), own in folds.groupby(["learner", "treatment"]):
        cell = plan.learners.index(learner), plan.treatments.index(treatment)
        if failed := (own.status == "failed").sum():
            texts[cell] = "failed" if failed == len(own) else f"failed {failed} of {len(own)}"
        elif (own.status == "not_applicable").any():
            texts[cell] = "not applicable"
        else:
            z[cell] = own[metric].mean()
            texts[cell] = f"{z[cell]:.3f}"
    colours = ["#F1F5F3", "#3FB896"]
    if metric in LOWER_IS_BETTER:
        colours.reverse()
    notes = [
        {
            "x": column,
            "y": row,
            "text": text,
            "showarrow": False,
            "font": {"color": NEUTRAL if np.isnan(z[row, column]) else "#14201B"},
        }
        for (row, column), text in np.ndenumerate(texts)
    ]
    trace = go.Heatmap(z=z, colorscale=colours, showscale=False, xgap=2, ygap=2, hoverinfo="skip")
    labels = [TREATMENTS[t].label for t in plan.treatments]
    x = style.named_axis(labels, side="top", range=[-0.5, len(labels) - 0.5])
    y = style.rows_axis([LEARNERS[name].label for name in plan.learners])
    return figure([trace], x, y, 50 + 34 * max(len(z), 2), annotations=notes)


def class_counts(counts: pd.DataFrame) -> go.Figure:
    """Stayers and leavers in a training fold, before and after each treatment."""
    after = counts.set_index("treatment").reindex(TREATMENTS).dropna()
    names = ["Before", *(f"After {TREATMENTS[t].label}" for t in after.index if t != "none")]
    treated = after.drop(index="none", errors="ignore")
    traces = [
        go.Bar(
            x=list(range(len(names))),
            y=[after[f"{side.lower()}_before"].iloc[0], *treated[f"{side.lower()}_after"]],
            name=side,
            marker_color=colour,
            texttemplate="%{y:,.0f}",
            textfont_color="white",
        )
        for side, colour in (("Stayed", STAY), ("Left", CHURN))
    ]
    return figure(
        traces,
        style.named_axis(names),
        {"title": "Rows in a training fold", "tickformat": ",.0f"},
        legend=True,
    )


def fold_scores(scores: pd.DataFrame, title: str) -> go.Figure:
    """A box for each cell (a column of ``scores``), with a dot for each fold."""
    traces = [
        go.Box(
            x=scores[cell],
            y=[row] * len(scores),
            orientation="h",
            boxpoints="all",
            pointpos=0,
            jitter=0.5,
            marker={"size": 4, "color": ACCENT},
            line_width=1,
            hoverinfo="x",
            width=0.7,
        )
        for row, cell in enumerate(scores.columns)
    ]
    x = {"title": f"{title} in each fold", "hoverformat": ".3f"}
    return figure(
        traces, x, style.rows_axis(map(_label, scores.columns)), style.rows_height(len(traces), 24)
    )


def forest(table: pd.DataFrame, title: str, band: float) -> go.Figure:
    """Each cell ``a``'s difference from its rival, coloured by how that cell did."""
    table = table.reset_index(drop=True)
    traces = [
        go.Scatter(
            x=own.mean_difference,
            y=own.index,
            mode="markers",
            name=outcome.capitalize(),
            marker={"color": colour, "size": 8},
            error_x=style.whiskers(own.mean_difference, own.low, own.high) | {"color": colour},
            hovertemplate="%{x:+.3f}<extra></extra>",
        )
        for outcome, colour in _OUTCOMES.items()
        if not (own := table[table.outcome == outcome]).empty
    ]
    trivial = {
        "type": "rect",
        "x0": -band,
        "x1": band,
        "y0": 0,
        "y1": 1,
        "yref": "paper",
        "fillcolor": NEUTRAL,
        "opacity": 0.15,
        "line_width": 0,
    }
    y = style.rows_axis(table.a.map(_label))
    return figure(
        traces,
        {"title": title},
        y,
        30 + style.rows_height(len(table), 22),
        legend=True,
        shapes=[trivial, style.vertical_line(0)],
    )


def mean_ranks(ranks: pd.Series, tied: set[str]) -> go.Figure:
    """Each cell's mean rank; the ``tied`` ones are not shown to be worse than the best."""
    groups = {
        "Not shown to be worse than the best": (ranks.index.isin(tied), ACCENT),
        "Worse": (~ranks.index.isin(tied), NEUTRAL),
    }
    traces = [
        go.Scatter(
            x=ranks[own],
            y=np.flatnonzero(own),
            mode="markers",
            name=name,
            marker={"color": colour, "size": 10},
            hovertemplate="%{x:.1f}<extra></extra>",
        )
        for name, (own, colour) in groups.items()
    ]
    y = style.rows_axis(map(_label, ranks.index))
    return figure(
        traces,
        {"title": "Mean rank over the folds (1 is best)"},
        y,
        30 + style.rows_height(len(ranks), 20),
        legend=True,
    )


def distortion(folds: pd.DataFrame, learner: str) -> go.Figure:
    """How far each treatment puts one learner's probabilities out, before and after calibration."""
    cells = (
        by_cell(folds[folds.learner == learner])
        .set_index("treatment")
        .reindex(TREATMENTS)
        .dropna(subset="ece")
    )
    names = {
        "ece": "Calibration error as trained",
        "ece_calibrated": "After calibration",
        "excess_risk": "Mean risk less real churn",
    }
    table = cells[list(names)].rename(columns=names, index=lambda t: TREATMENTS[t].label)
    return grouped_bars(table, "Points of probability")
