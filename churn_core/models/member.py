"""What a model needs from each of its fitted parts."""

from dataclasses import dataclass
from typing import Protocol, Self

from churn_core._types import Array


@dataclass(frozen=True)
class Training:
    """The rows that one member is fitted to, as the schema's matrix."""

    X: Array
    y: Array
    groups: Array
    categorical: Array
    seed: int


class Member(Protocol):
    """One fold's fitted estimator. Every method takes the schema's matrix."""

    def log_odds(self, X: Array) -> Array:
        """Each row's log-odds of churn, before calibration."""

    def shap(self, X: Array) -> Array:
        """A column for each feature and a last one for the base; each row sums to its log-odds."""

    def importance(self, features: int) -> Array | None:
        """The library's own importance of each feature, for trees."""

    def dump(self) -> dict[str, bytes]:
        """The member as named files, none of them a pickle."""

    @classmethod
    def load(cls, files: dict[str, bytes]) -> Self:
        """The member that ``dump`` gave these files for."""
