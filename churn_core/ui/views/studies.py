"""Choosing and starting studies, for the pages that show them."""

import streamlit as st

from churn_core.models.learners import LEARNERS
from churn_core.models.treatments import TREATMENTS, Balance
from churn_core.study.protocol import PRESETS, Plan, Protocol
from churn_core.ui.shell import jobs
from churn_core.ui.shell.session import Session
from churn_core.ui.widgets.text import errors_shown, note
from churn_core.workflows.build import study as workflow
from churn_core.workspace import studies
from churn_core.workspace.studies import Study


def learner_label(name: str) -> str:
    return LEARNERS[name].label


def treatment_label(name: str) -> str:
    return TREATMENTS[name].label


def chosen(session: Session) -> Study | None:
    stored = studies.of_dataset(session.dataset)
    return next(
        (study for study in stored if study.id == st.session_state.get("study")),
        stored[0] if stored else None,
    )


def describe(study: Study) -> str:
    protocol = study.plan.protocol
    balance = (
        ""
        if protocol.balance == Balance()
        else f", β {protocol.balance.beta:g}, k {protocol.balance.neighbours}"
    )
    return (
        f"{protocol.preset.capitalize()}: {protocol.folds} × {study.plan.repeats} folds, "
        f"seed {protocol.seed}{balance}, {study.rows_used:,} rows"
    )


def picker(session: Session, study: Study) -> None:
    labels = {other.id: describe(other) for other in studies.of_dataset(session.dataset)}
    picked = st.selectbox(
        "Study", labels, list(labels).index(study.id), labels.__getitem__, width=330
    )
    if picked != study.id:
        st.session_state["study"] = picked
        st.rerun()


def start(session: Session, plan: Plan) -> None:
    with errors_shown():
        st.session_state["study"], job = workflow.submit(session.dataset, plan)
        jobs.follow(session, job)


def setup(session: Session) -> None:
    name = st.segmented_control(
        "Preset", list(PRESETS), default="quick", required=True, format_func=str.capitalize
    )
    preset = PRESETS[name]
    learners = st.pills(
        "Learners",
        list(LEARNERS),
        selection_mode="multi",
        default=list(LEARNERS),
        format_func=learner_label,
    )
    treatments = st.pills(
        "Treatments",
        list(TREATMENTS),
        selection_mode="multi",
        default=preset.treatments,
        format_func=treatment_label,
        key=f"treatments-{name}",
    )
    with st.container(horizontal=True):
        folds = st.number_input("Folds", 2, 20, 5)
        repeats = st.number_input("Repeats", 1, 100, preset.repeats, key=f"repeats-{name}")
        seed = st.number_input("Seed", 0, 2**31 - 1, 0)
        beta = st.number_input(
            "Balance β",
            0.05,
            1.0,
            1.0,
            0.05,
            help="The share of the gap between the classes that a treatment closes.",
        )
        neighbours = st.number_input("Neighbours k", 1, 50, 5, help="For SMOTE and ADASYN.")
    if not (learners and treatments):
        st.info("Choose at least one learner and one treatment.")
        return
    balance = Balance(beta=round(beta, 2), neighbours=neighbours)
    protocol = Protocol.model_validate(
        {"preset": name, "folds": folds, "seed": seed, "balance": balance}
    )
    plan = Plan.of(protocol, learners, treatments, repeats)
    note(
        f"{preset.description}. {plan.size:,} fold results: "
        f"about {jobs.duration(workflow.estimate_seconds(session.dataset, plan))}.",
        "Folds already run with this preset, fold count, seed, β and k are reused.",
    )
    if session.button("Run the ablation", type="primary"):
        st.session_state["ablation-view"] = st.session_state.get("ablation-view", 0) + 1
        start(session, plan)
