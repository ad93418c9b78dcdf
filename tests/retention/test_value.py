import numpy as np
import pandas as pd

from churn_core.retention import value
from churn_core.retention.value import Assumptions


def test_blank_and_negative_values_are_handled_visibly():
    table = pd.DataFrame({"fee": [10, np.nan, -5, 30]})
    values = value.customer_values(
        table, Assumptions(source="monthly", column="fee", margin=0.5, months=4), np.ones(4, bool)
    )
    assert list(values.amounts) == [20, 20, 0, 60]
    assert len(values.notes) == 2
