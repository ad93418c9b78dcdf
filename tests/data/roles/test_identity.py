import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from churn_core.data.ids import IdIndex
from churn_core.data.roles import groups
from tests.conftest import prepare_file
from tests.data.tables import LEFT, codes, read, with_columns


def test_people_are_carried_but_not_modelled(save):
    prepared = with_columns(
        save,
        Nachname=np.resize([f"N{i}" for i in range(40)], 600),
        reach=[f"+49 30 555 {i:04}" for i in range(600)],
        **{
            "Account Owner": np.resize(["Ana", "Bo", "Cy"], 600),
            "Phone Service": np.resize(["Yes", "No"], 600),
        },
        same="x",
        churn=LEFT * 1,
    )
    assert prepared.roles.contacts == ("Nachname", "reach", "Account Owner")
    assert prepared.roles.features == ("noise", "Phone Service")


def test_copies_are_grouped_but_chance_lookalikes_are_not(save, telecom_sample):
    table = telecom_sample.table[:500]
    copies = table[:60].assign(**{"Customer ID": [f"copy{i}" for i in range(60)]})
    prepared = prepare_file(save(pd.concat([table, copies, table[:2]])))
    assert len(prepared.table) == 560
    np.testing.assert_array_equal(prepared.groups[500:], prepared.groups[:60])
    coarse = prepare_file(save(table[["Customer ID", "Gender", "Age", "Customer Status"]]))
    assert len(set(coarse.groups)) == 500


@given(st.lists(st.tuples(st.integers(-1, 12), st.integers(-1, 12)), min_size=1, max_size=30))
def test_linking_equals_connected_components(pairs):
    keys = np.array(pairs).T
    same = sum((key[:, None] == key) & (key >= 0) for key in keys)
    expected = connected_components(coo_array(same))[1]
    np.testing.assert_array_equal(groups.link(list(keys), len(pairs)), pd.factorize(expected)[0])


def test_near_twins_stay_together(save):
    rng = np.random.default_rng(0)
    values = rng.normal(50, 10, (300, 10))
    again = values + rng.normal(0, 0.3, values.shape)
    columns = {f"x{j}": np.r_[values[:, j], again[:, j]].round(2) for j in range(10)}
    prepared = with_columns(save, churn=np.tile(LEFT[:300], 2), **columns)
    assert (prepared.groups[:300] == prepared.groups[300:]).mean() > 0.6
    assert "near_twins" not in codes(with_columns(save, churn=LEFT, **columns))


def test_a_shared_address_links_rows_unless_it_is_a_placeholder(save):
    own = [f"p{i}@example.com" for i in range(250)]
    mail = [*own, *map(str.upper, own), *["none@example.com"] * 100]
    linked = with_columns(save, mail=mail, churn=LEFT).groups
    np.testing.assert_array_equal(linked[:250], linked[250:500])
    assert len(set(linked[500:])) == 100


def test_a_second_id_is_no_feature_and_a_count_is_no_contact(save):
    rng = np.random.default_rng(0)
    prepared = with_columns(
        save,
        x=rng.permutation(8000)[:600] + 5000,
        y=rng.integers(10**8, 10**9, 600),
        salary=rng.integers(20_000, 200_000, 600),
        anos_com_gerente=rng.integers(0, 15, 600),
        churn=LEFT,
    )
    assert prepared.roles.features == ("noise", "salary", "anos_com_gerente")


@pytest.mark.parametrize(
    ("known", "asked", "expected"),
    [
        (["01aB", "01Ab"], ["01Ab", "01ab", "01AB"], [1, -1, -1]),
        (["01aB"], ["01Ab"], [-1]),
        (["C-1", "007", "=x"], ["c-1", "7", "'=x"], [0, 1, 2]),
        (["007", "07"], ["7", "07"], [-1, 1]),
    ],
)
def test_ids_match_loosely_only_where_that_leaves_no_doubt(known, asked, expected):
    assert list(IdIndex(pd.Series(known)).find(pd.Series(asked))) == expected


def test_ids_that_a_spreadsheet_rounded_are_reported(save):
    rows = "".join(f"1.{i:05}E+17,{i % 3}\n" for i in range(1, 40))
    assert "ids_rounded" in codes(read(save("customer_id,n\n" + rows)))
