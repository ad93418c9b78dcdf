"""Charts of SHAP values and LIME weights."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churn_core._types import Array
from churn_core.charts import style
from churn_core.charts.style import CHURN, NEUTRAL, SERIES, STAY, figure
from churn_core.explain.attribution import Attributions
from churn_core.models.schema import Feature

_PUSH = "← towards staying   ·   towards churn →"
_LOW_TO_HIGH = [[0, SERIES[2]], [1, SERIES[3]]]


def importance(
    values: pd.Series, most: int = 12, title: str = "Mean absolute SHAP value (log-odds)"
) -> go.Figure:
    return style.bars(values.index[:most], values.iloc[:most], title)


def weights(values: pd.Series, title: str, most: int = 10) -> go.Figure:
    top = values.iloc[np.argsort(-values.abs().to_numpy())[:most]]
    return style.bars(top.index, top, title, style.towards(top))


def beeswarm(drivers: Attributions, most: int = 12) -> go.Figure:
    names = drivers.importance().index[:most]
    rng, traces = np.random.default_rng(0), []
    for row, name in enumerate(names):
        j = drivers.schema.names.index(name)
        feature, x, value = drivers.schema.features[j], drivers.X[:, j], drivers.values[:, j]
        counts, cuts = np.histogram(value, 40)
        crowding = counts[np.digitize(value, cuts[1:-1])] / counts.max()
        marker: dict[str, object] = {"size": 4, "opacity": 0.7, "color": NEUTRAL}
        if not feature.categorical:
            marker |= {"color": pd.Series(x).rank(pct=True).round(2), "coloraxis": "coloraxis"}
        traces.append(
            go.Scatter(
                x=value.round(3),
                y=(row + 0.38 * np.sqrt(crowding) * rng.uniform(-1, 1, len(x))).round(2),
                mode="markers",
                marker=marker,
                text=_shown(feature, x),
                hovertemplate="%{text}: %{x:+.2f}<extra></extra>",
            )
        )
    bar = {"title": "Value", "tickvals": [0, 1], "ticktext": ["low", "high"], "thickness": 10}
    scale = {"colorscale": _LOW_TO_HIGH, "cmin": 0, "cmax": 1, "colorbar": bar}
    return figure(
        traces,
        {"title": _PUSH},
        style.rows_axis(names),
        style.rows_height(len(names), 32),
        coloraxis=scale,
        shapes=[style.vertical_line(0)],
    )


def dependence(drivers: Attributions, name: str, coloured_by: str | None) -> go.Figure:
    j = drivers.schema.names.index(name)
    feature, x = drivers.schema.features[j], drivers.X[:, j]
    axis = {"title": style.short(name) + (" (days ago)" if feature.kind == "date" else "")}
    if feature.categorical:
        shown = pd.Series([feature.show(value) for value in x])
        common = shown.value_counts().index[:12]
        x = np.where(shown.isin(common), common.get_indexer(shown), np.nan)
        x += np.random.default_rng(0).uniform(-0.25, 0.25, len(x))
        axis |= style.named_axis(common, 20)
    points = {"mode": "markers", "hovertemplate": "%{y:+.2f}<extra></extra>"}
    k = drivers.schema.names.index(coloured_by or name)
    other, values = drivers.schema.features[k], drivers.values[:, j]
    if other.categorical:
        levels = pd.Series(_shown(other, drivers.X[:, k]))
        levels = levels.where(levels.isin(levels.value_counts().index[:6]), "other")
        traces = [
            go.Scatter(
                x=x[rows], y=values[rows], name=level, marker={"size": 5, "color": colour}, **points
            )
            for (level, rows), colour in zip(
                levels.groupby(levels).indices.items(), SERIES, strict=False
            )
        ]
    else:
        bar = {"title": {"text": style.short(other.name, 30), "side": "right"}, "thickness": 10}
        marker = {"size": 5, "color": drivers.X[:, k], "colorscale": _LOW_TO_HIGH, "colorbar": bar}
        traces = [go.Scatter(x=x, y=values, marker=marker, **points)]
    chart = figure(traces, axis, {"title": "SHAP value (log-odds)"}, 380, legend=other.categorical)
    return chart.update_layout(legend_title_text=style.short(other.name))


def waterfall(statements: list[str], values: Array, base: float, most: int = 9) -> go.Figure:
    order = np.argsort(-np.abs(values))
    names, steps = [statements[j] for j in order[:most]], list(values[order[:most]])
    if len(order) > most:
        names.append(f"{len(order) - most} other columns")
        steps.append(values[order[most:]].sum())
    trace = go.Waterfall(
        orientation="h",
        base=base,
        x=steps,
        y=list(range(len(steps))),
        text=[f"{step:+.2f}" for step in steps],
        textposition="outside",
        cliponaxis=False,
        increasing_marker_color=CHURN,
        decreasing_marker_color=STAY,
        connector_line={"color": NEUTRAL, "width": 1},
        hoverinfo="skip",
    )
    path = base + np.cumsum([0, *steps])
    margin = 0.15 * np.ptp(path) + 0.05
    x = {
        "title": f"Log-odds, from the average {base:.2f} to this customer's {path[-1]:.2f}",
        "range": [path.min() - margin, path.max() + margin],
        "zeroline": False,
    }
    return figure(
        [trace],
        x,
        style.rows_axis(names),
        style.rows_height(len(names)),
        shapes=[style.vertical_line(base)],
    )


def _shown(feature: Feature, x: Array) -> Array:
    distinct, rows = np.unique(x, return_inverse=True)
    return np.array([style.short(feature.show(value)) for value in distinct], object)[rows]
