"""From a raw table and the user's choices to a typed table with roles and findings."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from churn_core._types import Array, Value
from churn_core.data import checks, roles
from churn_core.data import vocabulary as words
from churn_core.data.checks import leaks
from churn_core.data.findings import SEVERITIES, Finding, found
from churn_core.data.names import match, require
from churn_core.data.options import Choices, Format, Kind, Ratio
from churn_core.data.parsing.columns import kind_of, type_columns
from churn_core.data.parsing.levels import as_text
from churn_core.data.roles import Roles, first, gaps, groups, named, recipes, target
from churn_core.data.sources import RawTable
from churn_core.data.sources.combine import ORIGIN
from churn_core.data.wording import cell, count, quoted
from churn_core.errors import ChurnError

CHECKED_ROWS = 50_000


class ColumnProfile(Value):
    name: str
    kind: Kind
    role: str
    missing: int
    mean: float | None = None


class Profile(Value):
    """All that is known about a table, without its rows."""

    rows: int
    labelled: int
    churners: int
    roles: Roles
    columns: tuple[ColumnProfile, ...]
    findings: tuple[Finding, ...]
    formats: dict[str, Format]
    sheets: tuple[str, ...] = ()
    sheets_read: tuple[str, ...] = ()


@dataclass(frozen=True)
class Prepared:
    table: pd.DataFrame
    labels: Array
    groups: Array
    profile: Profile

    @property
    def roles(self) -> Roles:
        return self.profile.roles


def prepare(raw: RawTable, choices: Choices) -> Prepared:
    return _Preparation(raw, choices).finish()


class _Preparation:
    def __init__(self, raw: RawTable, choices: Choices) -> None:
        self.choices = choices
        self.raw = raw
        typed = type_columns(raw.cells, choices.read, self.raw.semicolons)
        self.table, self.formats = typed.table, typed.formats
        self.included = self._columns(choices.include)
        self.excluded = dict.fromkeys(self._columns(choices.exclude), "excluded by you")
        self.recipe = recipes.recognise(self.table.columns) if choices.use_recipe else None
        self.target = target.choose(self.table, choices.target, choices.positive)
        self.findings = [*self.raw.findings, *self.target.findings]

        self._find_identities()
        verbatim = {*self.identifiers, *self.contacts, self.id, self.group} - self.included
        for name in filter(None, verbatim):
            self.table[name] = as_text(raw.cells[name])
        self.findings += [finding for finding in typed.findings if finding.column not in verbatim]
        self._drop_duplicates()
        self.sentinels = {} if choices.keep_sentinels else self._blank_sentinels()

        self.labels = np.full(len(self.table), target.UNLABELLED, np.int8)
        outcome = self.target.column
        if outcome and (self.target.positive or kind_of(self.table[outcome]) == "date"):
            self.labels = target.labels(self.table[outcome], self.target.positive)
        labelled = np.flatnonzero(self.labels != target.UNLABELLED)
        self.sample = np.sort(np.random.default_rng(0).permutation(labelled)[:CHECKED_ROWS])

    def finish(self) -> Prepared:
        own_columns = list(self.table.columns)
        settled = self._roles(self._features())
        subject = checks.CheckedTable(self.table, settled, self.labels, self.sample)
        self.findings += [finding for check in checks.CHECKS for finding in check(subject)]
        linked = self._link_rows(settled)
        findings = [self._downgrade_if_unused(finding, settled) for finding in self.findings]
        profile = Profile(
            rows=len(self.table),
            labelled=int((self.labels >= 0).sum()),
            churners=int((self.labels == 1).sum()),
            roles=settled,
            columns=tuple(_describe(self.table[name], settled) for name in own_columns),
            findings=tuple(sorted(findings, key=lambda f: SEVERITIES.index(f.severity))),
            formats={
                n: form.with_changes(kind=kind_of(self.table[n]))
                for n, form in self.formats.items()
            },
            sheets=tuple(self.raw.sheets),
            sheets_read=tuple(self.raw.sheets_read),
        )
        return Prepared(self.table, self.labels, linked, profile)

    def _columns(self, names: Iterable[str]) -> set[str]:
        return {require(name, self.table.columns) for name in names}

    def _present(self, names: Iterable[str]) -> list[str]:
        return list(filter(None, (match(name, self.table.columns) for name in names)))

    def _role(self, chosen: str | None, inferred: Iterable[str]) -> str | None:
        if chosen is None:
            return first(inferred)
        return require(chosen, self.table.columns) if chosen else None

    def _find_identities(self) -> None:
        others = self.table.drop(columns=[self.target.column] if self.target.column else [])
        self.identifiers = [n for n in roles.identifiers(others) if n not in self.included]
        self.contacts = [n for n in roles.contacts(others) if n not in self.included]
        self.id = self._role(self.choices.id, self.identifiers)
        shared = (
            name
            for name in self.identifiers
            if name != self.id
            and name not in self.contacts
            and words.says(words.CUSTOMER, name)
            and self.table[name].dropna().duplicated().any()
        )
        self.group = self._role(self.choices.group, shared)
        if self.target.column and self.target.column in (self.id, self.group):
            raise ChurnError(f'"{self.target.column}" cannot be both the target and an id.')
        self.included -= {self.id}

    def _drop_duplicates(self) -> None:
        if self.id is None or self.choices.keep_duplicates:
            return
        repeated = self.table[self.table[self.id].duplicated(keep=False)].dropna(subset=self.id)
        copies = repeated.index[repeated.duplicated()]
        if len(copies):
            self.table = self.table.drop(index=copies).reset_index(drop=True)
            message = f"Dropped {count(len(copies), 'duplicate row')}, identical in every column."
            self.findings.append(found("duplicate_rows", "warning", message))

    def _blank_sentinels(self) -> dict[str, tuple[float, ...]]:
        result = {}
        for name in named("", self.table, "number"):
            if name != self.target.column and (values := gaps.sentinels(self.table[name])):
                rows = self.table[name].isin(values)
                self.table[name] = self.table[name].mask(rows)
                message = (
                    f'In "{name}", {quoted(map(cell, values))} stands for a missing value and was '
                    f"read as blank in {count(rows.sum(), 'row')}."
                )
                self.findings.append(found("sentinel_values", "warning", message, name))
                result[name] = values
        return result

    def _features(self) -> list[str]:
        features = []
        for name in self.table.columns:
            if name in (self.target.column, self.id) or name in self.excluded:
                continue
            finding = self._objection(name)
            if finding and finding.code != "possible_leak":
                kept = name in self.included
                outcome = "You put it back." if kept else "It is not modelled."
                self.findings.append(finding.with_changes(message=f"{finding.message} {outcome}"))
                if not kept:
                    self.excluded[name] = finding.code
                    continue
            elif finding:
                self.findings.append(finding)
            if kind_of(self.table[name]) == "text":
                self.table[name] = self.table[name].astype("category")
            features.append(name)
        return features

    def _objection(self, name: str) -> Finding | None:
        """Why a column should not be modelled, if there is a reason."""
        column = self.table[name]
        if name in self.contacts:
            return found("contact_column", "info", f'"{name}" is kept for the call list.', name)
        if name in (*self.identifiers, self.group, ORIGIN):
            return found("id_column", "info", f'"{name}" identifies rows.', name)
        if column.iloc[:1000].nunique(dropna=False) < 2 and column.nunique(dropna=False) < 2:
            return found("constant_column", "info", f'"{name}" is the same in every row.', name)
        leak = leaks.find_leak(column.iloc[self.sample], self.labels[self.sample])
        if leak and leak.code != "possible_leak":
            return leak
        if kind_of(column) == "date" and words.says(words.LEFT, name):
            return found("leak_end_date", "warning", f'"{name}" dates the leaving itself.', name)
        if kind_of(column) == "text":
            return found("free_text", "info", f'"{name}" differs in most rows.', name)
        return leak

    def _ratios(self, features: list[str]) -> tuple[Ratio, ...]:
        numbers = named("", self.table[features], "number")
        offered = self.recipe.ratios if self.recipe else ()
        result: dict[str, Ratio] = {}
        for ratio in (*offered, *self.choices.ratios):
            top, bottom = match(ratio.numerator, numbers), match(ratio.denominator, numbers)
            if top and bottom and not match(ratio.name, self.table.columns):
                result[ratio.name] = ratio.with_changes(numerator=top, denominator=bottom)
            elif ratio not in offered:
                raise ChurnError(
                    f'The ratio "{ratio.name}" needs a name that no column has, and two number '
                    f"columns that are modelled: {quoted(numbers, 12)}."
                )
        return tuple(result.values())

    def _roles(self, features: list[str]) -> Roles:
        choices, recipe = self.choices, self.recipe
        structural = gaps.structural_gaps(self.table[features].iloc[:CHECKED_ROWS])
        ratios = self._ratios(features)
        table = self.table = roles.add_ratios(self.table, ratios)
        modelled = table[features]
        leaky = table[[name for name, why in self.excluded.items() if why.startswith("leak_")]]
        sensitive = named(words.SENSITIVE, modelled)
        levers = recipe.changeable if recipe else named(words.CHANGEABLE, modelled)
        levers = self._present(levers if choices.changeable is None else choices.changeable)
        protected = sensitive if choices.sensitive is None else self._present(choices.sensitive)
        unstudied = self._present(recipe.not_in_studies) if recipe else []
        features = [*features, *(ratio.name for ratio in ratios)]
        dated_target = [n for n in named("", table, "date") if n == self.target.column]
        start = first(named(words.START_DATE, table, "date"))
        value = named(words.MONTHLY_VALUE, table, "number") + named(
            words.LIFETIME_VALUE, table, "number"
        )
        reasons = self._present(recipe.reasons) if recipe else []
        reasons += named(f"{words.REASON}|categor", leaky, "category", "text")
        has_dates = bool(named("", modelled, "date"))
        if recipe:
            self.findings.append(found("recipe", "info", f"Recognised as {recipe.title}."))
        return Roles(
            target=self.target.column,
            positive=self.target.positive,
            id=self.id,
            group=self.group,
            features=tuple(features),
            study_features=tuple(n for n in features if n not in unstudied or n in self.included),
            excluded=self.excluded,
            contacts=tuple(self.contacts),
            reasons=tuple(dict.fromkeys(reasons)),
            sensitive=tuple(protected),
            changeable=tuple(n for n in levers if n in features and n not in sensitive + protected),
            tenure=self._number(self._role(choices.tenure, named(words.TENURE, table, "number"))),
            value=self._number(self._role(choices.value, value)),
            start_date=start,
            end_date=first([*dated_target, *named(words.END_DATE, leaky, "date")]),
            period=first(named(words.SNAPSHOT_DATE, modelled, "date")) or start,
            ratios=ratios,
            gaps=structural,
            sentinels=self.sentinels,
            as_of=choices.as_of
            or roles.latest_date(table)
            or (date.today() if has_dates else None),
            window_days=choices.window_days,
            recipe=recipe.name if recipe else None,
        )

    def _number(self, name: str | None) -> str | None:
        if name and kind_of(self.table[name]) != "number":
            raise ChurnError(f'"{name}" does not hold numbers. Choose a column that does.')
        return name

    def _link_rows(self, settled: Roles) -> Array:
        keys = []
        for name in filter(None, (self.id, self.group)):
            keys.append(key := pd.factorize(self.table[name])[0])
            if (customers := key.max() + 1) < (rows := (key >= 0).sum()):
                message = (
                    f'{rows:,} rows share {customers:,} values of "{name}". '
                    "Rows with the same value stay on one side of every split."
                )
                self.findings.append(found("repeated_customers", "info", message, name))
        if self.id and (blank := int((keys[0] < 0).sum())):
            message = f'{count(blank, "row")} without "{self.id}" cannot be put on a call list.'
            self.findings.append(found("missing_ids", "warning", message, self.id))
        if (twins := groups.twins(self.table[list(settled.features)])) is not None:
            keys.append(twins)
            if copies := int(pd.Series(twins[twins >= 0]).duplicated().sum()):
                message = (
                    f"{count(copies, 'row')} repeat another row in every modelled column, more "
                    "than chance explains. Such rows stay on one side of every split."
                )
                self.findings.append(found("twin_rows", "warning", message))
        return groups.link(keys, len(self.table))

    @staticmethod
    def _downgrade_if_unused(finding: Finding, settled: Roles) -> Finding:
        """How an unused column is spelled need not hold anything up."""
        unused = finding.column not in (*settled.features, settled.value, settled.tenure)
        open_spelling = finding.code.startswith("ambiguous_")
        return finding.with_changes(severity="warning") if open_spelling and unused else finding


def _describe(column: pd.Series, settled: Roles) -> ColumnProfile:
    name = str(column.name)
    special = {settled.id: "id", settled.target: "target"}
    role = special.get(name, "feature" if name in settled.features else "excluded")
    mean = float(column.mean()) if kind_of(column) == "number" and column.notna().any() else None
    missing = int(column.isna().sum())
    return ColumnProfile(name=name, kind=kind_of(column), role=role, missing=missing, mean=mean)
