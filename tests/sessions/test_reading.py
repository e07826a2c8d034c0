"""Reading changes no file, on any file system and with any permissions."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from support import DATA

from leanevo.core import api, branches
from leanevo.core.operations.export.directory import export_agent
from leanevo.core.reports.session_list import list_sessions
from leanevo.sessions.directories import hold_engine_lock
from leanevo.sessions.errors import SessionError
from leanevo.sessions.journal import choose_journal_mode
from leanevo.sessions.migrations import FORMAT
from leanevo.sessions.recorder import open_recorder
from leanevo.sessions.records import Attempt, Event
from leanevo.sessions.session import Session

UNPRIVILEGED_UID = 65534
WRITER = """
import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
for line in sys.stdin:
    db.execute("INSERT INTO events VALUES ('main', 'test', '{}', 0)")
    print(flush=True)
os._exit(0)
"""


@pytest.fixture(params=[1, FORMAT])
def stored_directory(request, monkeypatch):
    """Outside `tmp_path`, which other users cannot enter."""
    with tempfile.TemporaryDirectory(suffix=" ?#%") as home:
        monkeypatch.setenv("LEANEVO_HOME", home)
        Path(home).chmod(0o755)
        (directory := Path(home) / "stored").mkdir()
        with closing(sqlite3.connect(directory / "session.db")) as db:
            db.executescript((DATA / f"format_{request.param}.sql").read_text("utf-8"))
        yield directory


def read_files(directory):
    """The -shm file is an index that any reader may rebuild, so only its name is compared."""
    return {
        path.name: path.name.endswith("-shm") or (path.read_bytes(), path.stat().st_mtime_ns)
        for path in directory.iterdir()
    }


@contextmanager
def deny_writes(directory, directory_mode=0o555):
    is_root = os.geteuid() == 0
    for path in directory.iterdir():
        path.chmod(0o444)
    directory.chmod(directory_mode)
    if is_root:
        os.seteuid(UNPRIVILEGED_UID)
    try:
        yield
    finally:
        if is_root:
            os.seteuid(0)
        directory.chmod(0o755)
        for path in directory.iterdir():
            path.chmod(0o644)


@contextmanager
def start_writer(directory):
    """Yields a function that appends an event. The process exits without a checkpoint."""
    command = [sys.executable, "-c", WRITER, directory / "session.db"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:

        def append_event():
            process.stdin.write(b"\n")
            assert process.stdout.readline()

        yield append_event


def mock_mounts(monkeypatch, types):
    mounts = [SimpleNamespace(mountpoint=str(path), fstype=name) for path, name in types.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)


def count_events(session):
    return len(session.list_records(Event, kind="test"))


def test_reading_changes_no_file(stored_directory, tmp_path):
    expected = read_files(stored_directory)
    assert list_sessions()[0].agent_count
    with api.Session(stored_directory) as session:
        assert session.status()["agents"] and all(a.verifier for a in session.attempts())
    with Session(stored_directory) as session:
        assert export_agent(
            session, "main", branches.resolve_agent(session, "main", "best"), tmp_path, True
        )
    assert read_files(stored_directory) == expected


@pytest.mark.parametrize("directory_mode", [0o555, 0o777])
@pytest.mark.parametrize("wal_state", ["absent", "with index", "without index"])
def test_read_only_session_is_read_and_refuses_writes(stored_directory, directory_mode, wal_state):
    if wal_state != "absent":
        with start_writer(stored_directory) as append_event:
            append_event()
    if wal_state == "without index":
        (stored_directory / "session.db-shm").unlink()
    expected = read_files(stored_directory)
    with deny_writes(stored_directory, directory_mode), Session(stored_directory) as session:
        assert session.list_records(Attempt) and count_events(session) == (wal_state != "absent")
        with pytest.raises(SessionError, match="read-only"):
            session.append_records(Event("main", "test"))
    assert read_files(stored_directory) == expected


def test_reader_does_not_checkpoint_after_a_crash(stored_directory):
    with start_writer(stored_directory) as append_event:
        append_event()
    expected = read_files(stored_directory)
    with Session(stored_directory) as session:
        assert count_events(session) == 1
    assert read_files(stored_directory) == expected


def test_read_only_reader_sees_a_writer_that_starts_later(stored_directory):
    with deny_writes(stored_directory):
        session = Session(stored_directory)
    with session, start_writer(stored_directory) as append_event:
        for expected_count in (1, 2):
            revision = session.get_revision()
            append_event()
            with deny_writes(stored_directory):
                assert session.get_revision() != revision
                assert count_events(session) == expected_count


async def test_only_a_write_migrates(stored_directory):
    expected = read_files(stored_directory)
    with Session(stored_directory) as session:
        async with open_recorder(session) as recorder:
            await recorder.commit_records()
    assert read_files(stored_directory) == expected
    with Session(stored_directory) as reader, Session(stored_directory) as writer:
        with hold_engine_lock(stored_directory):
            async with open_recorder(writer) as recorder:
                await recorder.commit_records(Event("main", "test"))
        assert count_events(reader) == count_events(writer) == 1
    with closing(sqlite3.connect(stored_directory / "session.db")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (FORMAT,)
    assert {path.name for path in stored_directory.iterdir()} == {"session.db", "engine.lock"}


@pytest.mark.parametrize("name", ["nfs", "nfs4", "cifs", "smb3", "lustre", "9p", "fuse.sshfs"])
def test_innermost_mount_decides_the_journal_mode(tmp_path, monkeypatch, name):
    mock_mounts(monkeypatch, {"/": "ext4", tmp_path / "net": name, tmp_path / "net/disk": "xfs"})
    (tmp_path / "link").symlink_to(tmp_path / "net")
    expected = {"net/a": "DELETE", "link/a": "DELETE", "network/a": "WAL", "net/disk/a": "WAL"}
    assert {path: choose_journal_mode(tmp_path / path) for path in expected} == expected


@pytest.mark.parametrize("event_count", [0, 1])
async def test_wal_session_copied_to_a_network_file_system(
    stored_directory, tmp_path, monkeypatch, event_count
):
    with start_writer(stored_directory) as append_event:
        if event_count:
            append_event()
    copied_directory = shutil.copytree(
        stored_directory, tmp_path / "copy", ignore=shutil.ignore_patterns("*-shm")
    )
    mock_mounts(monkeypatch, {"/": "ext4", tmp_path: "nfs4"})
    expected = read_files(copied_directory)
    with Session(copied_directory) as reader:
        assert count_events(reader) == event_count and read_files(copied_directory) == expected
        with Session(copied_directory) as writer:
            async with open_recorder(writer) as recorder:
                await recorder.commit_records(Event("main", "test"))
            assert writer.fetch_value("PRAGMA journal_mode") == "delete"
            assert count_events(reader) == event_count + 1
    assert [path.name for path in copied_directory.iterdir()] == ["session.db"]
    with Session.create_new(tmp_path / "new", []) as session:
        assert session.fetch_value("PRAGMA journal_mode") == "delete"


def test_engine_runs_on_a_network_file_system(small_flags, tmp_path, monkeypatch):
    mock_mounts(monkeypatch, {"/": "ext4", tmp_path: "nfs4"})
    tasks = small_flags[1].with_name("tasks.jsonl")
    with api.run(tmp_path, tasks=str(tasks), generations=0) as session:
        assert session.status()["state"] == "finished" and session.attempts()
    with closing(sqlite3.connect(tmp_path / "session.db")) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("delete",)
