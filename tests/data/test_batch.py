from datetime import date

import numpy as np
import pandas as pd
import pytest

from churn_core.data.batch import BatchReader, batch_labels
from churn_core.data.options import Choices, Format, ReadOptions
from churn_core.data.sources.raw import Files
from tests.conftest import prepare_file
from tests.data.tables import LEFT


@pytest.fixture
def table():
    rng = np.random.default_rng(9)
    return pd.DataFrame(
        {
            "id": [f"C{i}" for i in range(600)],
            "fee": rng.uniform(10, 90, 600).round(2),
            "plan": np.resize(["Gold", "Basic", "FRA", "France"], 600),
            "seen": pd.Timestamp("2024-06-30") - pd.to_timedelta(np.arange(600) % 300, "D"),
            "born": pd.Timestamp("2004-01-01") - pd.to_timedelta(np.arange(600) * 30, "D"),
            "churn": np.where(LEFT, "Yes", ""),
        }
    )


def later(save, trained, batch):
    reader = BatchReader(
        Files.of(save(batch, "later.csv")),
        ReadOptions(),
        trained,
        trained.roles.features,
        ["churn"],
    )
    day = reader.as_of()
    rows = pd.concat(reader.blocks())
    return rows, day, {(f.code, f.column) for f in reader.findings() if f.severity == "warning"}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"fee": np.nan}, {("column_blank", "fee")}),
        ({"fee": 0}, {("column_blank", "fee")}),
        ({"plan": lambda t: t.plan.mask(t.index % 2 == 0)}, {("column_blank", "plan")}),
        ({"fee": lambda t: t.fee * 100}, {("column_rescaled", "fee")}),
        ({"fee": lambda t: t.fee / 3}, {("column_rescaled", "fee")}),
        ({"fee": lambda t: t.fee * 1.3}, set()),
    ],
)
def test_a_blank_or_rescaled_column_is_named(save, table, change, expected):
    assert later(save, prepare_file(save(table)), table.assign(**change))[2] == expected


def test_other_rows_never_move_the_as_of_date(save, table):
    trained = prepare_file(save(table))
    table.loc[5, "seen"] = pd.Timestamp("2025-06-30")
    assert later(save, trained, table)[1:] == (date(2024, 6, 30), {("as_of_date", None)})


@pytest.mark.parametrize("name", ["born", "x"])
def test_a_birth_date_is_never_the_as_of_date(save, table, name):
    births = table.drop(columns="seen").rename(columns={"born": name})
    assert prepare_file(save(births)).roles.as_of == date.today()


def test_a_later_file_is_read_as_the_training_file_was(save, table):
    merged = ReadOptions(formats={"plan": Format(spellings={"FRA": "France"})})
    table["born"] = table.born.dt.strftime("%d/%m/%y")
    trained = prepare_file(save(table), Choices(read=merged))
    rows, _, _ = later(save, trained, table.iloc[[598, 599]].assign(seen="9999-12-31"))
    assert list(rows.plan) == ["France", "France"]
    assert list(rows.born) == list(trained.table.born[598:])
    assert rows.seen.isna().all()
    assert list(batch_labels(rows, trained.roles)) == list(LEFT[598:])


@pytest.mark.parametrize("spell", ["{}%", "{}"])
def test_percentages_keep_their_scale_with_or_without_the_sign(save, table, spell):
    trained = prepare_file(save(table.assign(fee=table.fee.map(spell.format))))
    other = "{}" if "%" in spell else "{}%"
    for part in (table, table[:1]):
        rows, _, _ = later(save, trained, part.assign(fee=part.fee.map(other.format)))
        np.testing.assert_allclose(rows.fee, trained.table.fee[: len(part)])
