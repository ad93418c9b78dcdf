"""Who is acting. Every workflow that changes something takes an actor and asks for a right."""

import getpass
from enum import StrEnum
from typing import Literal, Self

from churn_core._types import Value
from churn_core.errors import ChurnError

Role = Literal["viewer", "agent", "manager", "analyst", "admin"]


class Right(StrEnum):
    """Each value completes the sentence "… may not"."""

    RECORD_CALLS = "record calls"
    RUN_CAMPAIGNS = "change campaigns, assumptions, rules or the do-not-contact list"
    BUILD_MODELS = "change data or models"
    ADMINISTER = "change settings, purge or back up the workspace"


RIGHTS: dict[Role, frozenset[Right]] = {
    "viewer": frozenset(),
    "agent": frozenset({Right.RECORD_CALLS}),
    "manager": frozenset({Right.RECORD_CALLS, Right.RUN_CAMPAIGNS}),
    "analyst": frozenset({Right.BUILD_MODELS}),
    "admin": frozenset(Right),
}


class Actor(Value):
    """A person, or the schedule that runs a command for them."""

    name: str
    roles: tuple[Role, ...] = ("admin",)

    @classmethod
    def local(cls) -> Self:
        """Whoever runs this process. They can open the workspace's files, so they may do all."""
        return cls(name=getpass.getuser())

    def may(self, right: Right) -> bool:
        return any(right in RIGHTS[role] for role in self.roles)

    def require(self, right: Right) -> None:
        if not self.may(right):
            holder = next(role for role, rights in RIGHTS.items() if right in rights)
            raise ChurnError(
                f"{self.name} may not {right}. Ask the administrator for the {holder} role."
            )
