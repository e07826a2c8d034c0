"""Looks up an agent by an abbreviation of its code hash."""

from ..session import Session


def find_agent_by_hash_prefix(session: Session, prefix: str) -> str | None:
    """The id of the one agent whose hash starts with the hexadecimal `prefix`, if it is unique."""
    rows = session.fetch_rows("SELECT id FROM agents WHERE code_hash GLOB ? LIMIT 2", f"{prefix}*")
    return str(rows[0][0]) if len(rows) == 1 else None
