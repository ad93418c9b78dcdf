import numpy as np
import pandas as pd
import pytest

from churn_core.data.options import Format
from churn_core.data.parsing import cells as parsing
from tests.data.tables import codes, column, read


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,5", "12", "1.000"], [1234.5, 12, 1000]),
        (["1,234.5", "12", "1,000"], [1234.5, 12, 1000]),
        (["1 234,5", "1\u00a0000", "1'200.5"], [1234.5, 1000, 1200.5]),
        (["€12.50", "-€3", "(4.25)", "7 EUR", "R$ 8", "5.5-"], [12.5, -3, -4.25, 7, 8, -5.5]),
        (["12%", "7,5 %"], [0.12, 0.075]),
        (
            ["1", "?", "NA", " ", "#DIV/0!", "2e3", "−4"],
            [1, np.nan, np.nan, np.nan, np.nan, 2000, -4],
        ),
        (["1,23,456.5", "１２"], [123456.5, 12]),
        (["1,250", "300", "875", "990"], [1250, 300, 875, 990]),
    ],
)
def test_number_spellings(save, cells, expected):
    np.testing.assert_allclose(column(save, cells).table.x, expected)


def test_an_ambiguous_number_is_a_question_that_names_the_column(save):
    (question,) = [
        f for f in column(save, ["1.234", "5.678"]).profile.findings if f.code == "ambiguous_number"
    ]
    assert (question.severity, question.column) == ("question", "x")
    assert list(column(save, ["1.234", "5.678"], decimal=",").table.x) == [1234, 5678]


def test_bands_and_open_ends_are_categories(save):
    assert column(save, ["$60K - $80K", "Less than $40K"] * 3).table.x.dtype == "category"
    assert list(column(save, ["0", "1", "2", "3+"] * 5).table.x.cat.categories) == [
        "0",
        "1",
        "2",
        "3+",
    ]


def test_a_stray_word_among_numbers_is_reported(save):
    prepared = column(save, [*(f"{i}.5" for i in range(30)), "about 7"])
    (finding,) = [f for f in prepared.profile.findings if f.code == "unreadable_values"]
    assert "about 7" in finding.message
    assert (
        column(save, ["1", "2"], formats={"X": Format(kind="category")}).table.x.dtype == "category"
    )


def test_long_files_take_shortcuts_to_the_same_table(save, telecom_sample, monkeypatch):
    table = telecom_sample.table.astype({"Total Revenue": object})
    table.loc[1500, "Total Revenue"] = "$1,000.50"
    expected = read(save(table))
    monkeypatch.setattr(parsing, "_LONG", 10)
    pd.testing.assert_frame_equal(read(save(table)).table, expected.table)
    assert read(save(table)).profile == expected.profile


@pytest.mark.parametrize(
    ("spell", "unit"),
    [
        ("0:{}:00", "minutes"),
        ("{} days 00:00:00", "days"),
        ("PT{}H", "hours"),
        ("1h {}m", "minutes"),
        ("{} Monate", "monate"),
    ],
)
def test_durations_are_numbers(save, spell, unit):
    prepared = column(save, [spell.format(n) for n in range(10, 30)] * 2)
    assert prepared.profile.formats["x"].unit == unit
    np.testing.assert_allclose(prepared.table.x[:20] % 60, np.arange(10, 30))


def test_a_mark_among_counts_is_a_slip_and_a_word_may_mean_none(save):
    counts = column(save, [*"123456" * 5, "#", "#"])
    assert (counts.table.x.sum(), "unreadable_values" in codes(counts)) == (105, True)
    capped = column(save, [*(n + 0.5 for n in range(20)), *["unlimited"] * 15])
    assert capped.table.x.isna().sum() == 15


def test_numbers_that_would_overflow_are_blanked_and_reported(save):
    prepared = column(save, ["-1e308", "-1e308", "4"])
    assert (prepared.table.x.sum(), "unreadable_values" in codes(prepared)) == (4, True)
