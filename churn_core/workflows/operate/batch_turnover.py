"""Who would leave and join with a new customer list, and whether it looks like a slip."""

from datetime import date

import pandas as pd

from churn_core.data.wording import count, quoted
from churn_core.errors import ChurnError
from churn_core.workflows.operate import history_batches
from churn_core.workflows.operate.batch_sequence import MOST_MISSING, Placement, is_active
from churn_core.workflows.population import Population
from churn_core.workflows.retain import consequences, contact
from churn_core.workflows.retain.consequences import Consequences
from churn_core.workspace import ledger
from churn_core.workspace.batches import Batch

# An outcome column that says more than this share have left is probably the wrong way round.
_MOST_LEAVING = 0.5


def consequences_of(placement: Placement, current: Population) -> Consequences:
    """Who would leave and join the active customers."""
    after, absent_left = placement.after, placement.batch.summary.absent_left
    were, are = current.ids[current.active].dropna(), after.ids[after.active].dropna()
    absent, stated = _gone(were, after)
    if absent_left and absent == len(were) and not placement.replaced:
        raise ChurnError(
            "None of the current customers is in this file. Check that it is the right one."
        )
    recorded = pd.Series(ledger.recorded_leavers(after.stored.dataset), dtype="str")
    still_listed = list(recorded[is_active(after, recorded)])
    added = are[~is_active(current, are)]
    back = int((contact.Rule.now(after.stored.dataset).reasons(added) == contact.HAS_LEFT).sum())
    counts = [
        (stated + (absent if absent_left else 0), "would be marked as left"),
        (0 if absent_left else absent, "would drop off the list with no outcome"),
        (back, "marked as left would be active again"),
        (len(added) - back, "would be added"),
        (len(are) - len(still_listed), "would be active"),
    ]
    replaced = (
        f'It would replace the list "{batch.name}" of {batch.created[:10]}, which it puts right.'
        for batch in placement.replaced
    )
    conflict = (
        f"The file lists {count(len(still_listed), 'customer')} whom a person recorded as left "
        f"({quoted(still_listed, 3)}). They stay marked as left."
    )
    return Consequences(
        (*consequences.tally(counts), *replaced), (conflict,) if still_listed else ()
    )


def questions(placement: Placement, lists: list[Batch]) -> tuple[str, ...]:
    """The signs that a list is a slip: a part, a wrong outcome column or an old file."""
    before, after, summary = placement.before, placement.after, placement.batch.summary
    were = before.ids[before.active].dropna()
    absent, stated = _gone(were, after)
    doubts = history_batches.questions(before, after)
    # In a log of events, customers lapse without any row going missing.
    lapsing = after.roles.history is not None and after.roles.history.shape == "events"
    if absent > most_missing(before, after.as_of) * len(were) and not lapsing:
        doubts.append(
            f"{absent:,} of the {count(len(were), 'active customer')} are missing from this file. "
            "Is it only a part of the list?"
        )
    if stated > _MOST_LEAVING * len(were):
        doubts.append(
            f"The file says that {stated:,} of the {count(len(were), 'active customer')} have "
            "left. Is its outcome column right?"
        )
    if same := [batch for batch in lists[:-1] if batch.summary.content == summary.content]:
        doubts.append(
            f"This is the list of {same[-1].created[:10]} again, and a later one is in use. "
            "Do you mean to go back to it?"
        )
    elif summary.as_of and before.as_of and summary.as_of < before.as_of:
        doubts.append(
            f"The file is as of {summary.as_of}, and the current list as of {before.as_of}. "
            "Do you mean to go back?"
        )
    return tuple(doubts)


def most_missing(before: Population, day: date | None) -> float:
    """The share of the active customers who may be gone by ``day``: more, over many periods."""
    history = before.roles.history
    if not (history and before.as_of and day):
        return MOST_MISSING
    periods = max(1, round((day - before.as_of).days / (history.period_days or 30)))
    return 1 - (1 - MOST_MISSING) ** periods


def _gone(were: pd.Series, after: Population) -> tuple[int, int]:
    """How many of these customers are absent from a list, and how many it says have left."""
    absent = int((after.index.find(were) < 0).sum())
    return absent, int((~is_active(after, were)).sum()) - absent
