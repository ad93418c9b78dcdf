"""Charts of a model's scores."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churn_core._types import Array
from churn_core.charts import style
from churn_core.charts.style import CHURN, NEUTRAL, SERIES, STAY, figure, guide, percent
from churn_core.models.evaluation.metrics import Confusion

Curves = Mapping[str, pd.DataFrame]
_UNIT = {"range": [0, 1.02]}


def _lines(curves: Curves, x: str, y: str) -> list[go.Scatter]:
    """A line for each named curve, of its column ``y`` against ``x``."""
    return [
        go.Scatter(x=curve[x], y=curve[y], mode="lines", name=style.text(name), line_color=colour)
        for (name, curve), colour in zip(curves.items(), SERIES, strict=False)
    ]


def _height(curves: Curves) -> int:
    """In pixels, with room for the legend."""
    return 340 if len(curves) < 3 else 400


def roc(curves: Curves) -> go.Figure:
    """Recall against the false positive rate."""
    traces = [*_lines(curves, "false_alarm_rate", "recall"), guide((0, 1), (0, 1), "Chance")]
    return figure(
        traces,
        percent("Stayers flagged", **_UNIT),
        percent("Churners caught (recall)", **_UNIT),
        _height(curves),
        legend=True,
    )


def precision_recall(curves: Curves) -> go.Figure:
    """Precision against recall; chance is the churn rate."""
    rate = next(iter(curves.values())).precision.iloc[-1]
    started = {name: curve[curve.recall > 0] for name, curve in curves.items()}
    traces = [*_lines(started, "recall", "precision"), guide((0, 1), (rate, rate), "Chance")]
    return figure(
        traces,
        percent("Churners caught (recall)", **_UNIT),
        percent("Flagged who left (precision)", **_UNIT),
        _height(curves),
        legend=True,
    )


def gains(curves: Curves) -> go.Figure:
    """The share of churners reached against the share of customers contacted."""
    traces = [*_lines(curves, "contacted", "recall"), guide((0, 1), (0, 1), "At random")]
    return figure(
        traces,
        percent("Customers contacted, riskiest first"),
        percent("Churners reached", **_UNIT),
        legend=True,
    )


def lift(curves: Curves) -> go.Figure:
    """Churn among those contacted, as a multiple of the average. The noisy first 2% is left out."""
    steady = {name: curve[curve.contacted >= 0.02] for name, curve in curves.items()}
    traces = [*_lines(steady, "contacted", "lift"), guide((0, 1), (1, 1), "At random")]
    y = {"title": "Times the average churn rate", "hoverformat": ".1f", "rangemode": "tozero"}
    return figure(traces, percent("Customers contacted, riskiest first"), y, legend=True)


def confusion(counts: Confusion) -> go.Figure:
    """Outcomes in rows and flags in columns, shaded by each row's share."""
    cells = np.array([[counts.caught, counts.missed], [counts.false_alarms, counts.true_negatives]])
    names = [["caught", "missed"], ["false alarms", "rightly left alone"]]
    shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1)
    trace = go.Heatmap(
        z=shares * [[1], [-1]],
        zmin=-1.5,
        zmax=1.5,
        colorscale=[[0, STAY], [0.5, "#F4F4F4"], [1, CHURN]],
        text=[[f"<b>{cells[i, j]:,}</b><br>{names[i][j]}" for j in range(2)] for i in range(2)],
        texttemplate="%{text}",
        textfont={"size": 14, "color": "#1A1A1A"},
        showscale=False,
        hoverinfo="skip",
        xgap=3,
        ygap=3,
    )
    return figure(
        [trace],
        style.named_axis(["Flagged", "Not flagged"], side="top"),
        style.rows_axis(["Left", "Stayed"]),
        220,
    )


def reliability(curves: Curves) -> go.Figure:
    """Real churn against predicted risk. Of several curves the first is grey, as the baseline."""
    colours = (NEUTRAL, *SERIES) if len(curves) > 1 else SERIES
    traces = [
        go.Scatter(
            x=curve.predicted,
            y=curve.observed,
            mode="lines+markers",
            name=name,
            line_color=colour,
            error_y=style.whiskers(curve.observed, curve.low, curve.high) | {"color": colour},
        )
        for (name, curve), colour in zip(curves.items(), colours, strict=False)
    ]
    traces.append(guide((0, 1), (0, 1), "Perfect"))
    # Where churn is rare, axes that run to 100% would crowd every point into one corner.
    highest = max(max(curve.predicted.max(), curve.high.max()) for curve in curves.values())
    shown = [0, min(1.02, 1.2 * highest)]
    return figure(
        traces,
        percent("Predicted risk", range=shown),
        percent("Really left, with 95% interval", range=shown),
        360,
        legend=True,
    )


def histograms(counts: Mapping[str, Array]) -> go.Figure:
    """Each entry counts customers in equal bins of risk from 0 to 1."""
    colours = (NEUTRAL, *SERIES) if len(counts) > 1 else SERIES
    traces = [
        go.Bar(
            x=(np.arange(len(heights)) + 0.5) / len(heights),
            y=heights,
            name=name,
            marker_color=colour,
        )
        for (name, heights), colour in zip(counts.items(), colours, strict=False)
    ]
    return figure(
        traces,
        percent("Predicted risk", range=[0, 1]),
        {"title": "Customers", "tickformat": ",.0f"},
        360,
        legend=True,
    )


def grouped_bars(table: pd.DataFrame, title: str, form: str = ".0%") -> go.Figure:
    """A cluster for each row of the table and a bar for each column."""
    traces = [
        go.Bar(x=list(range(len(table))), y=table[name], name=style.text(name), marker_color=colour)
        for name, colour in zip(table.columns, (NEUTRAL, *SERIES), strict=False)
    ]
    return figure(
        traces,
        style.named_axis(table.index, 24),
        {"title": title, "tickformat": form, "hoverformat": form.replace("0%", "1%")},
        legend=True,
    )
