"""Text columns: ids kept as typed, and categories with their spellings merged."""

import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churn_core._types import Array
from churn_core.data import vocabulary
from churn_core.data.names import level_key


def as_text(column: pa.ChunkedArray) -> pd.Series:
    """Cells as typed, less padding and the ".0" that spreadsheets add to whole numbers."""
    if pa.types.is_floating(column.type) and pc.all(pc.equal(column, pc.floor(column))).as_py():
        column = column.cast(pa.int64(), safe=False)
    text = pc.utf8_trim_whitespace(column.cast(pa.string()))
    if pc.any(pc.ends_with(text, ".0")).as_py():
        text = pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1")
    return pc.if_else(pc.equal(text, ""), None, text).to_pandas().astype("str")


def as_category(
    texts: list[str], counts: Array, rows: Array, merge: bool
) -> tuple[pd.Categorical, list[str]]:
    """Distinct ``texts`` as levels under their commonest spelling, and the spellings merged."""
    keys = [level_key(text) if merge else text for text in texts]
    spelling: dict[str, str] = {}
    merged = []
    for index in np.argsort(-counts, kind="stable"):
        text = unicodedata.normalize("NFC", texts[index])
        if spelling.setdefault(keys[index], text) != text:
            merged.append(text)
    position = {key: code for code, key in enumerate(sorted(filter(None, spelling)))}
    codes = np.array([position.get(key, -1) for key in keys], np.int32)
    levels = pd.Index([spelling[key] for key in position], dtype="str")
    return pd.Categorical.from_codes(codes[rows], levels), merged


def truth(text: str) -> bool | None:
    """Whether a value says yes or no, in any language; ``None`` if it says neither."""
    key = level_key(text).removesuffix(".0")
    return True if key in vocabulary.YES else False if key in vocabulary.NO else None


def match_levels(values: list[str], levels: list[str]) -> list[str | None]:
    """The level that each value stands for: the same but for case, or the same yes or no."""
    exact = set(levels)
    by_key = {level_key(level): level for level in levels}
    by_truth = {truth(level): level for level in levels}
    if len(by_truth.keys() - {None}) < 2:
        by_truth = {}
    by_truth.pop(None, None)
    return [
        value if value in exact else by_key.get(level_key(value), by_truth.get(truth(value)))
        for value in values
    ]
