import os
import subprocess
import sys

from churn_core.workspace import drafts

KILLED = """
import os, pathlib, sys, tempfile
from churn_core.workspace import drafts

with drafts.own_temporary_files(), drafts.atomic(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text(tempfile.mkdtemp())
    os._exit(1)
"""


def test_the_next_writer_clears_what_a_killed_one_left_but_not_a_live_ones_draft(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with drafts.atomic(tmp_path / "slow.csv") as slow:
        slow.write_text("slow")
        subprocess.run([sys.executable, "-c", KILLED, tmp_path / "out.csv"], env=environment)
        assert len(list(tmp_path.iterdir())) == 3
        with drafts.atomic(tmp_path / "out.csv") as draft:
            draft.write_text("whole")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "slow.csv": "slow",
        "out.csv": "whole",
    }
