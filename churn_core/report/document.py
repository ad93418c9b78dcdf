"""Sections of text, charts and tables as one HTML file that needs no network."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

import jinja2
import pandas as pd
from markupsafe import Markup

from churn_core.report import columns

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from churn_core.charts.plain import Chart

_PAGE_WIDTH = 700


@dataclass(frozen=True)
class Headlines:
    figures: dict[str, str]


@dataclass(frozen=True)
class Heading:
    text: str


# A paragraph, bullet points, a table, a chart, a row of big figures or a subheading.
Block: TypeAlias = "str | list[str] | pd.DataFrame | Chart | Figure | Headlines | Heading | None"


@dataclass(frozen=True)
class Section:
    """A topic. With a ``finding`` it can be a slide, which has that title and shows ``blocks``.

    ``details`` follow on the web page; the slide keeps their text as the speaker's notes.
    """

    title: str
    blocks: Sequence[Block]
    finding: str | None = None
    details: Sequence[Block] = ()
    slide: bool = True


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]
    currency: str = ""


@cache
def _template() -> jinja2.Template:
    loader = jinja2.PackageLoader("churn_core.report", ".")
    return jinja2.Environment(loader=loader, autoescape=True).get_template("document.html")


def render(title: str, subtitle: str, sections: Sequence[Section], currency: str = "") -> str:
    parts = [
        (s, [_part(b, currency) for b in (*s.blocks, *s.details) if b is not None])
        for s in sections
    ]
    script = ""
    if any(kind == "chart" for _, blocks in parts for kind, _ in blocks):
        from plotly.offline import get_plotlyjs

        script = get_plotlyjs()
    return _template().render(title=title, subtitle=subtitle, sections=parts, script=Markup(script))


def _part(block: Any, currency: str) -> tuple[str, Any]:
    if isinstance(block, pd.DataFrame):
        return "table", columns.as_text(block, currency)
    if hasattr(block, "figure") and not hasattr(block, "to_html"):
        block = block.figure()
    if not hasattr(block, "to_html"):
        return type(block).__name__.lower(), block
    block.update_layout(template="plotly_white", width=_PAGE_WIDTH, font_size=11)
    return "chart", Markup(
        block.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False})
    )
