"""A chart as plain data, so that a web page and a slide can each draw it in their own way."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd
import plotly.graph_objects as go

from churn_core.charts import style

_TICKS = {"percent": ".0%", "count": ",.0f", "score": ".2f", "points": ".0f"}
_LABELS = {"percent": ".0%", "count": ",.0f", "score": ".3f", "points": ".1f"}
MOST_LABELLED = 20


@dataclass(frozen=True, eq=False)
class Chart:
    """``table`` has a column a series. Its index holds the categories, and its name titles them."""

    kind: Literal["bars", "columns", "lines"]
    table: pd.DataFrame
    value_title: str
    form: Literal["percent", "count", "score", "points"]
    colours: tuple[str, ...] = style.SERIES

    @property
    def labelled(self) -> bool:
        """Whether there is room to write each value beside its bar."""
        return self.kind != "lines" and self.table.size <= MOST_LABELLED

    def figure(self) -> go.Figure:
        names = list(self.table.index)
        values = {"title": style.text(self.value_title), "tickformat": _TICKS[self.form]}
        traces = [
            self._trace(column, colour)
            for (_, column), colour in zip(self.table.items(), self.colours, strict=False)
        ]
        legend = len(traces) > 1
        if self.kind == "bars":
            axis = style.rows_axis(names) | {"ticktext": [style.wrapped(n, 40) for n in names]}
            return style.figure(traces, values, axis, style.rows_height(len(names), 38), legend)
        axis = style.named_axis(names, title=style.text(self.table.index.name or ""))
        return style.figure(traces, axis, values, 300, legend)

    def _trace(self, column: pd.Series, colour: str) -> go.Scatter | go.Bar:
        positions, values, name = list(range(len(column))), list(column), style.text(column.name)
        if self.kind == "lines":
            return go.Scatter(x=positions, y=values, name=name, mode="lines", line_color=colour)
        across = self.kind == "bars"
        return go.Bar(
            x=values if across else positions,
            y=positions if across else values,
            orientation="h" if across else "v",
            name=name,
            marker_color=colour,
            texttemplate=f"%{{value:{_LABELS[self.form]}}}" if self.labelled else None,
            textposition="outside",
            cliponaxis=False,
        )
