"""Deleting a session removes only what leanevo created."""

import json

import pytest
from support import run_command

from leanevo.core.agents.workspace import Workspace
from leanevo.sessions.errors import SessionError
from leanevo.sessions.records import Branch, Event
from leanevo.sessions.session import Session

AGENT = Workspace({"agent.py": "pass\n", "prompts/solve.md": "Prove it.\n"})


@pytest.fixture
def created_session(tmp_path):
    with Session.create_new(
        tmp_path / "session", [AGENT.agent_record, Branch("main", AGENT.id)]
    ) as session:
        AGENT.write_directory(session.directory / "hand-edits" / f"{AGENT.id}-unmodified")
        yield session


def test_session_without_user_files_is_removed_completely(created_session):
    created_session.delete_files()
    assert not created_session.directory.exists()


@pytest.mark.parametrize("name", ["agent.py", "notes.txt", ".agent.py.swp", "results/a"])
def test_unsaved_edit_is_reported_and_kept(created_session, name):
    edit_directory = created_session.directory / "hand-edits" / f"{AGENT.id}-modified"
    AGENT.write_directory(edit_directory)
    (edit_directory / name).parent.mkdir(exist_ok=True)
    (edit_directory / name).write_text("user data")
    result = run_command("delete", created_session.directory, "--yes", "--json")
    assert str(edit_directory) in result.stderr
    assert json.loads(result.stdout)["unsaved_edits"] == [str(edit_directory)]
    assert list(created_session.directory.glob("*/*")) == [edit_directory]
    assert not created_session.path.exists()
    assert (edit_directory / name).read_text() == "user data"
    assert (edit_directory / "prompts/solve.md").exists()


def test_directory_that_existed_before_the_session_stays(tmp_path):
    Session.create_new(tmp_path, []).delete_files()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["engine.log", "engine.lock", "session.db-wal"])
def test_user_file_with_a_reserved_name_is_not_overwritten(tmp_path, name):
    (tmp_path / name).write_text("user data")
    with pytest.raises(SessionError, match="needs that name"):
        Session.create_new(tmp_path, [])
    assert (tmp_path / name).read_text() == "user data"


def test_interrupted_creation_leaves_no_partial_file(tmp_path):
    def generate_records():
        yield Event("main", "test")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Session.create_new(tmp_path, generate_records())
    assert list(tmp_path.iterdir()) == []
