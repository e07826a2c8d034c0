"""Queries on the commands sent to an engine, and on the events with which it answers."""

from ..session import Session


def get_next_command_id(session: Session) -> int:
    """The row id that the next command will get."""
    return int(session.fetch_value("SELECT max(rowid) FROM commands") or 0) + 1


def is_command_done(session: Session, command_id: int) -> bool:
    query = "SELECT 1 FROM events WHERE kind = 'done' AND json_extract(data, '$.command') = ?"
    return bool(session.fetch_value(query, command_id))


def get_last_event_id(session: Session) -> int:
    return int(session.fetch_value("SELECT max(rowid) FROM events") or 0)


def has_branch_started(session: Session, branch: str, after_event_id: int = 0) -> bool:
    """Whether `branch` has entered the state `running` since the event `after_event_id`."""
    query = """SELECT 1 FROM events WHERE kind = 'state' AND branch = ? AND rowid > ?
        AND json_extract(data, '$.state') = 'running'"""
    return bool(session.fetch_value(query, branch, after_event_id))
