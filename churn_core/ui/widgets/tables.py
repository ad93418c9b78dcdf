"""Short tables of sentences, which the scrolling grid would cut off."""

import pandas as pd
import streamlit as st

from churn_core.report import columns
from churn_core.ui.widgets import draw
from churn_core.ui.widgets.text import plain


def wrapped(rows: pd.DataFrame, name: str, currency: str = "") -> None:
    """Every cell in full, on as many lines as it needs."""
    # Cells and headings are rendered as Markdown.
    st.table(columns.as_text(rows, currency).map(plain).rename(columns=plain), hide_index=True)
    draw.download(rows, name)
