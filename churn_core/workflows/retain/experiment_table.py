"""A campaign as the table of an experiment."""

import pandas as pd

from churn_core.errors import ChurnError
from churn_core.workspace.campaigns import Campaign


def of_campaign(campaign: Campaign) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The members' features on the day of assignment, and their part in the experiment.

    The second table has ``customer``; ``arm``, which is "control" or the offer drawn ("contact"
    where none was named); ``propensity``, the chance that they had of that arm; ``inclusion``, of
    being in the campaign; and ``churned``, which is blank while unknown.
    """
    features, members = campaign.features(), campaign.members()
    if features is None:
        raise ChurnError(
            f'"{campaign.name}" was started before campaigns kept their customers\' columns, so it '
            "cannot show for whom it worked. Start a new campaign."
        )
    members["arm"] = members.assigned_offer.fillna(members.arm)
    return features, members[["customer", "arm", "propensity", "inclusion", "churned"]]
