import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np

from churn_core.jobs import queue
from churn_core.workflows.operate import demo, first_launch
from churn_core.workspace import campaigns, datasets, models, studies
from churn_core.workspace.store import CATALOGUE, Workspace

STALE = "Run benchmarks/ready_demo.py"


def test_two_tabs_at_first_launch_get_one_full_demo_and_no_job(workspace):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(first_launch.start_once, [workspace] * 2, [False] * 2))
    stored = models.find(workspace, "telecom sample")
    assert len(datasets.names(workspace)) == len(first_launch.READY_SAMPLES)
    assert workspace.setting("model") == stored.id
    assert len(campaigns.of_dataset(stored.dataset)) == 1
    assert not queue.active(workspace)


def test_a_workspace_with_data_gets_no_demo(small):
    first_launch.start_once(small.workspace, public=False)
    assert list(datasets.names(small.workspace)) == [small.dataset.id]


def test_the_ready_made_demo_is_what_installing_the_sample_gives(demo_model, tmp_path):
    fresh = Workspace.open(tmp_path / "fresh")
    installed = demo.install(fresh, "telecom")
    assert installed.dataset.id == demo_model.dataset.id, STALE
    # Another processor may round differently, and so grow slightly other trees.
    assert np.corrcoef(installed.rows.score, demo_model.rows.score)[0, 1] > 0.995, STALE
    new, shipped = (studies.of_dataset(m.dataset)[0].table() for m in (installed, demo_model))
    assert new.equals(shipped), STALE
    with zipfile.ZipFile(first_launch.READY_MADE) as archive:
        archive.extract(CATALOGUE, tmp_path)
    schema = "SELECT sql FROM sqlite_master ORDER BY name"
    with closing(sqlite3.connect(tmp_path / CATALOGUE)) as db:
        assert db.execute(schema).fetchall() == list(map(tuple, fresh.query(schema))), STALE
