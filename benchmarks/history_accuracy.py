"""Models of histories against the peers, on what customers really did next. About 3 minutes.

Each model is trained on the rows before its cut-off alone. The peers' figures are those stored in
``../shared/baselines/history_peers.csv`` and ``history_peers_synthetic.csv``.
"""

from pathlib import Path

import history_logs
import pandas as pd
from common import fresh_workspace, shared
from sklearn.metrics import roc_auc_score

import churn_core

DAY = pd.Timedelta(days=1)


def real_logs() -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
    """Each log as it is on file, and its purchases as ``customer`` and ``day``."""
    cdnow = pd.read_csv(shared("data", "history", "CDNOW_master.txt.gz"), sep=r"\s+")
    retail = pd.read_parquet(shared("data", "history", "online_retail.parquet"))
    bought = retail.Quantity * retail.UnitPrice > 0
    return {
        "cdnow": (
            cdnow,
            pd.DataFrame(
                {"customer": cdnow.customer_id, "day": pd.to_datetime(cdnow.date.astype(str))}
            ),
        ),
        "online_retail": (
            retail,
            pd.DataFrame(
                {
                    "customer": retail.CustomerID.where(bought),
                    "day": retail.InvoiceDate.dt.normalize(),
                }
            ),
        ),
    }


def synthetic_logs() -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
    logs = {name: history_logs.draw(habits) for name, habits in history_logs.LOGS.items()}
    return {
        name: (log if history_logs.LOGS[name].amounts else log.drop(columns="amount"), log)
        for name, log in logs.items()
    }


def forecast(past: pd.DataFrame, as_of: pd.Timestamp, **options: int) -> pd.Series:
    """Each active customer's risk, by their numeric id."""
    churn_core.train(past, name="history", holdout=0, as_of=as_of.date(), **options)
    scores = churn_core.score(past, model="history", reasons=0, as_of=as_of.date())
    return scores.churn_probability.set_axis(scores.iloc[:, 0].astype(int))


def against_peers(logs: dict[str, tuple[pd.DataFrame, pd.DataFrame]], peers: Path) -> None:
    rows = []
    for case in pd.read_csv(peers, parse_dates=["cutoff"]).itertuples():
        table, purchases = logs[case.case]
        past = table[purchases.day < case.cutoff]
        risk = forecast(past, case.cutoff - DAY, window_days=case.window, active_days=case.active)
        inside = purchases.day.between(case.cutoff, case.cutoff + (case.window - 1) * DAY)
        left = ~risk.index.isin(purchases.customer[inside])
        rows.append(
            {
                "log": case.case,
                "cutoff": case.cutoff.date(),
                "customers": len(risk),
                "roc_auc": roc_auc_score(left, risk),
                "bgnbd": case.auc_bgnbd,
                "featuretools": case.auc_featuretools,
                "actual": left.mean(),
                "predicted": risk.mean(),
            }
        )
    table = pd.DataFrame(rows)
    lead = table.roc_auc - table[["bgnbd", "featuretools"]].max(axis=1)
    print(table.assign(lead=lead).round(4).to_string(index=False))
    print(
        f"Lead over the better peer: mean {lead.mean():+.4f} (target 0), least {lead.min():+.4f} "
        f"(target -0.01). Rate off by {(table.predicted - table.actual).abs().mean():.3f} "
        "(target 0.05).\n"
    )


def drivers() -> None:
    """Those still driving in each month of June to November 2020, and who left the month after."""
    table = pd.read_csv(shared("data", "history", "ola_monthly_panel.csv"))
    month, rows = pd.to_datetime(table["MMM-YY"], format="%m-%d-%Y"), []
    for as_of in pd.date_range("2020-06-01", "2020-11-01", freq="MS"):
        risk = forecast(table[month <= as_of], as_of)
        active = table.Driver_ID[(month == as_of) & table.LastWorkingDate.isna()]
        assert set(risk.index) == set(active)
        leaving = (month == as_of + pd.DateOffset(months=1)) & table.LastWorkingDate.notna()
        left = risk.index.isin(table.Driver_ID[leaving])
        rows.append((as_of.date(), len(risk), roc_auc_score(left, risk), left.mean(), risk.mean()))
    result = pd.DataFrame(rows, columns=["month", "drivers", "roc_auc", "actual", "predicted"])
    print(result.round(4).to_string(index=False))
    print(
        f"Mean ROC-AUC {result.roc_auc.mean():.4f} (target 0.81). Rate off by "
        f"{(result.predicted - result.actual).abs().mean():.3f} (target 0.025)."
    )


if __name__ == "__main__":
    with fresh_workspace():
        against_peers(real_logs(), shared("baselines", "history_peers.csv"))
        against_peers(synthetic_logs(), Path(__file__).with_name("history_peers_synthetic.csv"))
        drivers()
