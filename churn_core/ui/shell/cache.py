"""Results shared by all sessions, keyed on the ``repr`` of their arguments.

Stored things show their content hash there and values show their fields, so no table is hashed.
"""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import streamlit as st

from churn_core.ui.widgets.text import errors_shown

_P = ParamSpec("_P")
_T = TypeVar("_T")


@st.cache_resource(max_entries=16, show_spinner=False)
def _handle(key: str, _value: Any) -> Any:
    return _value


@st.cache_resource(max_entries=200, show_spinner="Working…")
def _result(key: str, _compute: Callable[[], Any]) -> Any:
    return _compute()


def shared(handle: _T) -> _T:
    """The one instance of a handle, so that what it has loaded is loaded once."""
    return _handle(repr(handle), handle)


def memo(function: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
    """Call a workflow once. A user's error is shown, and ends the page there."""
    key = repr(
        (
            function.__module__,
            function.__qualname__,
            getattr(function, "__self__", None),
            args,
            kwargs,
        )
    )
    with errors_shown(stop=True):
        return _result(key, lambda: function(*args, **kwargs))
