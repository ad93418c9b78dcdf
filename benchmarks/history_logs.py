"""Synthetic logs with different habits, so that nothing is tuned to the two real ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

START = pd.Timestamp("2021-01-01")


@dataclass(frozen=True)
class Habits:
    """``regularity`` 1 is a Poisson process; ``alike`` is the shape of the rates' gamma law."""

    days: int
    window: int
    active: int
    gap: float
    alike: float
    life: float
    regularity: float = 1.0
    fades: bool = False
    season: float = 0.0
    founders: float = 0.4
    amounts: bool = True


LOGS = {
    "weekly_shoppers": Habits(540, 28, 90, gap=7, alike=6, life=500, regularity=6),
    "groceries": Habits(730, 90, 365, gap=170, alike=12, life=20_000, founders=1, amounts=False),
    "pareto_nbd": Habits(730, 90, 365, gap=30, alike=0.8, life=400),
    "fading_visits": Habits(450, 30, 120, gap=10, alike=2, life=300, fades=True, amounts=False),
    "seasonal": Habits(1095, 60, 240, gap=40, alike=2, life=900, regularity=2, season=0.6),
}


def draw(habits: Habits, customers: int = 2000, seed: int = 0) -> pd.DataFrame:
    """The columns ``customer``, ``day`` and ``amount``, in the order of the days."""
    rng = np.random.default_rng(seed)
    early = rng.random(customers) < habits.founders
    day = np.where(early, rng.uniform(-200, 0, customers), rng.uniform(0, habits.days, customers))
    leaves = day + habits.life * rng.exponential(1, customers) / rng.gamma(2, 0.5, customers)
    gap = np.maximum(habits.gap / rng.gamma(habits.alike, 1 / habits.alike, customers), 1)
    size = rng.lognormal(3.5, 0.6, customers)
    who, parts = np.arange(customers), []
    while len(who):
        parts.append(pd.DataFrame({"customer": who, "day": day}))
        slowing = 1 + 2 * np.exp((day - leaves[who]) / 45) if habits.fades else 1
        steps = rng.gamma(habits.regularity, 1 / habits.regularity, len(who))
        day = day + slowing * gap[who] * steps
        going = day < np.minimum(leaves[who], habits.days)
        who, day = who[going], day[going]
    log = pd.concat(parts).query("day >= 0").sort_values("day")
    pull = (1 + habits.season * np.cos(2 * np.pi * log.day / 365.25)) / (1 + habits.season)
    log = log[rng.random(len(log)) < pull]
    amount = (size[log.customer] * rng.lognormal(0, 0.4, len(log))).round(2)
    return log.assign(
        day=START + pd.to_timedelta(log.day // 1, "D"), amount=amount if habits.amounts else 1.0
    ).reset_index(drop=True)


def cutoffs(habits: Habits) -> list[str]:
    """The first days of the last window and of the one two windows before it."""
    return [
        str((START + pd.Timedelta(days=habits.days - n * habits.window)).date()) for n in (3, 1)
    ]
