"""What a manager reads before a call."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from churn_core._types import Array
from churn_core.data import wording
from churn_core.explain import changes
from churn_core.explain.attribution import CAUTION, statement
from churn_core.explain.quality import Reliability
from churn_core.explain.surrogate import Case, faithful
from churn_core.models.schema import Feature
from churn_core.workflows.build import evaluate
from churn_core.workflows.population import Population
from churn_core.workflows.understand import drivers

_SHOWN_REASONS = 5
_NEGLIGIBLE = 0.03


@dataclass(frozen=True)
class Reason:
    sentence: str
    weight: float
    talking_point: bool


@dataclass(frozen=True)
class Card:
    customer: str
    probability: float
    flagged: bool
    meaning: str
    reasons: list[Reason]
    reliability: Reliability
    weights: pd.Series
    shap: pd.Series
    base: float
    statements: list[str]
    case: Case


@dataclass(frozen=True)
class Cards:
    """What all the cards of one population share."""

    people: Population

    @cached_property
    def background(self) -> Array:
        return drivers.background(self.people.stored)

    @cached_property
    def typical(self) -> Array:
        """The commonest level and the median number."""
        frame = pd.DataFrame(self.background)
        modes = frame.mode().reindex([0]).iloc[0]
        return np.where(self.people.stored.spec.inputs.categorical, modes, frame.median())

    @cached_property
    def _track_record(self) -> tuple[Array, Array]:
        tested = evaluate.reported(self.people.stored)
        order = np.argsort(tested.probability)
        return tested.probability[order], np.append(0, np.cumsum(tested.y[order]))

    def meaning(self, probability: float) -> str:
        scores, left = self._track_record
        width = min(len(scores), int(np.clip(len(scores) // 20, 30, 2000)))
        start = int(
            np.clip(np.searchsorted(scores, probability) - width // 2, 0, len(scores) - width)
        )
        share = wording.in_ten((left[start + width] - left[start]) / width)
        return (
            f"{share.capitalize()} test customers with a score like this left "
            f"({width:,} customers scored {scores[start]:.0%} to {scores[start + width - 1]:.0%})."
        )

    def card(self, row: int) -> Card:
        people, schema = self.people, self.people.stored.spec.inputs
        case = drivers.case(people, row, self.background)
        values, base = people.stored.model.shap(case.x[None], people.folds[row])
        explanation = faithful(case, seed=row)
        order = np.argsort(-np.abs(explanation.weights))
        # However one-sided the case, the other side gets its say.
        sides = [order[np.sign(explanation.weights[order]) == sign][:2] for sign in (1, -1)]
        strongest = order[np.isin(order, np.concatenate([order[:_SHOWN_REASONS], *sides]))]
        return Card(
            customer=wording.cell(people.ids.iloc[row]),
            probability=float(people.probability[row]),
            flagged=bool(people.flagged[row]),
            meaning=self.meaning(people.probability[row]),
            reasons=[
                Reason(
                    _sentence(schema.features[j], case.x[j], self.typical[j]),
                    float(explanation.weights[j]),
                    schema.names[j] in schema.roles.changeable,
                )
                for j in strongest
                if abs(explanation.weights[j]) >= _NEGLIGIBLE
            ],
            reliability=Reliability.of(explanation, values[0]),
            weights=pd.Series(explanation.weights, schema.names),
            shap=pd.Series(values[0], schema.names),
            base=float(base[0]),
            statements=[
                statement(f, value) for f, value in zip(schema.features, case.x, strict=True)
            ],
            case=case,
        )

    def classic(self, row: int) -> tuple[pd.Series, float]:
        from churn_core.explain.classic import classic

        case = drivers.case(self.people, row, self.background)
        explanation = classic(case, seed=row)
        return pd.Series(explanation.weights, case.schema.names), explanation.fidelity

    def ways_down(self, row: int) -> list[tuple[str, float]]:
        """The smallest changes that would unflag this customer, with the risk after each."""
        spec = self.people.stored.spec
        case = drivers.case(self.people, row, self.background)

        def describe(edit: changes.Edit) -> str:
            feature = spec.inputs.features[edit.feature]
            return (
                f"{feature.name} from {feature.show(case.x[edit.feature])} "
                f"to {feature.show(edit.value)}"
            )

        options = changes.smallest_changes(case, spec.calibrator, spec.threshold)
        return [
            (" and ".join(map(describe, option.edits)), option.probability) for option in options
        ]

    def what_if(self, case: Case, edits: dict[int, float]) -> float:
        x = case.x.copy()
        x[list(edits)] = list(edits.values())
        possible = case.schema.make_possible(x[None], self.typical)
        return float(self.people.stored.spec.calibrator(case.log_odds(possible))[0])

    def profile(self, row: int) -> pd.DataFrame:
        """Every column of the file, whether the model uses it or not."""
        schema = self.people.stored.spec.inputs
        typical = {
            f.name: f.show(value) for f, value in zip(schema.features, self.typical, strict=True)
        }
        return pd.DataFrame(
            {
                "Column": name,
                "Value": wording.cell(value),
                "Typical": typical.get(name, ""),
                "In the model": name in typical,
            }
            for name, value in self.people.table.iloc[row].items()
        )


def _sentence(feature: Feature, value: float, typical: float) -> str:
    if feature.show(value) == feature.show(typical):
        return f"{statement(feature, value)}, as is typical"
    return f"{statement(feature, value)} (typical: {feature.show(typical)})"


def printable(card: Card, name: str, action: str, profile: pd.DataFrame, subtitle: str) -> str:
    from churn_core.report.document import Heading, Headlines, Section, render

    def sentences(talking: bool) -> list[str]:
        own = [reason for reason in card.reasons if reason.talking_point == talking]
        return [
            f"{'Raises' if r.weight > 0 else 'Lowers'} the risk: {r.sentence}" for r in own
        ] or ["None"]

    trust = "weak: treat it with care" if card.reliability.weak else "reliable"
    before = [
        Headlines({"risk of leaving": wording.risk(card.probability)}),
        card.meaning,
        f"Action: {action}",
        Heading("Talking points"),
        sentences(True),
        Heading("Background, not for the call"),
        sentences(False),
        f"This explanation is {trust} (fidelity {card.reliability.fidelity:.2f}). {CAUTION}",
    ]
    values = Section("Profile", [profile.drop(columns="In the model")], two_columns=True)
    return render(name, subtitle, [Section("Before the call", before), values])
