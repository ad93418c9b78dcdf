"""The story in a few figures, for the first page and the report's summary."""

from dataclasses import dataclass

import pandas as pd

from churn_core.data.wording import count
from churn_core.workflows.build import evaluate
from churn_core.workflows.population import Population
from churn_core.workflows.retain import worklist
from churn_core.workflows.retain.worklist import Request, Worklist
from churn_core.workflows.understand import drivers


@dataclass(frozen=True)
class Overview:
    active: int
    at_risk: int
    expected_leavers: float
    value_at_risk: float
    plan: Worklist
    risk_factors: pd.Series
    quality: str
    beats_chance: bool

    @property
    def headline(self) -> str:
        active = count(self.active, "active customer")
        if not self.beats_chance:
            return f"The model cannot tell which of {active} will leave."
        return f"{self.at_risk:,} of {active} are at high risk of leaving."


def time_frame(people: Population) -> str:
    """What risk and money refer to; shown beside them everywhere."""
    as_of = f" from {people.as_of}" if people.as_of else ""
    if (days := people.roles.window_days) is None:
        known = f"As of {people.as_of}. " if people.as_of else ""
        return f"{known}The churn window is unknown, so money is a ranking aid, not a forecast."
    return f"Risk is the chance of leaving within {count(days, 'day')}{as_of}."


def summarise(people: Population, request: Request) -> Overview:
    known = drivers.attributions(people.stored)
    return Overview(
        active=len(people.by_risk),
        at_risk=int(people.flagged[people.by_risk].sum()),
        expected_leavers=float(people.probability[people.by_risk].sum()),
        value_at_risk=worklist.value_at_risk(people, request.assumptions),
        plan=worklist.build(people, request),
        risk_factors=known.importance().head(6).rename(known.risk_factor),
        quality=evaluate.in_plain_words(people.stored),
        beats_chance=people.stored.summary.beats_chance,
    )
