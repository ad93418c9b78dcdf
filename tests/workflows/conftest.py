import shutil

import pytest

import churn_core
from churn_core.workspace import models
from churn_core.workspace.store import Workspace
from tests.workflows import company


@pytest.fixture(scope="session")
def company_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("company")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHURN_WORKSPACE", str(folder))
        churn_core.train(company.customers(), name="m", learner="lr", window_days=90)
    return folder


@pytest.fixture
def small(company_folder, workspace_folder):
    """A model "m" of ``company.customers()``, in this test's own workspace."""
    shutil.copytree(company_folder, workspace_folder)
    return models.find(Workspace.open(), "m")
