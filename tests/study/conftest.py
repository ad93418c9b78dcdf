import pytest

from churn_core.data.samples import telecom
from tests.conftest import prepare_file


@pytest.fixture(scope="session")
def customers(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "telecom.csv"
    telecom.generate(3000, seed=2).table.to_csv(path, index=False)
    return prepare_file(path)
