"""Queries that the engine, its searches and its replays make."""

from typing import NamedTuple

from ..records import Command
from ..session import Session


class StoredProof(NamedTuple):
    task_id: str
    proof: str
    lemmas: str


def list_commands_from(session: Session, first_id: int) -> list[tuple[int, Command]]:
    """Return each command whose row id is at least `first_id`, with that id."""
    query = "SELECT rowid, branch, kind FROM commands WHERE rowid >= ?"
    rows = session.fetch_rows(query, first_id)
    return [(command_id, Command(branch, kind)) for command_id, branch, kind in rows]


def get_last_event_id(session: Session) -> int:
    """Return the row id of the newest event, or 0 if there is none."""
    return int(session.fetch_value("SELECT coalesce(max(rowid), 0) FROM events"))


def list_search_charge_keys(session: Session, branch: str, search: str, purpose: str) -> list[str]:
    """Return the keys of the charges to `search`, sorted."""
    query = """SELECT key FROM charges WHERE branch = ? AND search = ? AND search != ''
        AND purpose = ? ORDER BY key"""
    return [key for (key,) in session.fetch_rows(query, branch, search, purpose)]


def list_children_drafted_outside_searches(session: Session, branch: str) -> list[str]:
    query = "SELECT child FROM drafts WHERE branch = ? AND search = ''"
    return [child_id for (child_id,) in session.fetch_rows(query, branch)]


def list_distinct_proofs(session: Session) -> list[StoredProof]:
    """Return the proofs of all solved attempts."""
    query = "SELECT DISTINCT task, proof, lemmas FROM attempts WHERE outcome = 'solved'"
    return [StoredProof(*row) for row in session.fetch_rows(query)]


def count_attempts(session: Session) -> int:
    return int(session.fetch_value("SELECT count(*) FROM attempts"))


def count_tasks_in_split(session: Session, split: str) -> int:
    return int(session.fetch_value("SELECT count(*) FROM tasks WHERE split = ?", split))
