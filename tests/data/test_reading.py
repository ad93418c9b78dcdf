import csv
import gzip
import io
import zipfile
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from churn_core import ChurnError
from churn_core.data.options import Choices, Format, ReadOptions
from churn_core.data.parsing import cells as parsing
from churn_core.data.prepare import prepare
from churn_core.data.sources import delimited
from churn_core.data.sources import files as sources
from churn_core.data.sources.raw import Files

CLEAN = "id,plan,fee,churn\n001,None,1.5,yes\n002,Gold,-2,no\n003,Gold,1200.25,no\n"


def read(*paths, **options):
    return prepare(Files.of(*paths).read(reading := ReadOptions(**options)), Choices(read=reading))


def codes(prepared):
    return {finding.code for finding in prepared.profile.findings}


def column(save, cells, separator=";", **options):
    rows = [f"C{i}{separator}{cell}" for i, cell in enumerate(cells)]
    return read(save("\n".join([f"id{separator}x", *rows])), **options)


def test_ids_keep_their_zeros_and_none_is_a_value(save):
    table = read(save(CLEAN)).table
    assert table.to_dict("list") == {
        "id": ["001", "002", "003"],
        "plan": ["None", "Gold", "Gold"],
        "fee": [1.5, -2, 1200.25],
        "churn": ["yes", "no", "no"],
    }


@pytest.mark.parametrize(
    "text",
    [
        "Customer export\n\n" + CLEAN,
        "Report,,,\nMade on,2024-01-31,,\n,,,\n" + CLEAN,
        "sep=,\n" + CLEAN,
        "Who,,Money,\n" + CLEAN,
        CLEAN.replace("churn\n", "churn\n,,EUR,y/n\n"),
        CLEAN.replace("churn\n", "churn\n-,,-,\n"),
        CLEAN + "Total,,1199.75,\n",
        CLEAN + "\n,,,\n   \nExported by the billing system\n",
        CLEAN.replace("003", "id,plan,fee,churn\n003"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", " , "),
        " " + CLEAN.replace(",", "   ").replace("\n", " \r\n "),
        CLEAN.replace(",Gold", ', "Gold"'),
        CLEAN.replace("003,Gold", "003, GOLD "),
    ],
)
def test_untidy_files_equal_the_clean_one(save, text):
    pd.testing.assert_frame_equal(read(save(text, "untidy.csv")).table, read(save(CLEAN)).table)


def test_an_unlabelled_total_row_is_dropped_and_reported(save):
    rows = "".join(f"C{i},{i}.5,no\n" for i in range(10))
    prepared = read(save(f"id,fee,churn\n{rows},50,\n"))
    assert len(prepared.table) == 10
    assert "rows_skipped" in codes(prepared)
    assert len(read(save(f"id,fee,churn\n{rows},50,\n"), keep_totals=True).table) == 11


def test_total_as_a_level_is_data(save):
    assert len(read(save("plan,fee,churn\nTotal,1,no\nBasic,2,yes\nTotal,3,no\n")).table) == 3


def test_repeated_and_blank_headers_get_names(save):
    assert list(read(save("a,A,,b\n1,2,3,4\n5,6,7,8\n")).table) == ["a", "A (2)", "Column 3", "b"]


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


def test_every_container_gives_the_same_table(save, tmp_path):
    clean = read(save(CLEAN)).table
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("export/a.CSV", CLEAN)
        archive.writestr("__MACOSX/._a.CSV", "junk")
    clean.to_parquet(tmp_path / "a.parquet")
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"Notes": ["See the next sheet"]}).to_excel(
            book, sheet_name="About", index=False
        )
        clean.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    save(gzip.compress(CLEAN.encode()), "a.csv.gz")
    for name in ("a.zip", "a.parquet", "a.xlsx", "a.csv.gz"):
        pd.testing.assert_frame_equal(read(tmp_path / name).table, clean)


def test_an_accent_far_into_the_file_decides_the_encoding(save):
    text = "city,n\n" + "Lisboa,1\n" * 40_000 + "São João da Conceição,2\nBrasília é ótima,3\n"
    assert read(save(text.encode())).table.city.iloc[-2] == "São João da Conceição"


def test_blocks_may_end_inside_a_quoted_cell(save, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 17)
    rows = "".join(f'C{i},"two\nlines",{i}.5\n' for i in range(20))
    assert list(read(save("id,note,n\n" + rows)).table.n) == list(np.arange(20) + 0.5)


def test_long_files_take_shortcuts_to_the_same_table(save, telecom_sample, monkeypatch):
    table = telecom_sample.table.astype({"Total Revenue": object})
    table.loc[1500, "Total Revenue"] = "$1,000.50"
    expected = read(save(table))
    monkeypatch.setattr(parsing, "_LONG", 10)
    pd.testing.assert_frame_equal(read(save(table)).table, expected.table)
    assert read(save(table)).profile == expected.profile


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


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.csv", "empty"),
        ("\n \n", "a.csv", "empty"),
        ("id,churn\n", "a.csv", "no rows"),
        (CLEAN + "004,Gold,1,5,no\n", "a.csv", "Line 5"),
        (CLEAN + '004,Gold,1,"no\n005,Gold,2,no\n', "a.csv", "never closed"),
        ("1,2,3\n4,5,6\n", "a.csv", "looks like data"),
        (CLEAN, "a.xlsx", "damaged"),
        (CLEAN, "a.parquet", "damaged"),
        (gzip.compress(CLEAN.encode())[:-12] + bytes(4), "a.csv.gz", "damaged"),
        (",".join(f"c{i}" for i in range(2001)) + "\n1\n", "a.csv", "2,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_bad_files_get_a_message_with_the_cause(save, content, name, cause):
    with pytest.raises(ChurnError, match=cause):
        read(save(content, name))


def test_limits_are_enforced_from_declared_sizes(save, tmp_path, monkeypatch):
    claims_3_gb = gzip.compress(CLEAN.encode())[:-4] + (3 * 1024**3).to_bytes(4, "little")
    with pytest.raises(ChurnError, match="2 GB unpacked"):
        read(save(claims_3_gb, "a.csv.gz"))
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "id", 1
    book.save(tmp_path / "sparse.xlsx")
    with pytest.raises(ChurnError, match="2,000 columns"):
        read(tmp_path / "sparse.xlsx")
    monkeypatch.setattr(sources, "MAX_ROWS", 2)
    with pytest.raises(ChurnError, match="2 rows"):
        read(save(CLEAN))


LEVELS = ["None", "Básico ação", 'say "hi"', "a,b;c|d", "two\nlines", "NA"]
ROWS = st.lists(
    st.tuples(
        st.sampled_from(LEVELS),
        st.none() | st.integers(-(10**9), 10**9),
        st.dates(date(1990, 1, 1), date(2030, 1, 1)),
        st.booleans(),
    ),
    min_size=5,
    max_size=25,
)


@given(
    rows=ROWS,
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    marks=st.sampled_from([("", "."), (",", "."), (".", ","), (" ", ","), ("'", ".")]),
    money=st.sampled_from(["{}", "${}", "{} €"]),
    days=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]),
    answers=st.sampled_from([("no", "yes"), ("FALSE", "TRUE"), ("0", "1"), ("Não", "Sim")]),
    title=st.booleans(),
)
def test_a_table_survives_any_dialect(
    tmp_path, rows, separator, encoding, line_end, quoting, marks, money, days, answers, title
):
    rows = [("None", 150, date(2020, 1, 25), True), ("NA", 250, date(2020, 2, 26), False), *rows]
    text = io.StringIO()
    # The csv module quotes a line break only if the line end contains it.
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerows(
        [["Customer export"], []] * title + [["Customer ID", "Plan", "Fee", "Joined", "Churn"]]
    )
    for i, (plan, cents, day, left) in enumerate(rows):
        fee = (
            ""
            if cents is None
            else money.format(
                f"{cents / 100:,.2f}".translate(str.maketrans(dict(zip(",.", marks, strict=True))))
            )
        )
        writer.writerow([f"{i:04}", plan, fee, day.strftime(days), answers[left]])
    path = tmp_path / "dialect.csv"
    path.write_bytes(text.getvalue().replace("\n", line_end).encode(encoding))

    prepared = read(path)
    plans, cents, joined, left = zip(*rows, strict=True)
    assert list(prepared.table["Customer ID"]) == [f"{i:04}" for i in range(len(rows))]
    assert tuple(prepared.table.Plan) == plans
    np.testing.assert_allclose(prepared.table.Fee, np.array(cents, float) / 100)
    assert tuple(prepared.table.Joined.dt.date) == joined
    assert tuple(prepared.labels) == left
