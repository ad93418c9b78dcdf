"""What is wrong with a table, or worth knowing about it. ``registry`` lists the checks."""

from churn_core.data.checks.outcome import FEWEST_PER_CLASS

__all__ = ["FEWEST_PER_CLASS"]
