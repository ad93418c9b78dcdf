"""The searchable list of customers, beside the chosen one's card."""

import math

import streamlit as st

from churn_core._types import Array
from churn_core.data import export
from churn_core.ui.shell.cache import memo, shared
from churn_core.ui.shell.session import Session
from churn_core.ui.views import card
from churn_core.ui.widgets import conditions, draw
from churn_core.ui.widgets.text import note, warn
from churn_core.workflows.population import Population
from churn_core.workflows.retain import contact, customers

_PAGE_ROWS = 50


def show(session: Session) -> None:
    people, search = _search(session)
    rows = memo(customers.find, people, search)
    by_row = memo(contact.warnings, people, contact.revision(session.dataset))
    listing, chosen = st.columns([2, 3])
    with listing:
        page = _list(session, people, search, rows, by_row)
    if (row := _chosen_row(session, people, page)) is not None:
        with chosen, st.container(border=True):
            card.show(session, people, row, by_row.get(row))


def _search(session: Session) -> tuple[Population, customers.Search]:
    people, key = session.people, session.dataset.id
    # A history's holdout is an earlier date, when these customers' risks were others.
    has_cases = session.model.summary.holdout and not session.model.roles.history
    views = [customers.ACTIVE, *(customers.CASES if has_cases else ())]
    columns = [name for name in session.dataset.roles.features if name in people.table.columns]
    with st.container(horizontal=True, vertical_alignment="center"):
        text = st.text_input(
            "Search",
            placeholder="Search by id or name",
            type="search",
            label_visibility="collapsed",
        )
        view = st.selectbox("Show", views, label_visibility="collapsed", width=180)
        sort_by = st.selectbox(
            "Sort by",
            columns,
            None,
            lambda name: f"By {name}",
            placeholder="By risk",
            label_visibility="collapsed",
            width=200,
        )
        ascending = st.toggle("Lowest first")
        with st.popover("Filter", icon=":material/filter_list:"):
            filters = conditions.edit(people.table[columns], f"filter-{key}")
    if view != customers.ACTIVE:
        people = shared(Population(session.model))
    return people, customers.Search(
        text=text, view=view, conditions=filters, sort_by=sort_by, ascending=ascending
    )


def _list(
    session: Session,
    people: Population,
    search: customers.Search,
    rows: Array,
    barred: dict[int, str],
) -> Array:
    body = st.container()
    key = f"list-{hash((people.stored.id, search))}"
    number = st.pagination(
        max(1, math.ceil(len(rows) / _PAGE_ROWS)), max_visible_pages=5, key=f"{key}-page"
    )
    page = rows[(number - 1) * _PAGE_ROWS :][:_PAGE_ROWS]
    extra = [
        *customers.contact_columns(people),
        *filter(None, [search.sort_by or people.roles.value]),
    ]
    extra = [name for name in extra if name in people.table.columns]
    table = customers.listing(people, page, extra)
    if barred.keys() & set(page.tolist()):
        table.insert(2, "contact", ["Do not contact" if row in barred else "" for row in page])

    def pick() -> None:
        for position, _ in st.session_state[f"{key}-{number}"].selection.cells:
            st.session_state["customer"] = (repr(people), int(page[position]))

    with body:
        draw.customer_table(
            session,
            table,
            "Customers by risk",
            height=420,
            key=f"{key}-{number}",
            on_select=pick,
            selection_mode="single-cell",
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        note(f"{len(rows):,} found. Click one for their card.")
        draw.file(
            lambda: export.csv_bytes(
                contact.allowed(people, customers.listing(people, rows, extra))
            ),
            "CSV",
            "customers.csv",
            type="tertiary",
            help="Leaves out those not to be contacted.",
        )
    return page


def _chosen_row(session: Session, people: Population, page: Array) -> int | None:
    """The one clicked, else the one in the link, else the first. A new search starts over."""
    linked, first = st.query_params.get("customer"), "customer" not in st.session_state
    whose, row = st.session_state.get("customer", (repr(people), None))
    if first and linked and (row := people.row_of(linked)) is None:
        warn("The customer in this link is not in the current list.")
    on_page = st.session_state.get("listed", page.tobytes()) == page.tobytes() or row in page
    st.session_state["listed"] = page.tobytes()
    if row is None or whose != repr(people) or not on_page:
        row = int(page[0]) if len(page) else None
    st.session_state["customer"] = (repr(people), row)
    if row is None or session.masked:
        st.query_params.pop("customer", None)
    else:
        st.query_params["customer"] = str(people.ids.iloc[row])
    return row
