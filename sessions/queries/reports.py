"""The narrow reads behind `core/reports`, for which whole records would be too slow."""

from typing import NamedTuple

from ..session import Session
from .held_out import SELECTION_FILTER


class SearchCharge(NamedTuple):
    key: str
    purpose: str
    heartbeats: int


def get_code_hashes(session: Session) -> dict[str, str]:
    """The code hash of every agent, by agent id."""
    return dict(session.fetch_rows("SELECT id, code_hash FROM agents"))


def count_members(session: Session) -> int:
    """The number of archive entries, over all branches."""
    return int(session.fetch_value("SELECT count(*) FROM members"))


def count_invalid_tasks(session: Session) -> int:
    """The number of tasks that do not elaborate."""
    return int(session.fetch_value("SELECT count(*) FROM tasks WHERE problem != ''"))


def get_outcomes(
    session: Session, agent_id: str, config_key: str, include_held_out: bool
) -> dict[str, str]:
    """The outcome of each of an agent's attempts under `config_key`, by task id."""
    query = f"""SELECT task, outcome FROM attempts
        WHERE agent = ? AND terms = ? AND (? OR {SELECTION_FILTER})"""
    return dict(session.fetch_rows(query, agent_id, config_key, include_held_out))


def get_token_counts(session: Session, agent_id: str, config_key: str) -> dict[str, int]:
    """The tokens of each of an agent's attempts under `config_key`, by task id."""
    query = "SELECT task, tokens FROM attempts WHERE agent = ? AND terms = ?"
    return dict(session.fetch_rows(query, agent_id, config_key))


def list_search_charges(session: Session, branch: str, search_name: str) -> list[SearchCharge]:
    # The last condition lets SQLite use the partial index `charges_by_search`.
    query = """SELECT key, purpose, heartbeats FROM charges
        WHERE branch = ? AND search = ? AND search != ''"""
    return [SearchCharge(*row) for row in session.fetch_rows(query, branch, search_name)]
