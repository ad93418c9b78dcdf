"""The file on the Data page and the choices made about it, until it is trained on."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from churn_core._types import user_input
from churn_core.data.options import Choices
from churn_core.data.prepare import Prepared, prepare
from churn_core.data.sources.raw import Files
from churn_core.errors import ChurnError
from churn_core.ui.shell.cache import key_of
from churn_core.ui.shell.session import Session
from churn_core.ui.widgets.text import errors_shown
from churn_core.workflows.build.train import display_name
from churn_core.workspace import datasets
from churn_core.workspace.datasets import Origin


@dataclass(frozen=True)
class Draft:
    """``prepared`` is ``None`` where the file cannot be read with these choices."""

    origin: Origin
    prepared: Prepared | None = field(repr=False)
    problem: str | None = None

    @property
    def choices(self) -> Choices:
        return self.origin.choices

    @property
    def cache_key(self) -> tuple[object, ...]:
        return (self.origin,)

    def change(self, **changes: Any) -> None:
        st.session_state["undo"] = self.origin
        st.session_state["draft"] = replace(
            self.origin, choices=self.choices.with_changes(**changes)
        )

    def change_reading(self, **changes: Any) -> None:
        self.change(read=self.choices.read.with_changes(**changes))

    def bound(self, name: str, apply: Callable[[Any], None]) -> dict[str, Any]:
        """Widget options that apply its new value. The key changes with the choices, so a widget
        always starts from what is in force."""
        key = f"{name}-{key_of(self.origin)}"

        def changed() -> None:
            with errors_shown():
                apply(st.session_state[key])

        return {"key": key, "on_change": changed}


@st.cache_resource(max_entries=2, show_spinner="Reading and checking…")
def _read(key: str, _origin: Origin) -> Prepared:
    return prepare(_origin.source.read(_origin.choices.read), _origin.choices)


def take_uploads(session: Session, uploads: list[Any]) -> None:
    """Stored at once: a widget forgets its file when the page is left."""
    if uploads and st.session_state.get("uploaded") != (
        ids := [upload.file_id for upload in uploads]
    ):
        paths = tuple(
            datasets.store_upload(session.workspace, upload.name, upload) for upload in uploads
        )
        st.session_state.update(
            uploaded=ids,
            draft=Origin(display_name(paths[0].name), Files(paths), Choices()),
            undo=None,
        )
        st.rerun()


def current(session: Session) -> Draft | None:
    if origin := st.session_state.get("draft"):
        try:
            with user_input():
                return Draft(origin, _read(key_of(origin), origin))
        except ChurnError as error:
            return Draft(origin, None, str(error))
    if stored := session.chosen_dataset:
        return Draft(
            Origin(
                stored.name, Files(stored.uploads), stored.choices, stored.synthetic, stored.lineage
            ),
            stored.prepared,
        )
    return None


def discard() -> None:
    st.session_state.pop("draft", None)
    st.session_state["uploader"] = st.session_state.get("uploader", 0) + 1
