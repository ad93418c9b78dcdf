"""Whether the routine keeps to its schedule."""

from datetime import datetime, timedelta

# A run may start late or take long, and clocks change.
_GRACE = 0.1


def is_overdue(last: datetime, every_days: float, now: datetime) -> bool:
    return now - last > timedelta(every_days * (1 + _GRACE))
