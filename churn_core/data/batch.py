"""Reading a batch, which is any later table of customers, in the terms of the training file."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import date

import numpy as np
import pandas as pd

from churn_core._types import Array
from churn_core.data.findings import Finding, found, raise_blocking
from churn_core.data.names import match
from churn_core.data.options import Format, ReadOptions
from churn_core.data.parsing.columns import kind_of, type_columns
from churn_core.data.parsing.levels import match_levels
from churn_core.data.prepare import Prepared
from churn_core.data.roles import Roles, target
from churn_core.data.roles.as_of import latest_date
from churn_core.data.roles.meanings import means_left
from churn_core.data.roles.ratios import add_ratios
from churn_core.data.sources import RawTable, Source
from churn_core.data.wording import count, quoted
from churn_core.errors import ChurnError

_EXAMPLES = 20


class BatchReader:
    """A file whose columns take the training file's names, kinds and levels.

    ``needed`` columns must be there; ``wanted`` ones are kept if they are.
    """

    def __init__(
        self,
        source: Source,
        options: ReadOptions,
        trained: Prepared,
        needed: Collection[str],
        wanted: Collection[str],
    ) -> None:
        self._source, self._options, self._trained = source, options, trained
        self._ratios = [ratio for ratio in trained.roles.ratios if ratio.name in needed]
        self._needed = [name for name in trained.profile.formats if name in needed]
        self._wanted = [name for name in trained.profile.formats if name in {*needed, *wanted}]
        self._hints = dict(trained.profile.formats)
        self._scales: dict[str, float] = {}
        self._notes: dict[tuple[str, str | None], Finding] = {}
        self._unseen_rows: Counter[str] = Counter()
        self._unseen_values: dict[str, dict[str, None]] = defaultdict(dict)

    def blocks(self) -> Iterator[pd.DataFrame]:
        for block in self._source.blocks(self._options, self._trained.profile.sheets_read):
            if len(block.cells):
                yield self._conform(block)
            self._keep(block.findings)

    def table(self) -> pd.DataFrame:
        raw = self._source.read(self._options, self._trained.profile.sheets_read)
        table = self._conform(raw)
        self._keep(raw.findings)
        return table

    def findings(self) -> list[Finding]:
        unseen = [
            found(
                "unseen_values",
                "warning",
                f'"{name}" has a value the model never saw in {count(rows, "row")}: '
                f"{quoted(self._unseen_values[name], 3)}.",
                name,
            )
            for name, rows in self._unseen_rows.items()
        ]
        return [*unseen, *self._notes.values()]

    def as_of(self) -> date | None:
        """The day that dates count back from: this file's last, if later than the model's."""
        before = self._trained.roles.as_of
        dated = [name for name in self._needed if self._hints[name].kind == "date"]
        if not dated:
            return before
        dates = BatchReader(self._source, self._options, self._trained, dated, ())
        day = max(filter(None, [before, *map(latest_date, dates.blocks())]))
        message = f"Dates count as days before {day}. Set the as-of date (--as-of) for another day."
        self._keep([found("as_of_date", "info" if day == before else "warning", message)])
        return day

    def _keep(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self._notes.setdefault((finding.code, finding.column), finding)

    def _conform(self, raw: RawTable) -> pd.DataFrame:
        own = {
            name: theirs for name in self._wanted if (theirs := match(name, raw.cells.column_names))
        }
        if missing := [name for name in self._needed if name not in own]:
            raise ChurnError(
                f'"{self._source.name}" lacks the column {quoted(missing, 10)}, which the model '
                "needs. Add it, or train a model without it."
            )
        outcome = self._trained.roles.target
        formats = {name: Format(kind=self._hints[name].kind) for name in own if name != outcome}
        typed = type_columns(
            raw.cells.select(list(own.values())).rename_columns(list(own)),
            self._options.with_changes(formats=formats),
            raw.semicolons,
            self._hints,
        )
        raise_blocking(finding for finding in typed.findings if finding.column in self._needed)
        self._keep([finding for finding in typed.findings if not finding.blocks])
        table = typed.table
        for name, form in typed.formats.items():
            if name != outcome and form.kind == "category":
                table[name] = self._known_levels(table[name])
            elif name != outcome and form.kind == "number":
                table[name] = self._same_units(table[name], form)
            hint = self._hints[name]
            self._hints[name] = hint.with_changes(
                decimal=form.decimal or hint.decimal, date_order=form.date_order or hint.date_order
            )
        for name in self._needed:
            unreadable = ("unreadable_values", name) in self._notes
            if unreadable and len(table) > 1 and table[name].isna().all():
                raise ChurnError(
                    self._notes["unreadable_values", name].message + " Check the column."
                )
        return add_ratios(table, self._ratios)

    def _known_levels(self, column: pd.Series) -> pd.Series:
        name = str(column.name)
        values = list(column.cat.categories)
        matched = match_levels(
            values, list(self._trained.table[name].astype("category").cat.categories)
        )
        new = [value for value, level in zip(values, matched, strict=True) if level is None]
        if new and name in self._needed:
            self._unseen_rows[name] += int(column.isin(new).sum())
            if len(self._unseen_values[name]) < _EXAMPLES:
                self._unseen_values[name] |= dict.fromkeys(new[:_EXAMPLES])
        spelled = [level or value for value, level in zip(values, matched, strict=True)]
        codes, levels = pd.factorize(pd.Index(spelled, dtype="str"))
        return pd.Categorical.from_codes(np.append(codes, -1)[column.cat.codes], levels)

    def _same_units(self, column: pd.Series, form: Format) -> pd.Series:
        """Blank the known sentinels, and tell 12 from 0.12 where only one file wrote "12%"."""
        name = str(column.name)
        column = column.mask(column.isin(self._trained.roles.sentinels.get(name, ())))
        if form.percent != self._hints[name].percent and name not in self._scales and column.any():
            ratio = self._trained.table[name].abs().mean() / column.abs().mean()
            factor = 100 if form.percent else 0.01
            self._scales[name] = factor if abs(np.log(ratio / factor)) < abs(np.log(ratio)) else 1
            if self._scales[name] != 1:
                message = f'"{name}" was multiplied by {factor} to match the training percentages.'
                self._keep([found("percent_rescaled", "warning", message, name)])
        return (column * self._scales[name]).round(12) if name in self._scales else column


def batch_labels(table: pd.DataFrame, trained: Roles) -> Array:
    """The outcomes in a later file, however it spells them: 1 left, 0 stayed, -1 unknown."""
    if trained.target not in table.columns:
        return np.full(len(table), target.UNLABELLED, np.int8)
    column = table[trained.target]
    if column.isna().all():
        stayed = trained.blank_stayed or not trained.positive
        return np.full(len(table), 0 if stayed else target.UNLABELLED, np.int8)
    if kind_of(column) == "date" or not trained.positive:
        return target.labels(column, (target.FILLED,))
    values = target.as_levels(column).cat.categories
    left = [value for value in values if means_left(trained.target, value, trained.positive)]
    return target.labels(column, [*trained.positive, *left], trained.blank_stayed)
