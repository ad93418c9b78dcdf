"""Turning the arguments of the public functions into sources and choices."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from churn_core._types import user_input
from churn_core.data.options import Choices, ReadOptions
from churn_core.data.sources import Source
from churn_core.data.sources.frame import Frame
from churn_core.data.sources.raw import Files
from churn_core.history import sources

if TYPE_CHECKING:
    from churn_core.workflows.operate.score import BatchSource

File: TypeAlias = str | PathLike[str]
Input: TypeAlias = File | Sequence[File] | pd.DataFrame
_READING = ("encoding", "separator", "header_row", "decimal", "date_order")
_ROLES = ("target", "id", "group", "as_of", "window_days")
_HISTORY = ("shape", "date", "start", "end", "amount", "quantity", "active_days")


def as_tuple(values: Any) -> tuple[str, ...]:
    return tuple(map(str, values if isinstance(values, list | tuple | set) else [values]))


def without_none(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def source_of(file: Input) -> Source:
    return Frame(file) if isinstance(file, pd.DataFrame) else Files.of(*as_tuple(file))


def with_related(source: Source, options: dict[str, Any]) -> Source:
    """The source together with the tables that the option ``related`` names."""
    related = options.get("related")
    if related is None:
        return source
    tables = related if isinstance(related, list | tuple) else [related]
    return sources.join(source, [source_of(table) for table in tables])


def choices_of(options: dict[str, Any]) -> Choices:
    left = without_none(options)
    reading = {name: left.pop(name) for name in _READING if name in left}
    reading["sheets"] = as_tuple(left.pop("sheet", ()))
    if reading.get("separator") in ("\\t", "tab"):
        reading["separator"] = "\t"
    lists = {name: as_tuple(left.pop(name, ())) for name in ("positive", "exclude", "include")}
    history = {name: left.pop(name) for name in _HISTORY if name in left}
    left.pop("related", None)
    if unknown := left.keys() - _ROLES:
        raise TypeError(f"Unknown options: {', '.join(sorted(unknown))}")
    with user_input():
        return Choices.model_validate(
            {"read": ReadOptions(**reading), "history": history, **lists, **left}
        )


def batch_source_of(file: Input, reading: dict[str, Any]) -> "BatchSource":
    from churn_core.workflows.operate.score import BatchSource

    choices = choices_of(reading)
    return BatchSource(with_related(source_of(file), reading), choices.read, choices.as_of)
