"""Lengths of time, such as 1:05:30 or P2DT3H, and numbers that all end in one unit."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churn_core._types import Array

SECONDS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
_NUMBER = r"\d{1,12}(?:\.\d+)?"
_DAYS = rf"(?P<days>{_NUMBER}) ?(?:days?|d)"
_SPELLINGS = (
    rf"(?:{_DAYS},? )?(?P<hours>\d{{1,9}}):(?P<minutes>[0-5]?\d)(?::(?P<seconds>{_NUMBER}))?",
    rf"P?(?:{_DAYS})?[T ]?(?:(?P<hours>{_NUMBER}) ?h(?:ours?|rs?)?)? ?"
    rf"(?:(?P<minutes>{_NUMBER}) ?m(?:in(?:ute)?s?)?)? ?"
    rf"(?:(?P<seconds>{_NUMBER}) ?s(?:ec(?:ond)?s?)?)?",
)
# "12m" could be months or millions, and "P1M" is a month.
_MINUTES_ALONE = r"(?i)^P?[\d.]+ ?m$"
_WITH_UNIT = r"^(?P<number>[+-]?\d[\d.,]*) (?P<unit>\pL+)\.?$"


def seconds_of(texts: pa.Array) -> Array:
    """Each text's length in seconds, or NaN if it is no duration."""
    total = np.full(len(texts), np.nan)
    for spelling in _SPELLINGS:
        parts = pc.extract_regex(texts, f"(?i)^{spelling}$")
        amounts = pd.DataFrame({unit: _floats(pc.struct_field(parts, unit)) for unit in SECONDS})
        seconds = (amounts * pd.Series(SECONDS)).sum(axis=1, min_count=1).to_numpy()
        total = np.where(np.isnan(total), seconds, total)
    unsure = pc.match_substring_regex(texts, _MINUTES_ALONE).to_numpy(zero_copy_only=False)
    return np.where(unsure, np.nan, total)


def natural_unit(seconds: Array) -> str:
    """The largest unit of which the typical duration has at least two."""
    typical = np.nanmedian(seconds)
    return next((unit for unit, size in SECONDS.items() if typical >= 2 * size), "seconds")


def shared_unit(texts: pa.Array) -> str | None:
    """The word that follows the number in nearly all texts, as "months" does in "12 months"."""
    units = pc.struct_field(pc.extract_regex(texts, _WITH_UNIT), "unit").drop_null()
    counts = units.to_pandas().str.lower().value_counts()
    return str(counts.index[0]) if len(counts) and counts.iloc[0] >= 0.9 * len(texts) else None


def without_unit(texts: pa.Array, unit: str) -> pa.Array:
    """The texts less that unit, in the singular or the plural. Another unit stays."""
    stem = unit[: max(len(unit) - 2, 3)]
    ending = r"\pL{0,3}" if len(unit) > 2 else ""
    return pc.replace_substring_regex(texts, rf"(?i) {stem}{ending}\.?$", "")


def _floats(texts: pa.Array) -> Array:
    filled = pc.if_else(pc.equal(texts, ""), None, texts)
    return filled.cast(pa.float64()).to_numpy(zero_copy_only=False)
