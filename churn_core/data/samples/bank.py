"""Bank customers with the columns, churn rate and patterns that the bank paper reports."""

import numpy as np
import pandas as pd

from churn_core.data.samples.draw import Sample, at_rate, effect, made_up_words, pick

CHURN_RATE = 0.204


def generate(rows: int = 10_000, seed: int = 0) -> Sample:
    rng = np.random.default_rng(seed)
    country = pick(rng, {"France": 2, "Germany": 1, "Spain": 1}, rows)
    gender = pick(rng, {"Female": 45, "Male": 55}, rows)
    age = np.clip(rng.lognormal(np.log(37.5), 0.25, rows).round(), 18, 92).astype(int)
    saves = rng.random(rows) < np.where(country == "Germany", 0.97, 0.53)
    balance = (saves * np.abs(rng.normal(120_000, 30_000, rows))).round(2)
    products = rng.choice([1, 2, 3, 4], rows, p=[0.51, 0.455, 0.028, 0.007])
    active = (rng.random(rows) < 0.52).astype(int)
    score = np.clip(rng.normal(650, 97, rows).round(), 350, 850).astype(int)
    tenure = rng.integers(0, 11, rows)
    log_odds = (
        np.exp(-(((age - 56) / 13) ** 2)) * (3.8 - 1.6 * active)
        + np.array([0, -1.5, 2.9, 4.5])[products - 1]
        + effect(country, {"Germany": 0.9})
        + effect(gender, {"Female": 0.5})
        - 0.6 * active
        + 0.2 * saves
        - 0.001 * score
        - 0.02 * tenure
    )
    probability = at_rate(log_odds, CHURN_RATE)
    table = {
        "RowNumber": np.arange(1, rows + 1),
        "CustomerId": 70_000_000 + rng.choice(10 * rows, rows, replace=False),
        "Surname": made_up_words(rng, rows),
        "CreditScore": score,
        "Geography": country,
        "Gender": gender,
        "Age": age,
        "Tenure": tenure,
        "Balance": balance,
        "NumOfProducts": products,
        "HasCrCard": (rng.random(rows) < 0.7).astype(int),
        "IsActiveMember": active,
        "EstimatedSalary": rng.uniform(1_000, 200_000, rows).round(2),
        "Exited": (rng.random(rows) < probability).astype(int),
    }
    return Sample(pd.DataFrame(table), probability)
