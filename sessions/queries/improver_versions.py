"""Queries on the versions of a branch's improver."""

from ..session import Session


def find_active_version(session: Session, branch: str, generation: int) -> int | None:
    """Returns the highest version of `branch` that applies to `generation`, if there is one."""
    query = "SELECT max(version) FROM improvers WHERE branch = ? AND since <= ?"
    version: int | None = session.fetch_value(query, branch, generation)
    return version
