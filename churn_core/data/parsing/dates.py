"""Dates in any common spelling. The time of day is dropped."""

import re
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churn_core._types import Array
from churn_core.data import vocabulary
from churn_core.data.names import words
from churn_core.data.options import DateOrder

_CLOCK = r"\d{1,2}:\d{2}(:\d{2}([.,]\d+)?)? ?([ap]\.?m\.?)?"
_TIME = "(?i),?[ T]+" + _CLOCK + r" ?(z|utc|gmt)?([+-]\d{2}:?(\d{2})?)?$"
_PARTS = re.compile(r"(\d{1,4}) ?[-/.年년] ?(\d{1,2}) ?[-/.月월] ?(\d{1,4})[.日일]?")
_MONTH = re.compile(r"(\d{4})[-/年](\d{1,2})月?|(\d{1,2})[-/](\d{4})")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)")
_FILLER = re.compile(r"de|del|of|st|nd|rd|th|er|(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_EXCEL_EPOCH = np.datetime64("1899-12-30")
_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")


class Dates:
    """The distinct texts of a column, read in each order of day, month and year."""

    def __init__(self, texts: pa.Array) -> None:
        days = pc.replace_substring_regex(texts, _TIME, "").dictionary_encode()
        spellings = days.dictionary.to_pylist()
        rows = days.indices.to_numpy()
        self._readings = {
            order: np.array([_parse(text, order) for text in spellings], "datetime64[D]")[rows]
            for order in _ORDERS
        }
        valid = {order: ~np.isnat(reading) for order, reading in self._readings.items()}
        self.readable = np.logical_or.reduce(list(valid.values()))
        # Year first with two digits is rare: it is believed only where nothing else fits.
        self.orders = [order for order in _ORDERS[:2] if valid[order][self.readable].all()]
        if not self.orders and valid["ymd"][self.readable].all():
            self.orders = ["ymd"]
        differ = self._readings["dmy"] != self._readings["mdy"]
        self.either = differ & valid["dmy"] & valid["mdy"]
        self.shows_order = len(self.orders) == 1

    def values(self, order: DateOrder) -> Array:
        return self._readings[order].astype("datetime64[s]")


def from_numbers(values: Array) -> Array | None:
    """The dates that numbers such as 20240131 or Excel's 45322 stand for, if all do."""
    distinct, rows = np.unique(values, return_inverse=True)
    known = distinct[~np.isnan(distinct)]
    days = np.full(len(distinct), np.datetime64("NaT", "s"))
    if len(known) and known[0] > 20_000 and known[-1] < 60_000:
        days[: len(known)] = _EXCEL_EPOCH + known.astype("timedelta64[D]")
    elif len(known) and known[0] > 19_000_000 and known[-1] < 21_000_000:
        days[: len(known)] = np.array([_parse(f"{day:.0f}", "ymd") for day in known], "M8[D]")
    return None if not len(known) or np.isnat(days[: len(known)]).any() else days[rows]


def _parse(text: str, order: DateOrder) -> date | None:
    if parts := _PARTS.fullmatch(text) or _COMPACT.fullmatch(text):
        layout = "ymd" if len(parts[1]) == 4 else order
        fields = dict(zip(layout, parts.groups(), strict=True))
        return _date(fields["y"], int(fields["m"]), fields["d"])
    if parts := _MONTH.fullmatch(text):
        return _date(parts[1] or parts[4], int(parts[2] or parts[3]), "1")
    return _parse_named(text) if len(text) < 40 else None


def _parse_named(text: str) -> date | None:
    tokens = re.findall(r"\d+|[^\W\d]+", words(text))
    digits = [token for token in tokens if token.isdecimal()]
    names = [token for token in tokens if not token.isdecimal() and not _FILLER.fullmatch(token)]
    if len(names) != 1 or not (len(digits) == 2 or [len(d) for d in digits] == [4]):
        return None
    month = next((i for i, stem in enumerate(vocabulary.MONTHS, 1) if re.match(stem, names[0])), 0)
    if len(digits) == 1:
        return _date(digits[0], month, "1")
    year, day = digits if len(digits[0]) == 4 else digits[::-1]
    return _date(year, month, day)


def _date(year: str, month: int, day: str) -> date | None:
    if len(year) == 2:
        year = ("20" if int(year) < 50 else "19") + year
    try:
        return date(int(year), month, int(day)) if 1900 <= int(year) <= 9999 else None
    except ValueError:
        return None
