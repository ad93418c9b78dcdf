"""How each of our own table columns is headed, formatted and explained."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from churn_core.data import wording
from churn_core.models.evaluation.metrics import METRICS
from churn_core.models.learners import LABELS, cell_label
from churn_core.models.treatments import TREATMENTS

Form = Literal["text", "score", "percent", "count", "money", "price", "p"]


@dataclass(frozen=True)
class Column:
    label: str
    form: Form = "text"
    help: str | None = None


COLUMNS = {
    "accuracy": Column("Accuracy", "score", "The share of customers classed correctly."),
    "precision": Column("Precision", "score", "The share of flagged customers who left."),
    "recall": Column("Recall", "score", "The share of churners who were flagged."),
    "f1": Column("F1", "score", "The harmonic mean of precision and recall."),
    "roc_auc": Column("ROC-AUC", "score", "The chance that a churner is ranked above a stayer."),
    "pr_auc": Column("PR-AUC", "score", "Precision averaged over every level of recall."),
    "brier": Column(
        "Brier score", "score", "The mean squared error of the probabilities; lower is better."
    ),
    "threshold": Column("Threshold", "score", "The probability from which a customer is flagged."),
    "ece": Column(
        "ECE", "score", "The mean gap between predicted and real churn in ten equal bins."
    ),
    "log_loss": Column("Log loss", "score", "The mean surprise at each outcome; lower is better."),
    "cv_log_loss": Column(
        "CV log loss", "score", "Cross-validated on out-of-fold scores. It decides the method."
    ),
    "slope": Column("Slope", "score", "1 is ideal; below 1 the probabilities are too extreme."),
    "intercept": Column(
        "Intercept",
        "score",
        "With the slope held at 1. 0 is ideal; below 0 the mean risk is too high.",
    ),
    "reliability": Column("Reliability", "p", "The part of the Brier score due to miscalibration."),
    "resolution": Column(
        "Resolution", "score", "What telling customers apart takes off the Brier score."
    ),
    "uncertainty": Column("Uncertainty", "score", "The Brier score of predicting the base rate."),
    "within_bins": Column("Within bins", "p", "What binning leaves out of the decomposition."),
    "holdout_roc_auc": Column(
        "Holdout ROC-AUC", "score", "For reporting; choose on the out-of-fold columns."
    ),
    "auc": Column("AUC alone", "score", "Cross-validated ROC-AUC of this column by itself."),
    "mean_difference": Column(
        "Difference", "score", "The cell less its rival, over the shared folds."
    ),
    "p_wilcoxon": Column(
        "Wilcoxon p", "p", "Signed-rank test. Folds overlap, so it overstates evidence."
    ),
    "p_holm": Column("Wilcoxon p (Holm)", "p", "Corrected for the comparisons in this table."),
    "p_corrected_t": Column(
        "Corrected t p", "p", "Nadeau and Bengio's t-test, which allows for the overlap."
    ),
    "p_corrected_holm": Column("Corrected p (Holm)", "p", "The verdict rests on this."),
    "cohens_dz": Column("Cohen's dz", "score", "The mean difference over its standard deviation."),
    "rank_biserial": Column(
        "Rank-biserial r", "score", "From −1 to 1: how consistently the cell beats its rival."
    ),
    "low": Column("95% from", "score"),
    "high": Column("95% to", "score"),
    "chance": Column("By chance", "score", "What a model that knows nothing would score."),
    "psi": Column(
        "PSI",
        "score",
        "Population stability index; above 0.1 is a real shift if the file is large.",
    ),
    "params": Column("Modal settings"),
    "churn_probability": Column(
        "Risk", "percent", "The chance of leaving within the churn window."
    ),
    "rate": Column("Rate", "percent"),
    "really_left": Column(
        "Really left", "percent", "Among past customers whom this rule would have caught."
    ),
    "expected_net_value": Column(
        "Expected net value", "money", "The chance that a call keeps them × their value − its cost."
    ),
    "repeat_rate": Column(
        "Bought before",
        "percent",
        "The share of the month's buyers who had bought in an earlier one.",
    ),
    "reason_1": Column("Main reason"),
    "customer_value": Column("Value if they stay", "money"),
    "best_arm": Column("Best offer"),
    "uplift": Column("Fall in risk", "percent", "How much the best offer lowers their risk."),
    "expected_spend": Column("Expected revenue", "money", "Within the churn window."),
    "lifetime_value": Column("Lifetime margin", "money", "Within the horizon, discounted."),
    "predicted_spend": Column("Forecast revenue", "money"),
    "actual_spend": Column("Real revenue", "money"),
    "forecast": Column("Forecast", "percent"),
    "observed": Column("Really stayed", "percent", "By Kaplan–Meier, on unseen customers."),
    "expansion": Column("Upgrades", "money"),
    "reactivation": Column("Came back", "money"),
    "contraction": Column("Downgrades", "money"),
    "churn": Column("Left", "money"),
    "first_month": Column("From new customers", "money"),
    "returning": Column("From returning", "money"),
    "nrr": Column("Net retention", "percent", "Of revenue, over twelve months."),
    "grr": Column("Gross retention", "percent", "Of revenue, over twelve months."),
    "searched_by": Column("Settings chosen by", help="It also chose the threshold."),
    "scored_by": Column("Scored by", help="Whose estimator gave this cell's figures."),
    "a": Column("Cell"),
    "b": Column("Against"),
    "band": Column("Group"),
    "as_of": Column("As of"),
    "predicted_rate": Column("Predicted rate", "percent", "The mean risk on that date."),
    "correction": Column("Level corrected for"),
    "recency_roc_auc": Column("Recency", "score", "ROC-AUC of days since the last order."),
    "order_count_roc_auc": Column("Order count", "score", "ROC-AUC of orders in four windows."),
    "newest_first_roc_auc": Column("Newest first", "score", "ROC-AUC of time as a customer."),
    "best_single_column_roc_auc": Column(
        "Best single column", "score", "ROC-AUC of the number that did best on earlier dates."
    ),
    "time_utc": Column("Time (UTC)"),
}
_BY_FORM: dict[Form, str] = {
    "percent": (
        "churn_rate mean_risk flag_rate share contacted importance blank_before blank_now "
        "new_values risk_before"
    ),
    "count": "customers churners blanks active_customers past_customers still_worth_calling",
    "money": "profit net_value start new end revenue amount later",
    "price": "cost",
}
_FORM_OF = {name: form for form, names in _BY_FORM.items() for name in names.split()}


def _settings(params: str) -> str:
    return ", ".join(f"{name} {value}" for name, value in json.loads(params).items())


_NAMES: dict[str, Callable[[str], str]] = {
    "learner": lambda key: LABELS.get(key, key),
    "treatment": lambda key: TREATMENTS[key].label,
    "a": lambda cell: cell_label(*cell.split("/")),
    "b": lambda cell: cell_label(*cell.split("/")),
    "metric": lambda key: METRICS.get(key, key),
    **dict.fromkeys(["params", "params_paper"], _settings),
}


def describe(column: pd.Series) -> Column:
    name = str(column.name)
    if name in COLUMNS:
        return COLUMNS[name]
    label = name.replace("_", " ").capitalize() if name.islower() else name
    return Column(label, _FORM_OF.get(name, "score" if column.dtype.kind == "f" else "text"))


def with_labels(table: pd.DataFrame) -> pd.DataFrame:
    """Learners, treatments and metrics under the names that people know."""
    return table.assign(
        **{
            name: table[name].map(label, na_action="ignore")
            for name, label in _NAMES.items()
            if name in table
        }
    )


def as_text(table: pd.DataFrame, currency: str = "") -> pd.DataFrame:
    patterns = {
        "text": "{}",
        "score": "{:.3f}",
        "percent": "{:.1%}",
        "count": "{:,.0f}",
        "p": "{:.4f}",
    }

    def show(value: float, form: Form) -> str:
        if pd.isna(value):
            return ""
        if isinstance(value, bool):
            return "Yes" if value else "No"
        if form in ("money", "price"):
            return (wording.money if form == "money" else wording.price)(value, currency)
        return patterns[form].format(value)

    described = [(describe(column), column) for _, column in with_labels(table).items()]
    return pd.DataFrame(
        {about.label: [show(value, about.form) for value in column] for about, column in described}
    )
