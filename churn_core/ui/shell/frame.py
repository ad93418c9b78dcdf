"""The one call that every page starts with: gate, navigation, selection and job progress."""

from enum import IntEnum

import streamlit as st

from churn_core._paths import ASSETS
from churn_core.jobs import queue
from churn_core.ui.shell import gate, jobs, model_notices
from churn_core.ui.shell.cache import shared
from churn_core.ui.shell.session import Session, choose
from churn_core.ui.widgets.text import errors_shown, note, plain
from churn_core.workflows.build import train
from churn_core.workspace import datasets, models
from churn_core.workspace.store import Workspace, default_root


class Needs(IntEnum):
    NOTHING = 0
    DATASET = 1
    MODEL = 2


NOTHING, DATASET, MODEL = Needs
PAGES = {
    "": {"Overview": "home"},
    "Retain": {"Customers": "person_search", "Worklist": "call", "Outcomes": "task_alt"},
    "Understand": {"Explore": "bar_chart", "Drivers": "account_tree"},
    "Build": {
        "Data": "upload_file",
        "Ablation": "grid_on",
        "Comparisons": "balance",
        "Calibration": "straighten",
        "Model": "model_training",
        "Monitor": "monitoring",
        "Settings": "settings",
    },
}
_MARK = str(ASSETS / "icon.svg")
_ICONS = {page: icon for group in PAGES.values() for page, icon in group.items()}


def link(page: str, label: str | None = None) -> None:
    script = "app.py" if page == "Overview" else f"pages/{page}.py"
    st.page_link(script, label=plain(label or page), icon=f":material/{_ICONS[page]}:")


def open_page(title: str, needs: Needs) -> Session:
    # A Material icon in the tab would be fetched from Google.
    st.set_page_config(f"{title} · Churn Workbench", _MARK, "wide", 220)
    access = gate.admit()
    with errors_shown(stop=True):
        # The read-only mode has a workspace of its own, so no mistake on a page can show real data.
        workspace = Workspace.open(
            default_root() / "read-only" if access.read_only_because else None
        )
    _start_demo(workspace, access)
    running = queue.active(workspace)
    ended = jobs.collect(workspace)
    _sidebar(access)
    session = _header(title, workspace, access)
    st.session_state["actor"] = session.actor
    # One container, so that a notice coming or going does not move and reset the page below it.
    with st.container():
        if access.read_only_because:
            st.caption(f":material/lock: {access.read_only_because}")
        if message := st.session_state.pop("flash", None):
            st.toast(plain(message), icon=":material/check:")
        for job in ended:
            jobs.show_ending(job)
        if running:
            jobs.progress(session, [job.id for job in running])
        _require(session, needs, running)
    return session


def _start_demo(workspace: Workspace, access: gate.Access) -> None:
    if not workspace.setting("opened"):
        from churn_core.workflows.operate import demo

        demo.start_once(workspace, public=access.read_only_because is not None)


def _sidebar(access: gate.Access) -> None:
    st.logo(str(ASSETS / "logo.svg"), icon_image=_MARK)
    with st.sidebar:
        for group, pages in PAGES.items():
            with st.container(gap="xxsmall"):
                if group:
                    st.caption(group)
                for page in pages:
                    link(page)
        st.toggle("Mask identities", key="masked", persist_state="session")
        if access.signed_in:
            note(access.user)
            st.button("Sign out", on_click=st.logout, type="tertiary")


def _header(title: str, workspace: Workspace, access: gate.Access) -> Session:
    """The choice is this session's, else the link's, else the workspace's latest."""
    wanted = st.session_state.get("chosen") or {
        name: st.query_params.get(name) for name in ("dataset", "model")
    }
    names = datasets.names(workspace)
    key = next(
        (
            k
            for k in (wanted["dataset"], workspace.setting("dataset"), *reversed(names))
            if k in names
        ),
        None,
    )
    dataset = shared(datasets.load(workspace, key)) if key else None
    versions = {stored.id: stored for stored in models.of_dataset(dataset)} if dataset else {}
    version = next(
        (k for k in (wanted["model"], workspace.setting("model"), *versions) if k in versions), None
    )
    session = Session(workspace, access, dataset, shared(versions[version]) if version else None)
    if key:
        st.session_state["chosen"] = {"dataset": key, "model": version}
    for name, value in (("dataset", key), ("model", version)):
        if value is None:
            st.query_params.pop(name, None)
        elif st.query_params.get(name) != value:
            st.query_params[name] = value

    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(title, anchor=False)
        if company := session.preferences.company:
            st.badge(plain(company), color="gray")
        if title == "Data" and st.session_state.get("draft"):
            return session  # The page shows a new file, not the chosen dataset.
        if dataset and dataset.synthetic:
            st.badge("Synthetic data", color="violet")
        if key and (picked := _pick("Dataset", names, key)) != key:
            choose(picked)
            st.rerun()
        labels = {
            k: f"v{m.version} · {m.summary.settings.label} · {m.name}" for k, m in versions.items()
        }
        if version and (picked := _pick("Model", labels, version)) != version:
            st.session_state["chosen"]["model"] = picked
            st.rerun()
    return session


def _pick(label: str, options: dict[str, str], current: str) -> str:
    index = list(options).index(current)
    return st.selectbox(
        label,
        options,
        index,
        options.__getitem__,
        key=f"{label}-{current}-{len(options)}",
        label_visibility="collapsed",
        width=260,
    )


def _require(session: Session, needs: Needs, running: list[queue.Job]) -> None:
    dataset, stored = session.chosen_dataset, session.chosen_model
    sample = dataset is None or dataset.synthetic
    if needs and sample and any(job.kind == "demo" for job in running):
        st.info("The synthetic sample is being trained. This page fills in by itself.")
        st.stop()
    if (needs >= DATASET and not dataset) or (needs == MODEL and not stored):
        _offer_what_is_missing(session, running)
        st.stop()
    if needs == MODEL and stored:
        model_notices.show(session)


def _offer_what_is_missing(session: Session, running: list[queue.Job]) -> None:
    from churn_core.models.model import TrainSettings
    from churn_core.workflows.operate import demo

    dataset = session.chosen_dataset
    if dataset is None or session.read_only:
        st.info("There is no data yet.")
        link("Data", "Upload a customer file")
        # A visitor cannot start jobs, but a demo whose set-up was cut short has to recover.
        if st.button("Load the synthetic sample", disabled=bool(running)):
            jobs.follow(session, demo.submit(session.workspace, demo.ACTOR))
    elif any(job.subject == dataset.id for job in running):
        st.info("The model is being trained. This page fills in by itself.")
    else:
        st.info("This dataset has no model yet.")
        if session.button("Train the default model", type="primary"):
            jobs.follow(
                session,
                train.submit(dataset, train.name_for(dataset), TrainSettings(), session.actor),
            )
