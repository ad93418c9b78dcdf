"""Finding customers by id, even after a spreadsheet has changed its case or dropped its zeros."""

from functools import cached_property

import numpy as np
import pandas as pd

from churn_core._types import Array


class Lookup:
    """The last position of each key, or -1."""

    def __init__(self, keys: pd.Series) -> None:
        kept = (~keys.duplicated(keep="last") & keys.notna()).to_numpy()
        self._index = pd.Index(keys.to_numpy()[kept], dtype=keys.to_numpy()[:0].dtype)
        self._positions = np.append(np.flatnonzero(kept), -1)

    def find(self, keys: pd.Series) -> Array:
        return self._positions[self._index.get_indexer(pd.Index(keys, dtype=self._index.dtype))]


class IdIndex:
    def __init__(self, ids: pd.Series) -> None:
        self._ids = ids
        self._exact = Lookup(ids)

    @cached_property
    def _loose(self) -> Lookup:
        return Lookup(_loosen(self._ids))

    def find(self, ids: pd.Series) -> Array:
        positions = self._exact.find(ids)
        if (unfound := positions < 0).any():
            positions[unfound] = self._loose.find(_loosen(ids[unfound]))
        return positions


def _loosen(ids: pd.Series) -> pd.Series:
    # Our own CSV exports put an apostrophe before an id that looks like a formula.
    return ids.astype("str").str.lower().str.lstrip("'0")
