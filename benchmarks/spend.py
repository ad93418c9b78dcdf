"""Expected spend against its peers, on what customers really spent next. About 3 minutes.

Each model is trained on the rows before its cut-off alone. On the real logs, the peers' errors are
those in ``../shared/baselines/history_peers.csv``. On the simulated ones they are computed here,
which needs ``lifetimes`` for BG/NBD + Gamma-Gamma; without it, the last window is the only peer.
"""

from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from common import fresh_workspace, shared
from history_accuracy import DAY, real_logs
from order_logs import BUSINESSES

import churn_core

SEEDS = (10, 11)
ACTIVE_DAYS = 365


def spent(orders: pd.DataFrame, start: pd.Timestamp, days: int, who: pd.Index) -> pd.Series:
    inside = orders[orders.day.between(start, start + (days - 1) * DAY)]
    return inside.groupby("customer").amount.sum().reindex(who, fill_value=0)


def rmse(forecast: pd.Series, actual: pd.Series) -> float:
    return float(np.sqrt(((forecast - actual) ** 2).mean()))


def ours(past: pd.DataFrame, cutoff: pd.Timestamp, window: int) -> pd.Series:
    """Spend does not depend on the churn model, so the quickest is used."""
    as_of = (cutoff - DAY).date()
    options = {"window_days": window, "active_days": ACTIVE_DAYS, "as_of": as_of}
    churn_core.train(past, name="spend", learner="nb", holdout=0, **options)
    scores = churn_core.score(past, model="spend", reasons=0, as_of=as_of)
    return scores.expected_spend.set_axis(scores.iloc[:, 0].astype(int))


def buy_till_you_die(past: pd.DataFrame, cutoff: pd.Timestamp, window: int) -> pd.Series:
    from lifetimes import BetaGeoFitter, GammaGammaFitter
    from lifetimes.utils import ConvergenceError

    def least_penalised(fitter: type, *columns: pd.Series) -> Any:
        for penalty in (0, 0.001, 0.01):
            with suppress(ConvergenceError), redirect_stdout(None):
                return fitter(penalizer_coef=penalty).fit(*columns)
        return fitter(penalizer_coef=0.1).fit(*columns)

    own = past.groupby("customer")
    first, last, orders, size = own.day.min(), own.day.max(), own.size(), own.amount.mean()
    history = orders - 1, (last - first) / DAY / 7, (cutoff - first) / DAY / 7
    buying = least_penalised(BetaGeoFitter, *history)
    sizes = least_penalised(GammaGammaFitter, orders, size)
    expected = buying.conditional_expected_number_of_purchases_up_to_time(window / 7, *history)
    return expected.fillna(0) * sizes.conditional_expected_average_profit(orders, size)


def row(log: str, forecast: pd.Series, actual: pd.Series, **peers: float) -> dict[str, object]:
    error = rmse(forecast, actual)
    totals = {"ratio": error / min(peers.values()), "total": forecast.sum() / actual.sum()}
    return {"log": log, "ours": error, **peers, **totals}


def on_real_logs() -> Iterator[dict[str, object]]:
    logs = real_logs()
    peers = pd.read_csv(shared("baselines", "history_peers.csv"), parse_dates=["cutoff"])
    for case in peers.itertuples():
        table, purchases = logs[case.case]
        amount = table.dollar_value if case.case == "cdnow" else table.Quantity * table.UnitPrice
        forecast = ours(table[purchases.day < case.cutoff], case.cutoff, case.window)
        actual = spent(purchases.assign(amount=amount), case.cutoff, case.window, forecast.index)
        name = f"{case.case} {case.cutoff.date()}"
        yield row(name, forecast, actual, last_window=case.rmse_last_window, bgnbd=case.rmse_bgnbd)


def on_simulated_logs() -> Iterator[dict[str, object]]:
    for name, business in BUSINESSES.items():
        for seed in SEEDS:
            orders, window = business.draw(seed), business.window
            orders["day"] = pd.Timestamp("2020-01-01") + orders.day * DAY
            cutoff = pd.Timestamp("2020-01-01") + (business.days - window) * DAY
            past = orders[orders.day < cutoff]
            forecast = ours(past, cutoff, window)
            actual = spent(orders, cutoff, window, forecast.index)
            peers = {"last_window": spent(orders, cutoff - window * DAY, window, forecast.index)}
            if find_spec("lifetimes"):
                peers["bgnbd"] = buy_till_you_die(past, cutoff, window)[forecast.index]
            yield row(name, forecast, actual, **{k: rmse(v, actual) for k, v in peers.items()})


if __name__ == "__main__":
    with fresh_workspace():
        for results in (on_real_logs, on_simulated_logs):
            table = pd.DataFrame(results())
            print(table.round(3).to_string(index=False))
            print(
                f"RMSE over the better peer's: mean {table.ratio.mean():.3f} (target 1), ", end=""
            )
            print(f"worst {table.ratio.max():.3f} (target 1.1)\n", flush=True)
