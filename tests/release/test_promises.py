"""Programs written against a release keep working, and its models give the same scores."""

import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from churn_core.cli.main import cli
from tests.release import record


@pytest.fixture(
    params=sorted(Path(__file__).parent.glob("*/recorded.json")), ids=lambda path: path.parent.name
)
def release(request):
    return json.loads(request.param.read_text()) | {"backup": request.param.with_name("backup.zip")}


def test_commands_flags_and_page_routes_remain(release):
    now = record.interface()
    assert set(release["pages"]) <= set(now["pages"])
    for command, flags in release["commands"].items():
        assert set(flags) <= set(now["commands"][command]), command


def test_functions_take_the_same_arguments(release):
    now = record.interface()["functions"]
    for function, parameters in release["functions"].items():
        assert list(parameters)[:1] == list(now[function])[:1]
        for name, (kind, default) in parameters.items():
            assert now[function][name][0] == kind, (function, name)
            if "_empty" not in default:
                assert now[function][name][1] == default, (function, name)
        required = {
            name
            for name, (kind, default) in now[function].items()
            if "_empty" in default and not kind.startswith("VAR")
        }
        assert required <= parameters.keys(), function


def test_results_keep_their_keys_and_columns(release, tmp_path):
    now = record.use(tmp_path)
    for result, keys in release["results"].items():
        assert set(keys) <= set(now[result]), result


@pytest.mark.parametrize("learner", record.LEARNERS)
def test_stored_models_give_the_same_scores(release, learner, tmp_path, caplog):
    assert CliRunner().invoke(cli, ["restore", str(release["backup"])]).exit_code == 0
    np.testing.assert_allclose(
        record.scores(tmp_path, learner), release["scores"][learner], atol=1e-6
    )
    assert "no longer loads" not in caplog.text
