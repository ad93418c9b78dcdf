"""Matching names and levels however they were typed."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from churn_core.data.wording import quoted
from churn_core.errors import ChurnError


def level_key(text: str) -> str:
    """Equal for levels that differ only by case, padding or a final full stop."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return folded.rstrip(".") or folded


def column_key(name: str) -> str:
    """Equal for column names that differ only by case, spacing or underscores."""
    return re.sub(r"[\s_.\-]+", "", level_key(name)) or name


def words(text: str) -> str:
    """Lower-case words without accents, for the vocabulary: ``CartãoID`` gives ``cartao id``."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFC", bare))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def unique_names(given: Sequence[str]) -> list[str]:
    """Column names in which a blank becomes "Column 3" and a repeat "fee (2)"."""
    names: dict[str, str] = {}
    for position, cell in enumerate(given, 1):
        name = stem = cell or f"Column {position}"
        copy = 1
        while column_key(name) in names:
            copy += 1
            name = f"{stem} ({copy})"
        names[column_key(name)] = name
    return list(names.values())


def match(name: str, columns: Iterable[str]) -> str | None:
    """The column of exactly this name, else the first with the same ``column_key``, or None."""
    columns = list(columns)
    if name in columns:
        return name
    key = column_key(name)
    return next((column for column in columns if column_key(column) == key), None)


def require(name: str, columns: Iterable[str], noun: str = "column") -> str:
    """As ``match``, but a name that matches nothing is refused with those to choose from."""
    columns = list(columns)
    if (column := match(name, columns)) is None:
        raise ChurnError(f'There is no {noun} "{name}". Choose one of {quoted(columns, 12)}.')
    return column
