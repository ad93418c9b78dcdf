"""Checking what the user names before any of it reaches a database."""

from collections.abc import Collection

import pyarrow as pa

from churn_core.errors import ChurnError

_SQLGLOT_NAMES = {"postgresql": "postgres", "mssql": "tsql", "mariadb": "mysql"}
_READS = {"SELECT", "WITH", "L_PAREN", "VALUES", "FROM"}
_WRITES = {"INSERT", "UPDATE", "DELETE", "MERGE", "INTO", "SEMICOLON"}


def single_select(query: str, dialect: str) -> str:
    """The query without a final semicolon or comment, so that it can stand in brackets.

    PostgreSQL, SQLite and DuckDB are also opened read-only. For others this is the guard,
    with a transaction that is never committed.
    """
    from sqlglot import Dialect
    from sqlglot.errors import TokenError

    try:
        tokens = (Dialect.get(_SQLGLOT_NAMES.get(dialect, dialect)) or Dialect)().tokenize(query)
    except TokenError:
        raise ChurnError("The query has a quote or a comment that is never closed.") from None
    kinds = [token.token_type.name for token in tokens]
    while kinds and kinds[-1] == "SEMICOLON":
        kinds.pop()
    if not kinds or kinds[0] not in _READS or _WRITES.intersection(kinds):
        raise ChurnError(
            "A query must be one SELECT that changes nothing. If a column is called update, "
            "delete, insert, merge or into, put its name in quotes."
        )
    return query[: tokens[len(kinds) - 1].end + 1]


def match_table(name: str, tables: Collection[str], default_schema: str | None) -> str | None:
    """The table that a name means, with or without quotes, capitals or the default schema."""
    bare = name.strip().replace('"', "")
    spellings = [name, bare, bare.removeprefix(f"{default_schema}.")]
    if exact := [spelling for spelling in spellings if spelling in tables]:
        return exact[0]
    alike = [table for table in tables if table.lower() == spellings[-1].lower()]
    return alike[0] if len(alike) == 1 else None


def split_table(table: str) -> tuple[str | None, str]:
    """The schema, if one is named, and the table's own name."""
    schema, _, name = table.strip().replace('"', "").rpartition(".")
    return schema or None, name


def quote_name(name: str) -> str:
    """An identifier in standard SQL."""
    return '"' + name.replace('"', '""') + '"'


def standard_type(kind: pa.DataType) -> str:
    """The SQL type for a column of results."""
    for is_kind, name in (
        (pa.types.is_integer, "bigint"),
        (pa.types.is_floating, "double precision"),
        (pa.types.is_boolean, "boolean"),
        (pa.types.is_date, "date"),
        (pa.types.is_timestamp, "timestamp without time zone"),
    ):
        if is_kind(kind):
            return name
    return "text"
