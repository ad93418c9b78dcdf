"""The order lines of a shop whose customers each have a rhythm, and slow down before they leave."""

import numpy as np
import pandas as pd

from churn_core.data.samples.draw import pick

FIRST_DAY, DAYS = pd.Timestamp("2023-07-01"), 731
_PRICES = {"Coffee": 14.0, "Tea": 8.0, "Sweets": 5.0, "Equipment": 42.0}


def generate(customers: int = 1500, seed: int = 0) -> pd.DataFrame:
    """A row for each line of an order, in the order of the days. A return has a minus quantity."""
    rng = np.random.default_rng(seed)
    orders = _orders(rng, customers)
    lines = orders.loc[orders.index.repeat(1 + rng.poisson(0.6, len(orders)))]
    shares = {"Coffee": 55.0, "Tea": 20.0, "Sweets": 17.0, "Equipment": 8.0}
    category = pick(rng, shares, len(lines))
    lines = lines.assign(
        category=category,
        quantity=1 + rng.poisson(0.3 + lines.appetite),
        unit_price=(pd.Series(category).map(_PRICES) * rng.uniform(0.8, 1.3, len(lines)))
        .round(2)
        .to_numpy(),
    )
    returned = lines[rng.random(len(lines)) < np.where(lines.unhappy, 0.12, 0.01)]
    returned = returned.assign(day=returned.day + 5, quantity=-returned.quantity)
    lines = pd.concat([lines, returned]).query(f"day < {DAYS}").sort_values("day", kind="stable")
    table = {
        "order_id": [f"O{100_000 + order}" for order in lines.index],
        "customer_id": [f"C{10_000 + customer}" for customer in lines.customer],
        "order_date": FIRST_DAY + pd.to_timedelta(lines.day.to_numpy() // 1, "D"),
        **{name: lines[name].to_numpy() for name in ("category", "quantity", "unit_price")},
    }
    return pd.DataFrame(table)


def _orders(rng: np.random.Generator, customers: int) -> pd.DataFrame:
    """A row an order. Gaps lengthen as a customer nears the day on which they stop."""
    founder = rng.random(customers) < 0.4
    day = np.where(founder, rng.uniform(-60, 0, customers), rng.uniform(0, DAYS, customers))
    leaves = day + 40 + rng.exponential(650, customers)
    rhythm = rng.lognormal(np.log(24), 0.55, customers)
    appetite = rng.gamma(2, 0.4, customers)
    who, rounds = np.arange(customers), []
    while len(who):
        nearing = np.exp((day - leaves[who]) / 60)
        order = {"customer": who, "day": day, "appetite": appetite[who], "unhappy": nearing > 0.4}
        rounds.append(pd.DataFrame(order))
        day = day + rhythm[who] * (1 + 1.5 * nearing) * rng.gamma(4, 0.25, len(who))
        going = day < np.minimum(leaves[who], DAYS)
        who, day = who[going], day[going]
    return pd.concat(rounds).query("day >= 0").sort_values("day").reset_index(drop=True)
