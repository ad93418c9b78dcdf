"""What a campaign did: contact against control, as assigned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from churn_core.data.summaries.intervals import Z95, wilson

_Z_POWER = 0.8416


@dataclass(frozen=True)
class Arm:
    """``customers`` counts those whose outcome is known; ``missing``, the others."""

    customers: int
    churners: int
    missing: int = 0

    @property
    def churn_rate(self) -> float | None:
        return self.churners / self.customers if self.customers else None


@dataclass(frozen=True)
class Effect:
    """The control group's churn rate less the contacted group's, with a 95% interval."""

    contact_rate: float
    control_rate: float
    low: float
    high: float

    @property
    def size(self) -> float:
        return self.control_rate - self.contact_rate

    @property
    def decided(self) -> bool:
        return self.low > 0 or self.high < 0

    @property
    def save_rate(self) -> float:
        """The share of would-be leavers who stayed: preventable fraction × acceptance."""
        return float(np.clip(self.size / self.control_rate, 0, 1)) if self.control_rate else 0.0


def pooled(campaigns: Sequence[tuple[Arm, Arm]]) -> Effect | None:
    """Newcombe's interval on Mantel–Haenszel weighted rates; each pair is (contact, control)."""
    usable = [pair for pair in campaigns if all(arm.customers for arm in pair)]
    if not usable:
        return None
    sizes = np.array([[arm.customers for arm in pair] for pair in usable], float)
    churners = np.array([[arm.churners for arm in pair] for pair in usable], float)
    weights = sizes.prod(axis=1) / sizes.sum(axis=1)
    weights /= weights.sum()
    rate, effective = weights @ (churners / sizes), 1 / (weights**2 @ (1 / sizes))
    low, high = wilson(rate * effective, effective)
    size = rate[1] - rate[0]
    return Effect(
        float(rate[0]),
        float(rate[1]),
        float(size - np.hypot(rate[1] - low[1], high[0] - rate[0])),
        float(size + np.hypot(high[1] - rate[1], rate[0] - low[0])),
    )


def detectable(churn_rate: float, contacts: int, controls: int) -> float | None:
    """The drop in churn that would be found four times in five, at the 5% level."""
    if not contacts or not controls:
        return None
    error = np.sqrt(churn_rate * (1 - churn_rate) * (1 / contacts + 1 / controls))
    return float((Z95 + _Z_POWER) * error)
