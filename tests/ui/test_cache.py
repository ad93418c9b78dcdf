from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pandas as pd
import pytest

from churn_core.data.conditions import Condition
from churn_core.ui.shell.cache import key_of
from churn_core.workflows.population import Population
from churn_core.workspace import models


def test_different_arguments_have_different_keys():
    @dataclass(frozen=True)
    class Hidden:
        number: int = field(repr=False)

    ids = tuple(map(str, range(5000)))
    values = [None, "None", 1, "1", True, 0.1, (1, 2), ((1,), 2), {1: 2}, slice(1, 2), Condition]
    values += [date(2024, 1, 1), "2024-01-01", Hidden(1), Hidden(2), ids, (*ids[:-1], "x")]
    assert len({key_of(value) for value in values}) == len(values)
    assert key_of(np.int64(3)) == key_of(3)


def test_a_handle_is_known_by_its_id_whatever_it_has_loaded(stored):
    assert len(Population(stored).probability)
    assert key_of(Population(stored)) == key_of(Population(models.load(stored.dataset, stored.id)))
    assert key_of(stored) != key_of(stored.dataset)


@pytest.mark.parametrize("argument", [pd.DataFrame(), np.zeros(3), object(), lambda: 1])
def test_an_argument_without_a_key_is_an_error(argument):
    with pytest.raises(TypeError, match="cache_key"):
        key_of((1, [argument]))
