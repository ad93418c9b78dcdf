"""Rules that give each flagged customer an action. The first that fits applies."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field

from churn_core._types import Array, Value
from churn_core.data.conditions import Condition, all_hold, describe, spell
from churn_core.data.names import match
from churn_core.explain.attribution import Attributions

_REASON_TEST = "is a top reason"


class Rule(Value):
    name: str = Field(min_length=1)
    conditions: tuple[Condition, ...] = ()
    action: str = Field(min_length=1)
    cost: float | None = Field(default=None, ge=0)
    flagged_only: bool = True

    @property
    def when(self) -> str:
        return f"{'Flagged: ' * self.flagged_only}{describe(self.conditions)}"


class Response(Value):
    driver: str
    tactical: str
    structural: str


FALLBACK = Rule(name="General", action="Make a general retention call", flagged_only=False)


@dataclass(frozen=True)
class Audience:
    """``top_reasons(rows)`` names those rows' strongest reasons; it is slow, so asked sparingly."""

    table: pd.DataFrame
    flagged: Array
    top_reasons: Callable[[Array], Array]


class Playbook(Value):
    rules: tuple[Rule, ...] = ()
    responses: tuple[Response, ...] = ()

    @property
    def with_fallback(self) -> tuple[Rule, ...]:
        return (*self.rules, FALLBACK)

    def for_columns(self, columns: list[str]) -> Self:
        return self.with_changes(
            rules=[r for r in self.rules if all(match(c.column, columns) for c in r.conditions)]
        )

    def fixed(self, reference: pd.DataFrame) -> Self:
        rules = [
            r.with_changes(conditions=[c.fixed(reference) for c in r.conditions])
            for r in self.rules
        ]
        return self.with_changes(rules=rules)

    def costs(self, default: float) -> Array:
        return np.array(
            [default if rule.cost is None else rule.cost for rule in self.with_fallback]
        )

    def assign(self, audience: Audience) -> Array:
        """Each customer's position in ``with_fallback``."""
        assigned = np.full(len(audience.table), len(self.rules))
        for number, rule in enumerate(self.rules):
            fits = (assigned == len(self.rules)) & (audience.flagged | (not rule.flagged_only))
            fits &= all_hold((c for c in rule.conditions if c.test != _REASON_TEST), audience.table)
            wanted = [c.column for c in rule.conditions if c.test == _REASON_TEST]
            if wanted and fits.any():
                top = audience.top_reasons(np.flatnonzero(fits))
                fits[fits] = np.all([(top == column).any(axis=1) for column in wanted], axis=0)
            assigned[fits] = number
        return assigned


def starter_rules(drivers: Attributions, most: int = 4) -> Playbook:
    """A rule for each top driver that an agent may raise, on its risky side."""
    schema, rules = drivers.schema, []
    background = {*schema.roles.sensitive, *(ratio.name for ratio in schema.roles.ratios)}
    for name in [name for name in drivers.importance().index if name not in background][:most]:
        feature, side = schema.features[schema.names.index(name)], drivers.riskiest(name)
        if feature.kind == "date":
            # Features count days back, so a high one is an early date.
            condition = Condition(column=name, test="is low" if side == "high" else "is high")
        elif isinstance(side, str):
            condition = Condition(column=name, test="is high" if side == "high" else "is low")
        elif np.isnan(side):
            condition = Condition(column=name, test="is blank")
        else:
            condition = Condition(
                column=name,
                test="is",
                value=feature.show(side) if feature.categorical else spell(side),
            )
        verb = (
            "Review and offer a change to"
            if name in schema.roles.changeable
            else "Call and ask about"
        )
        rules.append(
            Rule(name=drivers.riskier_side(name), conditions=(condition,), action=f"{verb} {name}")
        )
    return Playbook(rules=tuple(rules))
