"""Writes ``history_peers_synthetic.csv``: the shared peers' accuracy on the synthetic logs.

Run it in the environment named at the top of ``../shared/baselines/history_peers.py``.
"""

import sys
import warnings
from pathlib import Path

import history_logs
import pandas as pd

HERE = Path(__file__).resolve().parent
BASELINES = Path(sys.argv[1]) if sys.argv[1:] else HERE.parents[1] / "shared/baselines"


def main() -> None:
    sys.path.append(str(BASELINES))
    from history_peers import compare

    warnings.simplefilter("ignore")
    rows = [
        compare(name, history_logs.draw(habits), cutoff, habits.window, habits.active)
        for name, habits in history_logs.LOGS.items()
        for cutoff in history_logs.cutoffs(habits)
    ]
    table = pd.DataFrame(rows).filter(
        regex="^(case|cutoff|window|active|customers|churn_rate|auc_)"
    )
    table.round(4).to_csv(HERE / "history_peers_synthetic.csv", index=False)


if __name__ == "__main__":
    main()
