"""From a CSV of events to a trained and backtested model, by number of events.

python benchmarks/history_scale.py [MILLIONS ...]    (default: 2 20; 100 needs 12 GB of disk)
"""

import json
import sys
from pathlib import Path

import history_logs
import numpy as np
import pyarrow as pa
from common import CHURN, fresh_workspace, timed
from pyarrow import csv

HABITS = history_logs.Habits(730, 90, 365, gap=22, alike=2, life=700, regularity=2)
# With those habits, more events than this would pass the limit of 5 million customers.
MOST_EVENTS = 80_000_000
FREQUENT = history_logs.Habits(730, 90, 365, gap=16, alike=2, life=700, regularity=2)
CATEGORIES = np.array(["Food", "Home", "Garden", "Toys", "Books"])
CUSTOMERS_AT_ONCE = 50_000


def write_log(path: Path, events: int) -> int:
    """Returns the number of customers."""
    habits = HABITS if events <= MOST_EVENTS else FREQUENT
    options = csv.WriteOptions(quoting_style="none", include_header=False)
    with path.open("wb") as file:
        file.write(b"customer_id,order_date,category,amount\n")
        part = customers = 0
        while events > 0:
            log = history_logs.draw(habits, CUSTOMERS_AT_ONCE, seed=part)
            log = log.sort_values("customer", kind="stable").head(events).sort_values("day")
            columns = [
                log.customer.to_numpy() + part * CUSTOMERS_AT_ONCE,
                log.day.to_numpy("datetime64[D]"),
                np.random.default_rng(part).choice(CATEGORIES, len(log)),
                log.amount.to_numpy(),
            ]
            csv.write_csv(pa.table(columns, names=list("abcd")), file, options)
            events, part = events - len(log), part + 1
            customers += log.customer.nunique()
    return customers


def main(sizes: list[float]) -> None:
    seconds = {}
    for millions in sizes:
        with fresh_workspace() as folder:
            path = Path(folder, "orders.csv")
            customers = write_log(path, round(millions * 1e6))
            run = timed(CHURN, "train", path, "--name", "scale", "--json")
        seconds[millions] = run.seconds
        print(
            f"{millions:g} million events of {customers:,} customers: {run.seconds:.0f} s, "
            f"{run.largest_process_gb:.2f} GB, "
            f"ROC-AUC {json.loads(run.output)['holdout']['roc_auc']:.3f}",
            flush=True,
        )
    if {2, 20} <= seconds.keys():
        print(f"20 million against 2: {seconds[20] / seconds[2]:.1f} times as long (target 11)")


if __name__ == "__main__":
    main([float(size) for size in sys.argv[1:]] or [2, 20])
