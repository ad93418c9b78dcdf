"""A Spark DataFrame as a source. A history in one is worked through by Spark."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Any

import pyarrow as pa

from churn_core.data.names import unique_names
from churn_core.data.options import ReadOptions
from churn_core.data.sources import RawTable, in_blocks, parquet_copy
from churn_core.data.sources.files import check_size
from churn_core.errors import ChurnError

_TYPES = {
    **dict.fromkeys(("byte", "short", "integer", "long"), "bigint"),
    "double": "double precision",
    "decimal": "numeric",
    "date": "date",
    # Spark shows either kind in the session's time zone, and that is the day taken.
    **dict.fromkeys(("timestamp", "timestamp_ntz"), "timestamp without time zone"),
}
_NUMBERS = {"bigint": "long", "double precision": "double"}


def is_spark_frame(table: object) -> bool:
    return type(table).__module__.startswith("pyspark.sql")


@dataclass(frozen=True)
class Spark:
    session: Any
    dialect = "spark"
    url = None

    def fetch(self, query: str) -> pa.Table:
        table: pa.Table = self.session.sql(query).toArrow()
        kinds = (pa.float64() if pa.types.is_decimal(t) else t for t in table.schema.types)
        return table.cast(pa.schema(zip(table.column_names, kinds, strict=True)))


@dataclass(frozen=True, eq=False)
class SparkFrame:
    frame: Any = field(repr=False)
    name: str = "DataFrame"

    @property
    def engine(self) -> Spark:
        return Spark(self.frame.sparkSession)

    @cached_property
    def select(self) -> str:
        view = f"churn_{uuid.uuid4().hex}"
        self.frame.createTempView(view)
        return f"SELECT * FROM {view}"

    @cached_property
    def types(self) -> dict[str, str]:
        return _types(self.frame)

    def read(self, options: ReadOptions, usual_sheets: Sequence[str] = ()) -> RawTable:
        check_size(self.name, rows=self.frame.count(), columns=len(self.frame.columns))
        return RawTable(self.fetch_raw(self.select))

    def blocks(self, options: ReadOptions, usual_sheets: Sequence[str] = ()) -> Iterator[RawTable]:
        return in_blocks(self.read(options))

    def copies(self) -> Iterator[tuple[str, IO[bytes]]]:
        yield parquet_copy(self.name, self.read(ReadOptions()).cells)

    def fetch_raw(self, query: str) -> pa.Table:
        """Integers, doubles, and all else as text."""
        rows = self.frame.sparkSession.sql(query)
        types, names = _types(rows), unique_names([name.strip() for name in rows.columns])
        kinds = [_NUMBERS.get(types.get(name, ""), "string") for name in names]
        table = rows.select([rows[at].cast(kind) for at, kind in enumerate(kinds)]).toArrow()
        if not len(table):
            raise ChurnError(f'"{self.name}" has no rows. Pass a table with the customers.')
        return table.rename_columns(names)


def _types(frame: Any) -> dict[str, str]:
    kinds = {field.name.strip(): field.dataType.typeName() for field in frame.schema}
    return {name: _TYPES[kind] for name, kind in kinds.items() if kind in _TYPES}
