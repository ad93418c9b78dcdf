"""Types that every layer shares."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from churn_core.errors import ChurnError

Array: TypeAlias = np.ndarray[Any, Any]

# Called with the share done and what is happening. It may raise to cancel the work.
Progress: TypeAlias = Callable[[float, str], None]


def silent(share: float, message: str) -> None:
    """The progress callback of a caller that shows none."""


class Value(BaseModel):
    """A frozen, validated value that can be stored as JSON."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, ser_json_inf_nan="constants"
    )

    def with_changes(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        return type(self)(**{**dict(self), **changes})


@contextmanager
def user_input() -> Iterator[None]:
    """Values built in this block come from the user, so an invalid one is theirs to mend."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        name = next(
            (part for part in reversed(first["loc"]) if isinstance(part, str) and "[" not in part),
            "value",
        )
        raise ChurnError(
            f"{name.replace('_', ' ').capitalize()} cannot be {first['input']!r}. {first['msg']}."
        ) from None
