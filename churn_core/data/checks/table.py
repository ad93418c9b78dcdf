"""What every check is given."""

from dataclasses import dataclass

import pandas as pd

from churn_core._types import Array
from churn_core.data.roles import Roles


@dataclass(frozen=True)
class CheckedTable:
    """``sample`` is the labelled rows, or a random part of them in a large file."""

    table: pd.DataFrame
    roles: Roles
    labels: Array
    sample: Array
