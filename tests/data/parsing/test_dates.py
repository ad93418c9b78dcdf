import pandas as pd
import pytest

from tests.data.tables import codes, column, read


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-15",
        "15/03/2024",
        "3/15/24",
        "15.03.2024 14:30",
        "15-Mar-24",
        "March 15th, 2024",
        "15 de marzo de 2024",
        "2024年3月15日",
        "2024-03-15T08:00:00+01:00",
        "15. März 2024",
    ],
)
def test_date_spellings(save, cell):
    assert column(save, [cell] * 3).table.x[0] == pd.Timestamp("2024-03-15")


def test_dates_are_decided_per_column_or_asked_about(save):
    table = read(save("a,b\n01/02/2024,01/02/2024\n13/02/2024,02/13/2024\n")).table
    assert (table.a[0].month, table.b[0].month) == (2, 1)
    assert "ambiguous_date" in codes(column(save, ["01/02/2024", "03/04/2024"] * 2))
    assert "ambiguous_date" in codes(column(save, ["13/02/2024", "02/13/2024"] * 2))


def test_numbers_in_a_date_column_are_dates(save):
    table = read(save("start_date,end_date\n45366,20240315\n45367,20240316\n")).table
    assert table.start_date[0] == table.end_date[0] == pd.Timestamp("2024-03-15")


@pytest.mark.parametrize(
    "cell",
    [
        "2024/3/15 9:5:7",
        "15.03.2024 14.30",
        "3/15/2024 2 PM",
        "2024-03-15 08:00:00 CEST",
        "1710496800",
    ],
)
def test_times_of_day_and_unix_times(save, cell):
    assert column(save, [cell] * 3, name="created").table.created[0] == pd.Timestamp("2024-03-15")


@pytest.mark.parametrize(
    ("name", "years"),
    [("born", [1931, 1945]), ("x", [1937, 1960, 1985, 2004]), ("x", [1998, 2019, 2031])],
)
def test_two_digit_years_form_one_run(save, name, years):
    table = column(save, [f"25/03/{year % 100:02}" for year in years] * 2, name=name).table
    assert list(table[name].dt.year) == years * 2


@pytest.mark.parametrize("placeholder", ["1970-01-01", "2000-01-01", "2050-12-31", "1899-12-30"])
def test_a_common_date_far_from_all_others_means_none(save, placeholder):
    prepared = column(save, [f"2024-03-{day}" for day in range(10, 30)] + [placeholder] * 8)
    assert prepared.table.x.isna().sum() == 8


def test_a_birthday_in_1970_is_a_date(save):
    born = [f"{year}-01-01" for year in range(1970, 1990)] + ["1970-01-01"] * 8
    assert column(save, born).table.x.notna().all()
