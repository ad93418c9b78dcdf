"""How a call list is laid out for the agents."""

import numpy as np
import pandas as pd

from churn_core._types import Value
from churn_core.data import export

MAIN_SHEET = "Worklist"


class Layout(Value):
    contacts: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    reasons: int = 3


def assign_agents(table: pd.DataFrame, agents: tuple[str, ...]) -> pd.DataFrame:
    """Back and forth, so that no agent gets all the best customers."""
    return table.assign(agent=np.resize([*agents, *agents[::-1]], len(table))) if agents else table


def workbook(table: pd.DataFrame) -> bytes:
    """One sheet with everyone, and one for each agent."""
    sheets = {MAIN_SHEET: table}
    for number, (agent, own) in enumerate(table.groupby("agent") if "agent" in table else (), 1):
        sheets[f"{number} {''.join(c for c in agent if c.isalnum() or c == ' ')[:25]}"] = own
    return export.xlsx_bytes(sheets)
