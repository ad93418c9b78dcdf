import numpy as np
import pytest

from churn_core import ChurnError
from tests.data.tables import CLEAN, codes, read


def test_exports_of_active_and_cancelled_customers_stack_into_a_target(save):
    active = save("id,fee,plan\n1,10,A\n2,20,B\n", "active customers.csv")
    gone = save("PLAN;ID;FEE\nA;3;30,5\n", "cancelled customers.csv")
    prepared = read(active, gone)
    assert list(prepared.labels) == [0, 0, 1]
    assert list(prepared.table.fee) == [10, 20, 30.5]


def test_tables_that_share_an_id_are_joined(save):
    main, extra = save(CLEAN), save("ID,age\n003,30\n001,50\n009,1\n", "extra.csv")
    prepared = read(main, extra)
    np.testing.assert_array_equal(prepared.table.age, [50, np.nan, 30])
    assert "1 row found no match" in next(
        f.message for f in prepared.profile.findings if f.code == "tables_joined"
    )
    with pytest.raises(ChurnError, match="several different rows"):
        read(main, save("id,age\n001,1\n001,2\n", "twice.csv"))


def test_the_file_at_fault_is_named(save):
    with pytest.raises(ChurnError, match=r'^"second.xlsx" is damaged'):
        read(save(CLEAN), save(CLEAN, "second.xlsx"))


def test_a_second_copy_of_the_customers_is_warned_about(save):
    assert "tables_overlap" in codes(read(save(CLEAN), save(CLEAN.replace("-2", "2"), "b.csv")))
