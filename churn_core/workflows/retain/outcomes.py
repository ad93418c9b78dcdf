"""Recording what became of a campaign's customers, and measuring its effect."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from churn_core.data.findings import raise_blocking
from churn_core.data.ids import IdIndex
from churn_core.data.names import match
from churn_core.data.options import ReadOptions
from churn_core.data.parsing.columns import kind_of, type_columns
from churn_core.data.parsing.levels import as_text, truth
from churn_core.data.roles import target
from churn_core.data.roles.identity import identifiers
from churn_core.data.roles.lookup import first
from churn_core.data.sources import Source
from churn_core.data.summaries import bands
from churn_core.data.wording import count, quoted, signed
from churn_core.errors import ChurnError
from churn_core.retention import effect
from churn_core.retention.effect import Arm, Effect
from churn_core.retention.value import Assumptions
from churn_core.workspace.campaigns import CONTACT, CONTROL, Campaign


@dataclass(frozen=True)
class Imported:
    changed: int
    unknown_ids: list[str]
    missing: dict[str, int]

    @property
    def message(self) -> str:
        unknown = f" ({quoted(self.unknown_ids, 3)})" if self.unknown_ids else ""
        return (
            f"{count(self.changed, 'value')} changed. "
            f"Not in the campaign: {count(len(self.unknown_ids), 'id')}{unknown}. "
            f"Still without an outcome: {self.missing[CONTACT]:,} in the contact group and "
            f"{self.missing[CONTROL]:,} in the control group."
        )


def read(source: Source, campaign: Campaign, absent_left: bool | None) -> pd.DataFrame:
    """A ``customer`` column and whichever outcome fields the file has."""
    raw = source.read(ReadOptions())
    typed = type_columns(raw.cells, ReadOptions(), raw.semicolons)
    table = typed.table
    key = match(campaign.terms.id_column, table.columns) or first(identifiers(table))
    if key is None:
        raise ChurnError(
            f'"{source.name}" lacks the id column "{campaign.terms.id_column}". Add it.'
        )
    result = pd.DataFrame(
        {"customer": as_text(raw.cells[key]), "churned": _churned(table, absent_left)}
    )
    for field in ("contacted", "accepted"):
        if name := match(field, table.columns):
            result[field] = _yes_no(table[name])
    if name := match("realised_value", table.columns) or match("realized_value", table.columns):
        raise_blocking(finding for finding in typed.findings if finding.column == name)
        if kind_of(table[name]) != "number" and table[name].notna().any():
            raise ChurnError(f'Column "{name}" does not hold numbers. Correct it or remove it.')
        result["realised_value"] = table[name].astype(float)
    return result


def _churned(table: pd.DataFrame, absent_left: bool | None) -> pd.Series | float:
    outcome = target.choose(table, match("churned", table.columns), ())
    if outcome.column is None:
        if not absent_left:
            raise ChurnError(
                'The file has no "churned" column. Add one or, if it lists everyone who is still '
                "a customer, say that absence means churn (--absent-means-churn)."
            )
        return 0.0
    raise_blocking(outcome.findings)
    labels = pd.Series(target.labels(table[outcome.column], outcome.positive), dtype=float)
    return labels.where(labels >= 0)


def _yes_no(column: pd.Series) -> pd.Series:
    levels = target.as_levels(column)
    answers = {value: truth(value) for value in levels.cat.categories}
    if unclear := [value for value, answer in answers.items() if answer is None]:
        raise ChurnError(f'Column "{column.name}" must say yes or no, but has {quoted(unclear)}.')
    return levels.astype(object).map(answers).astype(float)


def record(
    campaign: Campaign, outcomes: pd.DataFrame, absent_left: bool | None, author: str
) -> Imported:
    """A customer's last row counts. Recording the same file twice changes nothing."""
    members = campaign.members()
    rows = IdIndex(outcomes.customer).find(members.customer)
    if not (rows >= 0).any():
        raise ChurnError(
            f'None of the ids in the file is in campaign "{campaign.name}". Check the file.'
        )
    cells = outcomes.drop(columns="customer").reindex(rows).set_axis(members.customer)
    if absent_left:
        cells.loc[rows < 0, "churned"] = 1
    changed = campaign.record(cells, author)
    named = outcomes.customer.dropna()
    unknown = named[IdIndex(members.customer).find(named) < 0].unique()
    still = members.arm[members.churned.isna().to_numpy() & cells.churned.isna().to_numpy()]
    return Imported(
        changed, list(unknown), {arm: int((still == arm).sum()) for arm in (CONTACT, CONTROL)}
    )


def as_listed(members: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(map(json.loads, members.frozen), members.index)


def call_list(campaign: Campaign, arm: str = CONTACT) -> pd.DataFrame:
    members = campaign.members()
    listed = as_listed(members)[members.arm == arm].reset_index(drop=True)
    if arm == CONTROL:
        return listed.drop(columns="agent", errors="ignore").assign(action="Do not contact")
    return listed


@dataclass(frozen=True)
class Result:
    contact: Arm
    control: Arm
    effect: Effect | None
    detectable: float | None
    read_out: date
    expected_saves: float
    expected_net: float
    contacted_value: float
    spent: float
    recorded_value: float | None
    acceptance: pd.DataFrame

    @property
    def saved(self) -> float | None:
        return self.effect.size * self.contact.customers if self.effect else None

    @property
    def realised_net(self) -> float | None:
        """The measured effect applied to the contact group's value, less what was spent."""
        return self.effect.size * self.contacted_value - self.spent if self.effect else None

    @property
    def verdict(self) -> str:
        if not self.control.customers + self.control.missing:
            return "There is no control group, so the effect cannot be measured."
        if self.effect is None:
            return (
                f"Too early to tell: both groups need outcomes. The read-out is on {self.read_out}."
            )
        measured = self.effect
        rates = (
            f"{measured.contact_rate:.1%} of the contact group left, "
            f"against {measured.control_rate:.1%} of the control group"
        )
        if not measured.decided:
            return f"Too early to tell: {rates}, which could be chance."
        lead = "It worked" if measured.size > 0 else "It backfired"
        return f"{lead}{' so far' if date.today() < self.read_out else ''}: {rates}."

    @property
    def interval(self) -> str | None:
        if self.effect is None:
            return None
        size, low, high = (
            signed(100 * v, 1) for v in (self.effect.size, self.effect.low, self.effect.high)
        )
        return f"Customers kept per 100 contacted: {size} (95% interval {low} to {high})."

    def as_assumptions(self, assumptions: Assumptions) -> Assumptions:
        """The effect gives only the product; acceptance splits it where it was recorded."""
        saves = self.effect.save_rate if self.effect else assumptions.save_rate
        accepted = (
            self.acceptance.churners.sum() / self.contact.customers if self.contact.customers else 0
        )
        if self.acceptance.empty or accepted < saves or not accepted:
            return assumptions.with_changes(preventable=round(saves, 3), acceptance=1.0)
        accepted = min(accepted, 1)
        return assumptions.with_changes(
            preventable=round(saves / accepted, 3), acceptance=round(accepted, 3)
        )


def measure(campaigns: Sequence[Campaign]) -> Result:
    """One campaign, or several pooled with each as a stratum."""
    tables = [campaign.members() for campaign in campaigns]
    members = pd.concat(tables, ignore_index=True)
    listed = as_listed(members)
    own = members.arm == CONTACT
    saves = np.repeat([c.terms.assumptions.save_rate for c in campaigns], list(map(len, tables)))
    asked = own & members.accepted.notna()
    codes, actions = pd.factorize(listed.action[asked])
    return Result(
        *_arms(members),
        effect=effect.pooled([_arms(table) for table in tables]),
        detectable=effect.detectable(listed.churn_probability.mean(), own.sum(), (~own).sum()),
        read_out=max(campaign.terms.read_out for campaign in campaigns),
        expected_saves=float((listed.churn_probability * saves)[own].sum()),
        expected_net=float(listed.expected_net_value[own].sum()),
        contacted_value=float(listed.customer_value[own & members.churned.notna()].sum()),
        spent=float(listed.cost[own & (members.contacted != 0)].sum()),
        recorded_value=float(members.realised_value[own].sum())
        if members.realised_value[own].notna().any()
        else None,
        acceptance=bands.rates(
            bands.Bands(codes, list(actions)), members.accepted[asked].to_numpy()
        ),
    )


def _arms(members: pd.DataFrame) -> tuple[Arm, Arm]:
    contact, control = (members.churned[members.arm == arm] for arm in (CONTACT, CONTROL))
    return _arm(contact), _arm(control)


def _arm(churned: pd.Series) -> Arm:
    return Arm(int(churned.count()), int(churned.sum()), int(churned.isna().sum()))
