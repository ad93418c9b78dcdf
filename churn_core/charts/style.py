"""One palette and one frame for every chart."""

import html
import textwrap
from collections.abc import Iterable
from typing import Any

import plotly.graph_objects as go

# Okabe and Ito's colour-blind-safe set. The first two never mean anything else.
CHURN = "#D55E00"
STAY = "#2E86C1"
NEUTRAL = "#8A94A0"
ACCENT = "#009E73"
SERIES = (
    "#009E73",
    "#CC79A7",
    "#E6B400",
    "#7E6BC4",
    "#8A94A0",
    "#56C4D0",
    "#8C6D31",
    "#A3C644",
    "#5C6670",
)
_LONGEST_LABEL = 44


def text(value: object) -> str:
    """Text from a file, safe from Plotly's HTML."""
    return html.escape(str(value), quote=False)


def short(value: object, longest: int = _LONGEST_LABEL) -> str:
    """Safe ``text`` of at most ``longest`` characters, cut in the middle."""
    whole = str(value)
    half = longest // 2
    return text(whole if len(whole) <= longest else f"{whole[: half - 1]}…{whole[-half:]}")


def wrapped(value: object, width: int, most_lines: int = 2) -> str:
    """Safe ``text`` on up to so many lines of ``width`` characters."""
    lines = textwrap.wrap(str(value), width, max_lines=most_lines, placeholder="…")
    return "<br>".join(map(text, lines))


def named_axis(
    names: Iterable[object], longest: int = _LONGEST_LABEL, **more: Any
) -> dict[str, Any]:
    """Names at positions 0, 1, …, so that none is merged with another or read as a number."""
    labels = [short(name, longest) for name in names]
    return {
        "tickmode": "array",
        "tickvals": list(range(len(labels))),
        "ticktext": labels,
        "showgrid": False,
        "zeroline": False,
        **more,
    }


def rows_axis(names: Iterable[object]) -> dict[str, Any]:
    """A ``named_axis`` that runs from the top down."""
    names = list(names)
    return named_axis(names, range=[len(names) - 0.5, -0.5])


def rows_height(rows: int, each: int = 26) -> int:
    """A chart's height in pixels, for rows of ``each`` pixels."""
    return 90 + each * max(rows, 3)


def figure(
    traces: Iterable[Any],
    x: dict[str, Any] | None = None,
    y: dict[str, Any] | None = None,
    height: int = 340,
    legend: bool = False,
    **layout: Any,
) -> go.Figure:
    """A figure in the shared frame. ``x`` and ``y`` are Plotly axes; ``height`` is in pixels."""
    return go.Figure(
        list(traces),
        {
            "height": height,
            "margin": {"l": 10, "r": 20, "t": 10, "b": 10},
            "xaxis": {"automargin": True, **(x or {})},
            "yaxis": {"automargin": True, **(y or {})},
            "showlegend": legend,
            "legend": {
                "orientation": "h",
                "yanchor": "bottom",
                "y": 1.02,
                "x": 0,
                "traceorder": "normal",
            },
            **layout,
        },
    )


def percent(title: str, **more: Any) -> dict[str, Any]:
    """An axis that shows fractions as percentages."""
    return {"title": title, "tickformat": ".0%", "hoverformat": ".1%", **more}


def whiskers(middle: Any, low: Any, high: Any) -> dict[str, Any]:
    """Error bars from the ends of an interval."""
    return {
        "array": high - middle,
        "arrayminus": middle - low,
        "color": "#6F7985",
        "thickness": 1.5,
        "width": 3,
    }


def guide(x: Iterable[Any], y: Iterable[Any], name: str) -> go.Scatter:
    """A dotted grey line to compare with."""
    line = {"color": NEUTRAL, "dash": "dot", "width": 1.5}
    return go.Scatter(x=list(x), y=list(y), mode="lines", name=name, line=line, hoverinfo="skip")


def vertical_line(at: float) -> dict[str, Any]:
    """A dotted shape across the whole height."""
    line = {"color": NEUTRAL, "dash": "dot", "width": 1.5}
    return {"type": "line", "x0": at, "x1": at, "y0": 0, "y1": 1, "yref": "paper", "line": line}


def towards(values: Iterable[float]) -> list[str]:
    """The colour of churn for each positive value, and of staying for the others."""
    return [CHURN if value > 0 else STAY for value in values]


def bars(
    names: Iterable[object],
    values: Any,
    title: str,
    colour: Any = ACCENT,
    form: str = ".2f",
    **x: Any,
) -> go.Figure:
    """Horizontal bars, the first on top."""
    names = list(names)
    trace = go.Bar(
        x=list(values),
        y=list(range(len(names))),
        orientation="h",
        marker_color=colour,
        customdata=[text(name) for name in names],
        hovertemplate=f"%{{customdata}}: %{{x:{form}}}<extra></extra>",
    )
    axis = {"title": title, "tickformat": form.replace("1%", "0%"), **x}
    return figure([trace], axis, rows_axis(names), rows_height(len(names)))
