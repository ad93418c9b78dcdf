"""Deciding what one raw column holds."""

from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churn_core._types import Array
from churn_core.data import vocabulary
from churn_core.data.options import DateOrder, Decimal, Format, Kind
from churn_core.data.parsing import durations
from churn_core.data.parsing.dates import Dates
from churn_core.data.parsing.numbers import Numbers, matches

_MISSING = pa.array(sorted(vocabulary.MISSING | {"n.a.", "k.a.", "inf", "-inf", "infinity"}))
_ANSWERS = pa.array(sorted(vocabulary.YES | vocabulary.NO))
_LONG = 20_000
_FEW_VALUES = 12
_CODE = r"^(0\d+|\d{16,})$"
# Invoice "C536379" beside 536380 is no slip: the column holds references.
_LETTERED = r"^([A-Z]{1,3}-?\d{4,}|\d{4,}[A-Z])$"


class Cells:
    """One raw column. All parsing is done on its distinct ``texts``, which are usually few.

    ``rows`` gives each row's position among them, ``counts`` their numbers of rows, and
    ``filled`` marks those that are no mark for a blank. A ``native`` column is numbers already.
    """

    def __init__(self, raw: pa.ChunkedArray, given: Format) -> None:
        self.raw, self.format = raw, given
        if len(raw) > _LONG and pa.types.is_string(raw.type):
            self._shortcut()
        self.native = self._holds_numbers()
        if not self.native and self.format.kind != "text":
            encoded = self.raw.cast(pa.string()).fill_null("").dictionary_encode()
            chunks = encoded.chunks or [encoded.combine_chunks()]
            self.rows = np.concatenate([chunk.indices.to_numpy() for chunk in chunks])
            # The chunks share one dictionary.
            self.texts = pc.utf8_trim_whitespace(chunks[-1].dictionary)
            self.counts = np.bincount(self.rows, minlength=len(self.texts))
            self.filled = ~self.among(_MISSING)
        self.kind: Kind = self.format.kind or ("number" if self.native else self._infer())

    @cached_property
    def numbers(self) -> Numbers:
        return Numbers(self.texts)

    @cached_property
    def dates(self) -> Dates:
        return Dates(self.texts)

    @property
    def decimal_marks(self) -> set[Decimal]:
        """The decimal marks that this column shows the file to use."""
        if self.native:
            return {self.format.decimal} if self.format.decimal else set()
        return self.numbers.evidence if self.kind == "number" else set()

    @property
    def date_order(self) -> DateOrder | None:
        """The order of day and month, if this column's dates allow only one."""
        return self.dates.orders[0] if self.kind == "date" and self.dates.shows_order else None

    def among(self, words: pa.Array) -> Array:
        """Marks the texts that are one of these lower-case words."""
        return pc.is_in(pc.utf8_lower(self.texts), words).to_numpy(zero_copy_only=False)

    def _holds_numbers(self) -> bool:
        """Whether the source has typed the column as numbers, so that no text need be parsed."""
        if pa.types.is_string(self.raw.type) or self.format.kind not in (None, "number"):
            return False
        if self.format.kind is None and self.raw.null_count == len(self.raw):
            return False
        # A float cannot hold sixteen digits, and whole numbers of that length are codes anyway.
        whole = self.format.kind is None and pa.types.is_integer(self.raw.type)
        return not whole or pc.max(self.raw).as_py() < 10**15

    def _shortcut(self) -> None:
        """Spare a long column of ids or plain decimals the search for its distinct texts."""
        head = pc.unique(self.raw[:1000].drop_null())
        if len(head) < 500:
            return
        numbers, given = Numbers(head), self.format
        if numbers.evidence == {"."} and given.kind in (None, "number") and given.decimal != ",":
            with suppress(pa.ArrowInvalid):
                values = pc.if_else(pc.equal(self.raw, ""), None, self.raw).cast(pa.float64())
                if pc.all(pc.is_finite(values)).as_py():
                    self.raw, self.format = values, given.with_changes(decimal=".")
        elif len(head) == 1000 and not (given.kind or numbers.readable.any()):
            measured = durations.shared_unit(head) or np.isfinite(durations.seconds_of(head)).any()
            if not measured and not Dates(head).readable.any():
                self.format = given.with_changes(kind="text")

    def _infer(self) -> Kind:
        """The kind, tried on the first 200 distinct texts and then confirmed on all."""
        probe = self.texts.filter(self.filled)[:200]
        if not len(probe):
            return "category"
        if Numbers(probe).readable.mean() >= 0.5 and self._mostly(self.numbers.readable):
            if not matches(self.texts, _CODE).any() and matches(self.texts, _LETTERED).sum() < 5:
                return "number"
        elif Dates(probe).readable.mean() >= 0.5 and self._mostly(self.dates.readable):
            return "date"
        elif len(probe) > _FEW_VALUES and (unit := self._unit(probe)):
            self.format = self.format.with_changes(unit=unit)
            return "number"
        distinct = self.filled.sum()
        return "text" if distinct > max(50, self.counts[self.filled].sum() / 2) else "category"

    def _unit(self, probe: pa.Array) -> str | None:
        """What a column of durations, or of numbers followed by one word, is counted in."""
        if not matches(probe, r"^(P|[+-]?\d)").any():
            return None
        seconds = durations.seconds_of(probe)
        if np.isfinite(seconds).mean() >= 0.9:
            return durations.natural_unit(seconds)
        return durations.shared_unit(probe)

    def _mostly(self, readable: Array) -> bool:
        """Whether the texts that cannot be read are slips or a way of writing "none"."""
        strays = self.filled & ~readable
        stray_rows, total = self.counts[strays].sum(), self.counts[self.filled].sum()
        if stray_rows <= max(0.01 * total, total >= 10):
            return True
        if readable.sum() > _FEW_VALUES:
            # One or two words, such as "unlimited" or "still active", may fill any share.
            return bool(stray_rows <= 0.1 * total or strays.sum() <= 2)
        # Among few values, "3+" or "yes" is a level of its own.
        levels = strays & (matches(self.texts, r"\d") | self.among(_ANSWERS))
        return bool(stray_rows <= 0.1 * total and not levels.any())
