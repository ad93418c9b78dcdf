"""Editing the rules that give each customer an action."""

import pandas as pd
import streamlit as st

from churn_core.retention.rules import Playbook, Rule
from churn_core.ui.shell.cache import memo
from churn_core.ui.shell.session import Session, flash
from churn_core.ui.widgets import conditions, draw
from churn_core.ui.widgets.text import errors_shown, note
from churn_core.workflows.retain import playbook


def edit(session: Session, book: Playbook) -> None:
    names = [rule.name for rule in book.rules]
    summary = st.container()
    with st.container(border=True):
        number = st.selectbox(
            "Rule to edit",
            range(len(names) + 1),
            format_func=[*names, "Add a new rule"].__getitem__,
            width=330,
            key=f"rule-{hash(book)}",
        )
        _form(session, book, number)
    with summary:
        note(
            "The first rule that fits applies. Flagged means a risk "
            f"of {session.model.summary.threshold:.0%} or more; "
            "high and low are the top and bottom quarter."
        )
        draw.table(memo(playbook.reach, session.people, book), "rules")
        if len(session.people.by_risk) > playbook.MOST_COUNTED:
            note(f"Counts are scaled up from a sample of {playbook.MOST_COUNTED:,}.")
    if book.responses:
        st.markdown("**Playbook: what to do now, and what to change for good**")
        draw.table(pd.DataFrame(map(dict, book.responses)), "playbook")


def _form(session: Session, book: Playbook, number: int) -> None:
    rules = list(book.rules)
    old = rules[number] if number < len(rules) else None
    key = f"rule-{hash(book)}-{number}"
    with st.container(horizontal=True):
        name = st.text_input("Name", old.name if old else "", key=f"{key}-name", width=220)
        action = st.text_input("Action", old.action if old else "", key=f"{key}-action")
        cost = st.number_input(
            "Cost",
            0.0,
            None,
            old.cost if old else None,
            5.0,
            "%g",
            key=f"{key}-cost",
            placeholder="The usual",
            width=150,
        )
    table = session.dataset.prepared.table
    usable = [name for name in table.columns if name != session.dataset.roles.target]
    chosen = conditions.edit(
        table[usable], key, old.conditions if old else (), session.model.summary.features
    )
    flagged_only = st.checkbox(
        "Only for flagged customers", old.flagged_only if old else True, key=f"{key}-flagged"
    )
    with errors_shown(), st.container(horizontal=True):
        changed: list[Rule] | None = None
        if session.button("Save the rule", not (name.strip() and action.strip()), type="primary"):
            rule = Rule(
                name=name.strip(),
                conditions=chosen,
                action=action.strip(),
                cost=cost,
                flagged_only=flagged_only,
            )
            changed = [*rules[:number], rule, *rules[number + 1 :]]
        for label, step in (("Move up", -1), ("Move down", 1)):
            if session.button(label, not (old and 0 <= number + step < len(rules))):
                rules.insert(number + step, rules.pop(number))
                changed = rules
        if session.button("Delete", old is None):
            changed = rules[:number] + rules[number + 1 :]
        if (
            session.button("Back to the proposed rules", playbook.saved(session.dataset) is None)
            or changed is not None
        ):
            playbook.save(
                session.model,
                None if changed is None else book.with_changes(rules=changed),
                session.user,
            )
            flash("The rules are saved.")
