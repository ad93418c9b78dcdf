import csv
import io
from datetime import date

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.data.tables import read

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
