"""Looks up stored tasks by what a user types."""

from ..session import Session


def list_task_ids(session: Session, name_or_id: str) -> list[str]:
    """Return the ids of the tasks whose name or id is `name_or_id`."""
    rows = session.fetch_rows("SELECT id FROM tasks WHERE ? IN (id, name)", name_or_id)
    return [str(row[0]) for row in rows]
