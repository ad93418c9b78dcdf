"""Numbers in any common spelling."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churn_core._types import Array
from churn_core.data.options import Decimal

_CODES = (
    "usd|eur|gbp|chf|brl|inr|jpy|cny|cad|aud|mxn|sek|nok|dkk|pln|czk|rub|rs\\.?|kr\\.?"
    "|zł|kč|руб\\.?"
)
_UNIT = rf"(?i:(?:r|us|a|c)?\p{{Sc}}|{_CODES}|%|円|元)"
_DECORATION = rf"^\s*([-+(]?)\s*{_UNIT}?\s*([-+(]?[\d.,][\d.,' ’eE+-]*?)\s*{_UNIT}?\s*(\)?)$"
_LARGEST = 1e100
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


def _spelled_with(decimal: str) -> str:
    """The pattern of a number with this decimal mark, grouped in thousands or in lakhs."""
    group = "[, '’]" if decimal == "." else "[. '’]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d{{2}})+{group}\d{{3}})"
    return rf"^[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d{{1,3}})?$"


def matches(texts: pa.Array, pattern: str) -> Array:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


class Numbers:
    """The distinct texts of a column, read as numbers.

    A text that can be read only one way is read that way. One like ``1,234`` can be read in
    two, and waits for the decimal mark that ``values`` is given.
    """

    def __init__(self, texts: pa.Array) -> None:
        self.decorated = not matches(texts, r"^[+-]?\d*\.?\d*$").all()
        self._percent = np.zeros(len(texts), bool)
        if self.decorated:
            texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "−", "-")
            self._percent = matches(texts, "%")
            texts = pc.replace_substring_regex(texts, _DECORATION, r"\1\2\3")
            texts = pc.replace_substring_regex(texts, r"^(?:\((.*)\)|([\d.,]+)-)$", r"-\1\2")
        self._texts = texts
        self._point = matches(texts, _spelled_with("."))
        self._comma = matches(texts, _spelled_with(","))
        self.readable = self._point | self._comma
        self.either = matches(texts, _EITHER)
        self.percent = bool((self._percent & self.readable).any())

    @property
    def evidence(self) -> set[Decimal]:
        """The decimal marks that some text of the column requires."""
        required: dict[Decimal, Array] = {
            ".": self._point & ~self._comma,
            ",": self._comma & ~self._point,
        }
        return {mark for mark, rows in required.items() if rows.any()}

    def decimal_beside_groups(self) -> Decimal | None:
        """The decimal mark, where whole numbers below 1,000 show that the other one groups."""
        sure = self.values(".")[self.readable & ~self.either]
        if ((sure >= 100) & (sure < 1000)).sum() < 3:
            return None
        commas = matches(self._texts, ",")[self.either]
        return "." if commas.all() else None if commas.any() else ","

    def values(self, decimal: Decimal) -> Array:
        """Each text's number, or NaN. A percentage becomes a fraction."""
        comma = self._comma & (~self._point | (decimal == ","))
        values = np.full(len(self._texts), np.nan)
        for rows, marks in ((self._point & ~comma, "[, '’]"), (comma, "[. '’]")):
            texts = self._texts.filter(rows)
            if self.decorated or rows is comma:
                texts = pc.replace_substring(pc.replace_substring_regex(texts, marks, ""), ",", ".")
            values[rows] = texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
        values[self._percent] /= 100
        return measurable(values)


def measurable(values: Array) -> Array:
    """The values, less infinities and stand-ins for them, whose sums and squares overflow."""
    return np.where(np.abs(values) < _LARGEST, values, np.nan)
