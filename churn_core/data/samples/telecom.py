"""Telecom customers with the columns, churn rate and patterns that the telecom paper reports."""

from typing import Any

import numpy as np
import pandas as pd

from churn_core._types import Array
from churn_core.data.samples.draw import Sample, at_rate, effect, made_up_words, pick

CHURN_RATE = 0.265
# Each add-on's share of internet customers, and its monthly price.
_ADD_ONS = {
    "Online Security": (0.35, 5),
    "Online Backup": (0.45, 5),
    "Device Protection Plan": (0.45, 5),
    "Premium Tech Support": (0.35, 5),
    "Streaming TV": (0.5, 9),
    "Streaming Movies": (0.5, 9),
    "Streaming Music": (0.45, 0),
    "Unlimited Data": (0.85, 0),
}
_REASONS = {
    "Rival offered more data": ("Competitor", 20),
    "Rival offered a lower price": ("Competitor", 25),
    "Unhappy with support": ("Attitude", 17),
    "Unreliable connection": ("Dissatisfaction", 17),
    "Bill too high": ("Price", 11),
    "Moved away": ("Other", 10),
}
Columns = dict[str, Any]


def generate(rows: int = 7043, seed: int = 0) -> Sample:
    rng = np.random.default_rng(seed)
    columns = _people(rng, rows)
    columns |= _services(rng, columns["Tenure in Months"])
    columns |= _billing(rng, columns)
    probability = at_rate(_log_odds(columns), CHURN_RATE)
    left = rng.random(rows) < probability
    reason = pick(rng, {name: share for name, (_, share) in _REASONS.items()}, rows)
    category = pd.Series(reason).map({name: kind for name, (kind, _) in _REASONS.items()})
    stayed = np.where(columns["Tenure in Months"] <= 3, "Joined", "Stayed")
    columns["Customer Status"] = np.where(left, "Churned", stayed)
    columns["Churn Category"] = category.where(left)
    columns["Churn Reason"] = pd.Series(reason).where(left)
    return Sample(pd.DataFrame(columns), probability)


def _yes_no(flags: Array, applies: Array | bool = True) -> Array:
    return np.array(["No", "Yes", None], object)[np.where(applies, flags, 2)]


def _people(rng: np.random.Generator, rows: int) -> Columns:
    married = rng.random(rows) < 0.48
    town = np.minimum(rng.exponential(30, rows).astype(int), 119)
    place = np.random.default_rng(0)
    return {
        "Customer ID": [f"T-{number:07d}" for number in rng.permutation(rows) + 1],
        "Gender": pick(rng, {"Female": 1, "Male": 1}, rows),
        "Age": rng.integers(19, 81, rows),
        "Married": _yes_no(married),
        "Number of Dependents": (rng.random(rows) < 0.08 + 0.32 * married)
        * rng.integers(1, 4, rows),
        "City": made_up_words(place, 120)[town],
        "Zip Code": 90_000 + place.permutation(6000)[town],
        "Latitude": place.uniform(33, 41, 120).round(4)[town],
        "Longitude": place.uniform(-123, -116, 120).round(4)[town],
        "Number of Referrals": (rng.random(rows) < 0.1 + 0.75 * married) * rng.integers(1, 9, rows),
        "Tenure in Months": np.ceil(72 * rng.beta(0.62, 0.76, rows)).astype(int),
    }


def _services(rng: np.random.Generator, tenure: Array) -> Columns:
    rows = len(tenure)
    lacks = rng.random(rows)
    online, phone = lacks > 0.217, lacks < 0.903
    offers = np.array([f"Offer {letter}" for letter in "EDCBA"], object)
    access = pick(rng, {"Fiber Optic": 55, "DSL": 30, "Cable": 15}, rows)
    return {
        "Offer": np.where(
            rng.random(rows) < 0.55, "None", offers[np.searchsorted([9, 23, 39, 65], tenure)]
        ),
        "Phone Service": _yes_no(phone),
        "Avg Monthly Long Distance Charges": np.where(
            phone, rng.uniform(1, 50, rows).round(2), np.nan
        ),
        "Multiple Lines": _yes_no(rng.random(rows) < 0.47, phone),
        "Internet Service": _yes_no(online),
        "Internet Type": np.where(online, access, np.array(None)),
        "Avg Monthly GB Download": np.where(online, np.ceil(rng.gamma(2, 13, rows)), np.nan),
        **{
            name: _yes_no(rng.random(rows) < share + 0.004 * (tenure - 32), online)
            for name, (share, _) in _ADD_ONS.items()
        },
    }


def _billing(rng: np.random.Generator, c: Columns) -> Columns:
    tenure = c["Tenure in Months"]
    rows = len(tenure)
    commitment = np.searchsorted([1.3, 2.75], tenure / 24 + rng.logistic(0, 0.8, rows))
    monthly = (
        20 * (c["Phone Service"] == "Yes")
        + 5 * (c["Multiple Lines"] == "Yes")
        + effect(c["Internet Type"], {"Fiber Optic": 48, "Cable": 27, "DSL": 24})
        + sum(price * (c[name] == "Yes") for name, (_, price) in _ADD_ONS.items())
        + rng.normal(0, 1.5, rows)
    ).round(2)
    total = (monthly * tenure * rng.normal(1, 0.03, rows)).round(2)
    refunds = ((rng.random(rows) < 0.07) * rng.uniform(1, 50, rows)).round(2)
    extra = (c["Unlimited Data"] == "No") * 10 * rng.integers(0, 15, rows)
    distance = (np.nan_to_num(c["Avg Monthly Long Distance Charges"]) * tenure).round(2)
    return {
        "Contract": np.array(["Month-to-Month", "One Year", "Two Year"], object)[commitment],
        "Paperless Billing": _yes_no(rng.random(rows) < 0.59),
        "Payment Method": pick(
            rng, {"Bank Withdrawal": 55, "Credit Card": 39, "Mailed Check": 6}, rows
        ),
        "Monthly Charge": monthly,
        "Total Charges": total,
        "Total Refunds": refunds,
        "Total Extra Data Charges": extra,
        "Total Long Distance Charges": distance,
        "Total Revenue": (total - refunds + extra + distance).round(2),
    }


def _log_odds(c: Columns) -> Array:
    """The true score behind the sample, before it is shifted to the churn rate."""
    monthly_contract = c["Contract"] == "Month-to-Month"
    return (
        effect(c["Contract"], {"Month-to-Month": 2.3, "Two Year": -1.3})
        + effect(c["Internet Type"], {"Fiber Optic": 1.3, "Cable": 1.0, "DSL": 0.5})
        + effect(c["Payment Method"], {"Credit Card": -1.4, "Mailed Check": 0.3})
        + effect(c["Offer"], {"Offer E": 0.5, "Offer A": -0.2})
        + effect(c["Premium Tech Support"], {"Yes": -0.6})
        + effect(c["Online Security"], {"Yes": -0.6})
        + effect(c["Paperless Billing"], {"Yes": 0.3})
        + 1.5 * np.exp(-c["Tenure in Months"] / 10)
        - 0.4 * c["Number of Referrals"]
        - 1.2 * (c["Number of Dependents"] > 0)
        + (0.012 + 0.012 * monthly_contract) * (c["Monthly Charge"] - 65)
        + 1.0 * (c["Age"] >= 65) * monthly_contract
    )


def next_week(active: pd.DataFrame, seed: int = 2) -> pd.DataFrame:
    """Active customers a week on: a few have left, and a few contracts have run out."""
    rng = np.random.default_rng(seed)
    table = active.drop(columns=["Customer Status", "Churn Category", "Churn Reason"])
    table.loc[rng.random(len(table)) < 0.03, "Contract"] = "Month-to-Month"
    leaving = np.where(table["Contract"] == "Month-to-Month", 0.015, 0.002)
    return table[rng.random(len(table)) >= leaving]


def next_month(sample: Sample, seed: int = 1) -> Sample:
    """The active customers a month on, after a rise in fibre prices and a new offer."""
    rng = np.random.default_rng(seed)
    table = sample.table[sample.table["Customer Status"] != "Churned"].reset_index(drop=True)
    before = sample.true_probability[sample.table["Customer Status"] != "Churned"]
    rise = np.where(table["Internet Type"] == "Fiber Optic", 18.0, 0.0)
    odds = before / (1 - before) * np.exp(0.03 * rise)
    probability = odds / (1 + odds)
    table["Tenure in Months"] += 1
    table["Monthly Charge"] = (table["Monthly Charge"] + rise).round(2)
    table.loc[rng.random(len(table)) < 0.06, "Offer"] = "Offer F"
    table["Customer Status"] = np.where(rng.random(len(table)) < probability, "Churned", "Stayed")
    return Sample(table.drop(columns=["Churn Category", "Churn Reason"]), probability)
