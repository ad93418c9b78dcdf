"""What both generators share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from churn_core._types import Array


@dataclass(frozen=True)
class Sample:
    table: pd.DataFrame
    true_probability: Array


def pick(rng: np.random.Generator, shares: dict[str, float], rows: int) -> Array:
    """``rows`` draws of the keys, in proportion to ``shares``, which need not add up to 1."""
    weights = np.array(list(shares.values()))
    return np.array(list(shares), object)[rng.choice(len(shares), rows, p=weights / weights.sum())]


def effect(values: Array, log_odds: dict[str, float]) -> Array:
    return pd.Series(values).map(log_odds).fillna(0).to_numpy(float)


def at_rate(log_odds: Array, rate: float) -> Array:
    """Probabilities whose log-odds are shifted until their mean is ``rate``."""
    from scipy.optimize import brentq
    from scipy.special import expit

    return expit(log_odds + brentq(lambda shift: expit(log_odds + shift).mean() - rate, -20, 20))


def made_up_words(rng: np.random.Generator, count: int) -> Array:
    starts = ["Al", "Bren", "Cal", "Dor", "El", "Fen", "Gal", "Hol", "Ist", "Jor", "Kel", "Lun"]
    middles = ["a", "e", "i", "o", "ar", "en", "il", "or"]
    ends = ["by", "dale", "ford", "mere", "mont", "stad", "vik", "wick"]
    words = [a + b + c for a in starts for b in middles for c in ends]
    return rng.choice(np.array(words, object), count, replace=count > len(words))
