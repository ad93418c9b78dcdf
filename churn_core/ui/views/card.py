"""One customer's card."""

import numpy as np
import streamlit as st

from churn_core.charts import explain
from churn_core.data import wording
from churn_core.explain.attribution import CAUTION
from churn_core.ui.shell.cache import memo, shared
from churn_core.ui.shell.session import Session
from churn_core.ui.widgets import draw
from churn_core.ui.widgets.text import note, plain, say, warn
from churn_core.workflows.population import Population
from churn_core.workflows.retain import customers, playbook
from churn_core.workflows.retain.card import Card, Cards, printable
from churn_core.workflows.understand import overview

_RAISES = ":orange[:material/arrow_upward: Raises]"
_LOWERS = ":blue[:material/arrow_downward: Lowers]"


def show(session: Session, people: Population, row: int, barred: str | None) -> None:
    cards, stored = shared(Cards(people)), people.stored
    customer = wording.cell(people.ids.iloc[row])
    name = customers.alias(customer) if session.masked else customer
    risk = people.probability[row]
    book = memo(
        playbook.resolved, stored, playbook.saved(stored.dataset) or memo(playbook.proposed, stored)
    )
    action = memo(playbook.rule_for, people, book, row).action
    if not people.flagged[row] and action == book.with_fallback[-1].action:
        action = "None needed: the risk is below the model's threshold"
    action = "None: this customer has left" if people.labels[row] == 1 else barred or action

    st.subheader(plain(f"{name}: {wording.risk(risk)} risk of leaving"), anchor=False)
    note(cards.meaning(risk), overview.time_frame(people))
    (st.error if barred else st.info)(
        plain(action), icon=":material/block:" if barred else ":material/call:"
    )
    tab = draw.tabs("Why", "What if", "SHAP", "Classic LIME", "Profile", key="card-tab")
    card = memo(cards.card, row)
    profile = cards.profile(row)
    if session.masked:
        hidden = {people.ids.name, *customers.identifying(people.roles)}
        profile["Value"] = profile.Value.mask(profile.Column.isin(hidden), customers.HIDDEN)
    if tab == "Why":
        _why(card)
    elif tab == "What if":
        _what_if(cards, card, row)
    elif tab == "SHAP":
        draw.chart(
            explain.waterfall(card.statements, card.shap.to_numpy(), card.base), "SHAP waterfall"
        )
        note(
            f"The score of {card.base + card.shap.sum():.2f} becomes a risk of {risk:.1%} "
            f"(calibration: {stored.summary.calibration}).",
            CAUTION,
        )
    elif tab == "Classic LIME":
        weights, fidelity = memo(cards.classic, row)
        draw.chart(explain.weights(weights, "Change in probability"), "Classic LIME weights")
        note(
            f"The lime package, as the telecom paper used it. Fidelity R² {fidelity:.2f}.", CAUTION
        )
    else:
        draw.table(profile, "profile", height=330)
    subtitle = " ".join(
        [
            session.preferences.company,
            overview.time_frame(people),
            "Synthetic." * stored.dataset.synthetic,
        ]
    )
    draw.file(
        lambda: printable(card, name, action, profile, subtitle),
        "Printable card",
        "customer card.html",
        type="tertiary",
    )


def _why(card: Card) -> None:
    for title, talking in (("Talking points", True), ("Background, not for the call", False)):
        lines = [
            f"{_RAISES if r.weight > 0 else _LOWERS} &nbsp; {plain(r.sentence)}"
            for r in card.reasons
            if r.talking_point == talking
        ]
        if lines:
            st.markdown("  \n".join([f"**{title}**", *lines]))
    if not card.reasons:
        say("Nothing about this customer moves the risk much.")
    trust = card.reliability
    st.badge(
        f"{'Weak' if trust.weak else 'Reliable'} explanation: fidelity {trust.fidelity:.2f}, "
        f"stability {trust.stability:.2f}, agreement {trust.agreement:.2f}",
        color="yellow" if trust.weak else "green",
        help=(
            "From LIME; 1 is best. Fidelity: how well these reasons reproduce the model on "
            "similar customers. Stability: whether a second draw gives the same top five. "
            "Agreement: whether SHAP orders them alike."
        ),
    )
    if trust.weak:
        warn("These reasons describe the model poorly for this customer. Do not lean on them.")
    note(CAUTION)


def _what_if(cards: Cards, card: Card, row: int) -> None:
    schema, x = card.case.schema, card.case.x
    if card.flagged:
        ways = memo(cards.ways_down, row)
        st.markdown("**The smallest changes that bring the risk below the threshold**")
        listed = "\n".join(f"- {plain(f'{change}: {wording.risk(risk)}')}" for change, risk in ways)
        st.markdown(listed or "None: no three changes that the business can make are enough.")
    result = st.container()
    editable = [name for j, name in enumerate(schema.names) if j not in schema.derived]
    levers = card.weights[list(set(schema.roles.changeable) & set(editable))].nlargest(2).index
    edits = {}
    chosen = st.multiselect("Try changing", editable, list(levers), key=f"what-if-{row}")
    with st.container(horizontal=True):
        for name in chosen:
            j = schema.names.index(name)
            feature, key, now = (
                schema.features[j],
                f"what-if-{row}-{name}",
                None if np.isnan(x[j]) else x[j],
            )
            if feature.categorical:
                level = st.selectbox(
                    plain(name),
                    feature.levels,
                    None if now is None or now < 0 else int(now),
                    key=key,
                    width=170,
                )
                edits[j] = x[j] if level is None else feature.code(level)
            else:
                label = plain(name + " (days ago)" * (feature.kind == "date"))
                edits[j] = feature.code(
                    st.number_input(label, value=now, step=1.0, format="%g", key=key, width=170)
                )
    risk = cards.what_if(card.case, edits)
    change = round(100 * (risk - card.probability))
    result.metric(
        "Risk with the values below",
        wording.risk(risk),
        f"{change:+} points" if change else None,
        "orange" if change > 0 else "blue",
    )
    note("This is the model's view, not a promise: it has seen who leaves, not what a change does.")
