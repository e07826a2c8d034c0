"""The schema, and the reading and writing of records."""

import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanevo.sessions import records
from leanevo.sessions.errors import SessionError
from leanevo.sessions.recorder import open_recorder
from leanevo.sessions.records import Charge, Event, Step
from leanevo.sessions.session import Session


def test_the_schema_has_the_fields_of_each_record_in_order(tmp_path):
    with Session.create_new(tmp_path, []) as session:
        for record_type in records.Record.__subclasses__():
            columns = [
                row[1] for row in session.fetch_rows(f"PRAGMA table_info({record_type.TABLE})")
            ]
            assert tuple(columns) == record_type.__struct_fields__


@given(st.text(), st.dictionaries(st.text(), st.text()))
def test_any_text_survives_a_round_trip(tmp_path_factory, text, data):
    event = Event(text, text, data)
    with Session.create_new(tmp_path_factory.mktemp("s"), [event]) as session:
        assert session.list_records(Event, kind=text) == [event]


async def test_a_repeated_write_changes_nothing(tmp_path):
    step = Step("a", "t", "k", 0, "run", "", "simp", {}, "no_progress", "", 1)
    with Session.create_new(tmp_path, []) as session:
        async with open_recorder(session) as recorder:
            await recorder.commit_records(Charge("main", "k", "test", 5), step)
            recorder.enqueue_records(
                Charge("main", "k", "test", 9), Charge("main", "j", "test", 2), step
            )
        assert session.fetch_rows("SELECT heartbeats FROM spent") == [(7,)]
        assert session.fetch_rows("SELECT * FROM error_counts") == [("no_progress", 1)]


@pytest.mark.parametrize(
    ("change", "message"),
    [("PRAGMA user_version = 99", "newer leanevo"), ("PRAGMA application_id = 1", "not a leanevo")],
)
def test_a_foreign_or_newer_database_is_refused(tmp_path, change, message):
    Session.create_new(tmp_path, []).close()
    db = sqlite3.connect(tmp_path / "session.db")
    db.execute(change)
    db.close()
    with pytest.raises(SessionError, match=message):
        Session(tmp_path)


def test_deletion_keeps_user_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    Session.create_new(tmp_path, []).delete_files()
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
