"""Was my file read correctly, and what is wrong with it?"""

import streamlit as st

from churn_core.data.wording import count
from churn_core.ui.shell import frame
from churn_core.ui.views import (
    data_columns,
    data_connection,
    data_findings,
    data_history,
    data_reading,
    data_roles,
    data_source,
)
from churn_core.ui.views import draft as drafts
from churn_core.ui.widgets import draw
from churn_core.ui.widgets.text import answer

session = frame.open_page("Data", needs=frame.NOTHING)

data_source.upload(session)
data_connection.choose(session)
if (draft := drafts.current(session)) is None:
    st.stop()
if (prepared := draft.prepared) is None:
    data_source.unreadable(draft)
    data_history.controls(draft)
    st.stop()

profile, history = prepared.profile, prepared.roles.history
if history:
    data_history.summary(draft, history)
else:
    facts = [count(profile.rows, "row")]
    if profile.labelled:
        facts.append(f"{profile.churners:,} left ({profile.churners / profile.labelled:.1%})")
    facts.append(f"{count(len(profile.roles.features), 'column')} to learn from")
    answer(f"{draft.origin.name}: {', '.join(facts)}.")
    data_roles.main_roles(draft, prepared)
data_findings.serious(draft, profile)
data_source.train_or_discard(session, draft, prepared)

if history:
    tabs = {
        "Churn by date": lambda: data_history.consequence(prepared),
        "Related tables": lambda: data_history.related_tables(session, draft),
        "What was done": lambda: data_findings.table(profile),
        "Columns": lambda: data_history.features(draft, prepared),
        "First rows": lambda: draw.first_rows(session, prepared),
    }
else:
    tabs = {
        "What was done": lambda: data_findings.table(profile),
        "Columns": lambda: data_columns.table(prepared),
        "First rows": lambda: draw.first_rows(session, prepared),
        "Merge spellings": lambda: data_columns.merge_spellings(draft, prepared),
        "More roles and ratios": lambda: data_roles.more_roles(draft, prepared),
        "Read as a history": lambda: data_history.controls(draft),
    }
tabs["Reading options"] = lambda: data_reading.options(draft)
tab = draw.tabs(*tabs, key="data-tab")
tabs[tab]()
