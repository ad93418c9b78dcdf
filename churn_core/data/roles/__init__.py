"""The part that each column plays, and the steps that infer it."""

from churn_core.data.roles.schema import ROW, Gap, Roles

__all__ = ["ROW", "Gap", "Roles"]
