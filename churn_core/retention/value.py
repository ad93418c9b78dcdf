"""What a customer is worth, and what contacting them is expected to bring."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from churn_core._types import Array, Value
from churn_core.data import vocabulary
from churn_core.data.names import require
from churn_core.data.parsing.columns import kind_of
from churn_core.data.roles import Roles
from churn_core.data.wording import count, number, price
from churn_core.errors import ChurnError


class Assumptions(Value):
    """None of these is measured. The defaults are round figures to be replaced."""

    source: Literal["column", "monthly", "figure"] = "figure"
    column: str | None = None
    margin: float = Field(default=0.5, gt=0, le=1)
    months: float = Field(default=24, gt=0)
    figure: float = Field(default=1000, gt=0, allow_inf_nan=False)
    preventable: float = Field(default=0.4, ge=0, le=1)
    acceptance: float = Field(default=0.5, ge=0, le=1)
    cost: float = Field(default=25, ge=0, allow_inf_nan=False)
    capacity: int | None = Field(default=None, ge=0)
    budget: float | None = Field(default=None, ge=0)

    @classmethod
    def suggested(cls, roles: Roles) -> "Assumptions":
        if roles.value is None:
            return cls(capacity=200)
        monthly = vocabulary.says(vocabulary.MONTHLY_VALUE, roles.value)
        return cls(source="monthly" if monthly else "column", column=roles.value, capacity=200)

    @property
    def save_rate(self) -> float:
        return self.preventable * self.acceptance

    def describe_value(self, currency: str) -> str:
        if self.source == "figure":
            return f"{price(self.figure, currency)} for everyone"
        extra = f" × {self.margin:.0%} margin × {number(self.months)} months"
        return f"{self.column}{extra if self.source == 'monthly' else ''}"


@dataclass(frozen=True)
class Values:
    amounts: Array
    notes: tuple[str, ...]


def customer_values(table: pd.DataFrame, assumptions: Assumptions, counted: Array) -> Values:
    """A blank takes the median and a negative counts as nothing; notes count ``counted`` rows."""
    if assumptions.source == "figure":
        return Values(np.full(len(table), assumptions.figure), ())
    column = table[require(assumptions.column or "", table.columns)]
    if kind_of(column) != "number" or column.isna().all():
        raise ChurnError(f'"{column.name}" holds no numbers. Choose another column for the value.')
    notes = []
    if blank := int(column.isna().to_numpy()[counted].sum()):
        notes.append(
            f'{count(blank, "customer")} with no "{column.name}" took the '
            f"median, {number(column.median())}."
        )
    if negative := int((column.to_numpy()[counted] < 0).sum()):
        notes.append(
            f'{count(negative, "customer")} with a negative "{column.name}" count as worth nothing.'
        )
    factor = assumptions.margin * assumptions.months if assumptions.source == "monthly" else 1
    return Values(column.fillna(column.median()).clip(lower=0).to_numpy() * factor, tuple(notes))


def expected_gain(probability: Array, value: Array, assumptions: Assumptions) -> Array:
    """Equation 20 of the telecom paper, before the cost is taken off."""
    return probability * value * assumptions.save_rate
