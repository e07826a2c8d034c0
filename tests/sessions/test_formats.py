"""Migration from each released format, corruption and a full disk."""

import resource
import sqlite3
from contextlib import closing

import pytest
from support import DATA, count_rows, get_session_summary, run_command, run_json_command

from leanevo.sessions import records
from leanevo.sessions.migrations import FORMAT
from leanevo.sessions.session import Session


def restore_session(directory, format_version):
    """Create a session from the SQL dump of that format, and return its rows by table."""
    directory.mkdir()
    with closing(sqlite3.connect(directory / "session.db")) as db:
        db.executescript((DATA / f"format_{format_version}.sql").read_text("utf-8"))
        tables = (kind.TABLE for kind in records.Record.__subclasses__())
        return {table: db.execute(f"SELECT * FROM {table}").fetchall() for table in tables}


def read_schema(session):
    names = session.fetch_rows("SELECT type, name FROM sqlite_schema ORDER BY name")
    return [
        (kind, name, session.fetch_rows(f"PRAGMA table_info('{name}')")) for kind, name in names
    ]


@pytest.mark.parametrize("format_version", range(1, FORMAT + 1))
def test_a_session_of_each_format_opens_intact_and_resumes(tmp_path, format_version):
    directory = tmp_path / "old"
    original_rows = restore_session(directory, format_version)
    with Session(directory) as session, Session.create_new(tmp_path / "new", []) as new:
        assert read_schema(session) == read_schema(new)
        assert session.fetch_value("PRAGMA user_version") == FORMAT
        for table, rows in original_rows.items():
            migrated_rows = session.fetch_rows(f"SELECT * FROM {table}")
            assert [row[: len(old)] for row, old in zip(migrated_rows, rows, strict=True)] == rows
        fingerprint = session.get_last(records.Event, kind="verifier").data["fingerprint"]
        verifiers = {attempt.verifier for attempt in session.list_records(records.Attempt)}
        assert verifiers == {fingerprint[:12]}
    agents = run_json_command("status", directory)["agents"]
    recheck_flags = ["--recheck"] if format_version == FORMAT else []
    status = run_json_command("run", directory, "--generations", 2, *recheck_flags)
    assert status["generation"] == 2 and status["agents"][: len(agents)] == agents and agents[1:]
    assert run_json_command("export", directory, "--to", tmp_path / "out")["certificates"]


def test_a_damaged_session_is_reported_and_not_modified(session_copy):
    data = bytearray((session_copy / "session.db").read_bytes())
    with Session(session_copy) as session:
        page = session.fetch_value("SELECT rootpage FROM sqlite_schema WHERE name = 'steps'")
    data[(page - 1) * 4096 : page * 4096] = b"\xff" * 4096
    (session_copy / "session.db").write_bytes(data)
    assert "is damaged" in run_command("run", session_copy, "--generations", 4, status=2).stderr
    assert (session_copy / "session.db").read_bytes() == data


def test_a_full_disk_loses_no_record(small_flags, finished_session, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    directory = tmp_path / "s"
    run_command("run", directory, *small_flags, "--generations", 0)
    attempt_count = count_rows(directory, "attempts")
    result = run_command("run", directory, "--generations", 3, status=1, preexec_fn=limit_file_size)
    assert "disk" in result.stderr.splitlines()[-1]
    assert count_rows(directory, "attempts") >= attempt_count
    run_command("run", directory)
    assert get_session_summary(directory) == get_session_summary(finished_session)
