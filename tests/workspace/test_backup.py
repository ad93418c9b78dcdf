import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import churn_core
from churn_core import ChurnError
from churn_core.cli.main import cli
from churn_core.workflows.actor import Actor
from churn_core.workflows.operate import deleting, manage
from churn_core.workspace import backup
from churn_core.workspace.store import CATALOGUE, Workspace
from tests.workspace.contents import MONEY, snapshot


def stored_files(root):
    files = (path for path in root.glob("*/**/*") if path.is_file())
    return {path.relative_to(root): path.read_bytes() for path in files}


class Meanwhile(io.BytesIO):
    """A backup's stream that lets something happen while it is being written."""

    def __init__(self, action):
        super().__init__()
        self.actions = [action]

    def write(self, data):
        while self.actions:
            self.actions.pop()()
        return super().write(data)


def test_a_backup_restores_whole_and_never_overwrites(stored, tmp_path, monkeypatch):
    churn_core.worklist(**MONEY, campaign="c")
    (stored.dataset.folder / "deeper").mkdir()
    (stored.dataset.folder / "deeper" / "part.parquet").write_text("rows")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert CliRunner().invoke(cli, "backup ~/backup.zip").exit_code == 0
    assert "not empty" in str(CliRunner().invoke(cli, "restore ~/backup.zip").exception)
    monkeypatch.setenv("CHURN_WORKSPACE", "~/copy")
    assert CliRunner().invoke(cli, "restore ~/backup.zip").exit_code == 0
    assert stored_files(tmp_path / "copy") == stored_files(stored.workspace.root)
    assert snapshot(Workspace.open()) == snapshot(stored.workspace)


def test_others_write_while_a_backup_runs(stored):
    backup.write(stored.workspace, Meanwhile(lambda: stored.workspace.set_setting("meanwhile", 1)))
    assert stored.workspace.setting("meanwhile") == 1


def test_a_purge_during_a_backup_is_noticed(stored):
    deleting.delete_model(stored, Actor.local())
    with pytest.raises(ChurnError, match="Make it again"):
        backup.write(stored.workspace, Meanwhile(lambda: churn_core.trash(purge=stored.id)))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda files: files | {"../outside.txt": b"x"}, "not a workspace backup"),
        (lambda files: files | {"models/../../outside.txt": b"x"}, "not a workspace backup"),
        (lambda files: files | {CATALOGUE: files[CATALOGUE][:9000]}, "is damaged"),
        (lambda files: files | {CATALOGUE: b""}, "is damaged"),
        (lambda files: {CATALOGUE: files[CATALOGUE]}, "is damaged"),
    ],
)
def test_a_backup_with_the_wrong_contents_restores_nothing(stored, tmp_path, change, cause):
    with zipfile.ZipFile(io.BytesIO(manage.backup_bytes(stored.workspace, Actor.local()))) as whole:
        files = {name: whole.read(name) for name in whole.namelist()}
    with zipfile.ZipFile(tmp_path / "backup.zip", "w") as archive:
        for name, content in change(files).items():
            archive.writestr(name, content)
    with pytest.raises(ChurnError, match=cause):
        backup.restore(tmp_path / "backup.zip", tmp_path / "copy")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["backup.zip", "workspace"]


def test_a_changed_byte_or_a_cut_is_refused_or_harmless(workspace, tmp_path_factory):
    workspace.set_setting("kept", 1)
    whole = manage.backup_bytes(workspace, Actor.local())

    @settings(max_examples=60)
    @given(
        st.integers(0, len(whole) - 1) | st.integers(len(whole) - 100, len(whole) - 1),
        st.booleans(),
    )
    def check(position, cut):
        folder = tmp_path_factory.mktemp("damaged")
        rest = b"" if cut else bytes([whole[position] ^ 0xFF]) + whole[position + 1 :]
        (folder / "backup.zip").write_bytes(whole[:position] + rest)
        try:
            assert backup.restore(folder / "backup.zip", folder / "copy").setting("kept") == 1
        except ChurnError:
            assert not (folder / "copy").exists()

    check()


@pytest.mark.parametrize("size", [0, 50, 4096, 20_000])
def test_a_truncated_catalogue_says_how_to_recover(stored, size):
    with (stored.workspace.root / CATALOGUE).open("rb+") as catalogue:
        catalogue.truncate(size)
    with pytest.raises(ChurnError, match=r"damaged or missing.*churn restore"):
        churn_core.datasets()
