"""The Data page's controls. Each shows what is in force and overrides it when changed."""

from collections.abc import Callable
from typing import Any, get_args

import pandas as pd
import streamlit as st

from churn_core.data.findings import Finding
from churn_core.data.options import Format, Kind, Ratio
from churn_core.data.parsing.columns import kind_of
from churn_core.data.prepare import Prepared
from churn_core.data.roles import target
from churn_core.data.sources.delimited import SEPARATORS
from churn_core.ui.shell.cache import memo
from churn_core.ui.views.batch_upload import DATE_ORDERS
from churn_core.ui.views.draft import Draft
from churn_core.ui.widgets.text import errors_shown, note, plain

_DECIMALS = {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}


def _select(
    draft: Draft,
    label: str,
    options: Any,
    value: Any,
    apply: Callable[[Any], None],
    empty: str = "Detected",
) -> None:
    """``options`` is a list, or a dict of labels. ``empty`` names the choice of none."""
    labels = {
        None: empty,
        **(options if isinstance(options, dict) else {option: option for option in options}),
    }
    index = list(labels).index(value) if value in labels else 0
    st.selectbox(
        plain(label), labels, index, labels.__getitem__, **draft.bound(f"{label}-{value}", apply)
    )


def _setter(draft: Draft, name: str, empty: Any = None) -> Callable[[Any], None]:
    return lambda value: draft.change(**{name: value or empty})


def _reading_setter(draft: Draft, name: str, empty: Any = None) -> Callable[[Any], None]:
    return lambda value: draft.change_reading(**{name: value or empty})


def roles(draft: Draft, prepared: Prepared) -> None:
    names, found = list(prepared.profile.formats), prepared.roles
    first, second, third = st.columns(3)
    with first:
        _select(
            draft,
            "Target: who left",
            names,
            found.target,
            lambda name: draft.change(target=name, positive=()),
            "Choose a column",
        )
    with second:
        if found.target and kind_of(prepared.table[found.target]) == "date":
            st.text_input("Churn value", "Any date means left", disabled=True)
        else:
            values = memo(_target_values, draft, found.target) if found.target else []
            st.multiselect(
                "Churn value: means left",
                dict.fromkeys([*found.positive, *values]),
                found.positive,
                **draft.bound("positive", _setter(draft, "positive", ())),
            )
    with third:
        _select(draft, "Customer id", names, found.id, _setter(draft, "id", ""), "None")

    def exclude(chosen: list[str]) -> None:
        returned = [name for name in found.excluded if name not in chosen]
        added = [name for name in chosen if name not in found.excluded]
        draft.change(
            exclude=[name for name in (*draft.choices.exclude, *added) if name in chosen],
            include=[
                n
                for n in (*draft.choices.include, *returned)
                if n not in chosen and n not in draft.choices.exclude
            ],
        )

    wide, second, third = st.columns([4, 1, 1])
    offered = [name for name in names if name not in (found.target, found.id)]
    wide.multiselect(
        "Excluded from the model",
        offered,
        [n for n in found.excluded if n in offered],
        placeholder="None",
        **draft.bound("exclude", exclude),
    )
    second.date_input(
        "As-of date",
        found.as_of,
        "1990-01-01",
        help="The day that the file describes. Optional.",
        **draft.bound("as_of", _setter(draft, "as_of")),
    )
    third.number_input(
        "Window (days)",
        1,
        36_500,
        found.window_days,
        placeholder="Unknown",
        help="The churn window: over how many days did the churners leave? Optional.",
        **draft.bound("window", _setter(draft, "window_days")),
    )


def _target_values(draft: Draft, name: str) -> list[str]:
    return (
        list(target.as_levels(draft.prepared.table[name]).cat.categories[:200])
        if draft.prepared
        else []
    )


def findings(draft: Draft, found: list[Finding], excluded: dict[str, str]) -> None:
    for number, finding in enumerate(found):
        with st.container(horizontal=True, vertical_alignment="center"):
            show = {"error": st.error, "question": st.info}.get(finding.severity, st.warning)
            show(
                plain(finding.message),
                icon=":material/help:" if finding.severity == "question" else ":material/warning:",
            )
            column = finding.column or ""
            if finding.code.startswith("leak_") and column in excluded:
                include = (*draft.choices.include, column)
                st.button(
                    "Put it back",
                    key=f"back-{number}",
                    on_click=draft.change,
                    kwargs={"include": include},
                )
            elif finding.code.startswith("ambiguous_"):
                field, answers = (
                    ("decimal", _DECIMALS)
                    if finding.code == "ambiguous_number"
                    else ("date_order", DATE_ORDERS)
                )
                for value, label in list(answers.items())[:2]:
                    st.button(
                        label,
                        key=f"answer-{number}-{value}",
                        on_click=_reformat,
                        args=(draft, column),
                        kwargs={field: value},
                    )


def _reformat(draft: Draft, column: str, **changes: Any) -> None:
    formats = draft.choices.read.formats
    draft.change_reading(
        formats={**formats, column: formats.get(column, Format()).with_changes(**changes)}
    )


def reading(draft: Draft) -> None:
    options, profile = draft.choices.read, draft.prepared and draft.prepared.profile
    if profile and profile.sheets:
        st.multiselect(
            "Sheets; several are stacked or joined",
            profile.sheets,
            profile.sheets_read,
            **draft.bound("sheets", _reading_setter(draft, "sheets", ())),
        )
    cells = iter(st.columns(5))
    next(cells).text_input(
        "Encoding",
        options.encoding or "",
        placeholder="Detected",
        **draft.bound("encoding", _reading_setter(draft, "encoding")),
    )
    next(cells).number_input(
        "Header row",
        1,
        200,
        options.header_row,
        placeholder="Detected",
        **draft.bound("header", _reading_setter(draft, "header_row")),
    )
    for label, name, offered in (
        ("Separator", "separator", SEPARATORS),
        ("Decimal mark", "decimal", _DECIMALS),
        ("Dates", "date_order", DATE_ORDERS),
    ):
        with next(cells):
            _select(draft, label, offered, getattr(options, name), _reading_setter(draft, name))
    with st.container(horizontal=True):
        for label, name in (
            ("Keep total rows", "keep_totals"),
            ("Keep spellings apart", "keep_spellings"),
        ):
            st.checkbox(
                label,
                getattr(options, name),
                **draft.bound(name, _reading_setter(draft, name, False)),
            )
        for label, name in (
            ("Keep duplicate rows", "keep_duplicates"),
            ("Keep sentinel values", "keep_sentinels"),
            ("Use a recipe that fits", "use_recipe"),
        ):
            st.checkbox(
                label,
                getattr(draft.choices, name),
                **draft.bound(name, _setter(draft, name, False)),
            )
    if profile:
        _one_column(draft, profile.formats)


def _one_column(draft: Draft, formats: dict[str, Format]) -> None:
    first, *cells = st.columns(4)
    column = first.selectbox("Override one column", formats, None, placeholder="Choose a column")
    if column is None:
        return
    fields = (
        ("Its kind", "kind", list(get_args(Kind))),
        ("Its decimal mark", "decimal", _DECIMALS),
        ("Its dates", "date_order", DATE_ORDERS),
    )
    for cell, (label, name, offered) in zip(cells, fields, strict=True):
        with cell:
            _select(
                draft,
                label,
                offered,
                getattr(formats[column], name),
                _format_setter(draft, column, name),
            )


def _format_setter(draft: Draft, column: str, name: str) -> Callable[[Any], None]:
    return lambda value: _reformat(draft, column, **{name: value})


def more_roles(draft: Draft, prepared: Prepared) -> None:
    found, formats = prepared.roles, prepared.profile.formats
    numbers = [name for name, form in formats.items() if form.kind == "number"]
    roles = (
        ("Tenure", "tenure", numbers),
        ("Customer value", "value", numbers),
        ("Group: rows kept together in splits", "group", list(formats)),
    )
    for cell, (label, name, offered) in zip(st.columns(3), roles, strict=True):
        with cell:
            _select(draft, label, offered, getattr(found, name), _setter(draft, name, ""), "None")
    for label, name in (
        ("Sensitive columns", "sensitive"),
        ("Columns the business can change", "changeable"),
    ):
        st.multiselect(
            label,
            formats,
            [n for n in getattr(found, name) if n in formats],
            placeholder="None",
            **draft.bound(name, _setter(draft, name, ())),
        )

    modelled = [name for name in numbers if name in found.features]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        top = st.selectbox("Add a ratio of", modelled, None, placeholder="Numerator")
        bottom = st.selectbox("to", modelled, None, placeholder="Denominator")
        if st.button("Add the ratio", disabled=not (top and bottom)) and top and bottom:
            with errors_shown():
                draft.change(
                    ratios=(
                        *draft.choices.ratios,
                        Ratio(name=f"{top} per {bottom}", numerator=top, denominator=bottom),
                    )
                )
                st.rerun()
        if draft.choices.ratios:
            st.button("Remove my ratios", on_click=draft.change, kwargs={"ratios": ()})
    note(*(f"{ratio.name} = {ratio.numerator} ÷ {ratio.denominator}." for ratio in found.ratios))


def column_table(prepared: Prepared) -> pd.DataFrame:
    table = pd.DataFrame(column.model_dump() for column in prepared.profile.columns)
    why = [prepared.roles.excluded.get(name, "").replace("_", " ") for name in table.name]
    return table.rename(columns={"name": "column", "missing": "blanks"}).assign(excluded_as=why)
