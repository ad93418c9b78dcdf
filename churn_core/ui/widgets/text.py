"""Showing text that may have come from a file. All of it passes through ``plain``."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import streamlit as st

from churn_core._types import user_input
from churn_core.data.findings import Finding
from churn_core.errors import ChurnError
from churn_core.ui.widgets.controls import name_controls

# Escapes stop Markdown, but Streamlit finds links, emoji and arrows in the text that remains.
# An invisible word joiner breaks those up.
_STILL_LIVE = re.compile(
    r"(?<=:)(?=[^\s\d])|(?<=:)(?=\d+:)|(?<=@)|(?<=www)(?=\.)|(?<=[-<>~])(?=[->=])", re.IGNORECASE
)


def plain(text: object) -> str:
    """Text on one line, escaped so that Markdown shows it exactly as it is."""
    joined = _STILL_LIVE.sub("\u2060", " ".join(str(text).split()))
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", joined)


def answer(sentence: str) -> None:
    st.subheader(plain(sentence), anchor=False)


def say(sentence: str | None) -> None:
    """A sentence, escaped; nothing for ``None`` or ""."""
    if sentence:
        st.markdown(plain(sentence))


def note(*sentences: str | None, details: Iterable[str] = ()) -> None:
    """A caption, escaped, with any flag replaced by the name of its control.

    ``details`` go in its tooltip, a paragraph each.
    """
    if any(sentences):
        tooltip = "\n\n".join(plain(name_controls(detail)) for detail in details)
        st.caption(plain(name_controls(" ".join(filter(None, sentences)))), help=tooltip or None)


def warn(sentence: str | None) -> None:
    if sentence:
        st.warning(plain(name_controls(sentence)), icon=":material/warning:")


def warnings_of(findings: Iterable[Finding]) -> None:
    for finding in findings:
        if finding.severity != "info":
            warn(finding.message)


@contextmanager
def errors_shown(stop: bool = False) -> Iterator[None]:
    """Show a user's mistake in the block as a message; with ``stop``, end the page there."""
    try:
        with user_input():
            yield
    except ChurnError as error:
        st.error(plain(name_controls(error)), icon=":material/error:")
        if stop:
            st.stop()
