"""Simulated order logs of several kinds of business, none of them tuned to a model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Business:
    """``evenness`` is 1 for random gaps between orders, and more for regular ones."""

    customers: int = 3000
    days: int = 630
    window: int = 90
    gap_days: float = 45
    gap_spread: float = 0.9
    evenness: float = 1
    life_days: float = 500
    size_spread: float = 0.6
    order_spread: float = 0.5
    drift: float = 0
    season: float = 0
    growth: float = 0
    joining_days: int = 600

    def draw(self, seed: int) -> pd.DataFrame:
        """``customer``, ``day`` and ``amount``, with one row for a customer and day."""
        random, n = np.random.default_rng(seed), self.customers
        day = random.uniform(0, self.joining_days, n)
        leaves = day + random.exponential(self.life_days * random.lognormal(0, 0.8, n))
        gap = self.gap_days * random.lognormal(0, self.gap_spread, n)
        size = 50 * random.lognormal(0, self.size_spread, n)
        phase, rounds = random.uniform(0, 365), []
        while (buying := np.flatnonzero(day < np.minimum(leaves, self.days))).size:
            amount = (
                size * random.lognormal(0, self.order_spread, n) * np.exp(self.growth * day / 365)
            )
            rounds.append(np.column_stack([buying, day[buying] // 1, amount[buying]]))
            busy = 1 + self.season * np.sin(2 * np.pi * (day + phase) / 365)
            wait = np.maximum(gap / busy * random.gamma(self.evenness, 1 / self.evenness, n), 0.5)
            step = self.drift * np.sqrt(np.minimum(wait, 365) / 365)
            day, gap = day + wait, gap * random.lognormal(0, step)
            size = size * random.lognormal(0, step / 2)
        lines = pd.DataFrame(np.vstack(rounds), columns=["customer", "day", "amount"])
        lines = lines.astype({"customer": int, "day": int})
        return lines.groupby(["customer", "day"], as_index=False).amount.sum()


BUSINESSES = {
    "steady shop": Business(),
    "small shop": Business(customers=400, days=450, joining_days=400),
    "rare purchases": Business(customers=8000, gap_days=250, window=180, days=900),
    "groceries": Business(
        customers=1500, gap_days=7, gap_spread=0.6, evenness=4, window=28, life_days=900,
        joining_days=100, days=400, drift=0.5,
    ),
    "monthly box": Business(
        gap_days=30, gap_spread=0.01, evenness=400, order_spread=0.02, life_days=400
    ),
    "wholesale": Business(size_spread=1.3, order_spread=0.8, gap_days=30, drift=0.7),
    "seasonal": Business(season=0.5, days=900, joining_days=850),
    "short seasonal": Business(season=0.4, days=400, joining_days=350, size_spread=1),
    "growing": Business(growth=0.4, gap_days=20, life_days=1500, window=60),
    "fickle": Business(life_days=90, gap_days=15, window=30),
}  # fmt: skip
