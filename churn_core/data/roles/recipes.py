"""Known kinds of file, described as data in ``assets/recipes``."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from pydantic import Field

from churn_core._paths import ASSETS
from churn_core._types import Value
from churn_core.data.labels import Label
from churn_core.data.names import column_key
from churn_core.data.options import Ratio


class Recipe(Value):
    """Offered to a table that has all of ``columns``. Other names that it lacks are ignored."""

    name: str
    title: str
    columns: tuple[str, ...]
    tenure: str | None = None
    not_in_studies: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()
    changeable: tuple[str, ...] = ()
    ratios: tuple[Ratio, ...] = ()
    labels: dict[str, Label] = Field(default_factory=dict)
    playbook: dict[str, Any] | None = None


@cache
def recipes() -> dict[str, Recipe]:
    """By the name of their file in ``assets/recipes``."""
    paths = sorted((ASSETS / "recipes").glob("*.json"))
    return {path.stem: Recipe.model_validate_json(path.read_bytes()) for path in paths}


def recognise(columns: Iterable[str]) -> Recipe | None:
    """The first recipe whose columns are all among these, however they are spelled."""
    keys = set(map(column_key, columns))
    return next((r for r in recipes().values() if keys >= set(map(column_key, r.columns))), None)
