"""What a model needs from each of its fitted parts."""

from typing import Protocol, Self

from churn_core._types import Array


class Member(Protocol):
    """One fold's fitted estimator. Every method takes the schema's matrix."""

    def log_odds(self, X: Array) -> Array: ...

    def shap(self, X: Array) -> Array:
        """A column for each feature and a last one for the base; each row sums to its log-odds."""

    def importance(self, features: int) -> Array | None:
        """The library's own importance of each feature, for trees."""

    def dump(self) -> dict[str, bytes]: ...

    @classmethod
    def load(cls, files: dict[str, bytes]) -> Self: ...
