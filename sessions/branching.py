"""Adds a branch to a session that other processes may be adding branches to."""

from collections.abc import Callable, Sequence

from .records import Branch, Record
from .session import Session


def insert_branch(
    session: Session,
    choose_name: Callable[[list[str]], str],
    build_records: Callable[[str], Sequence[Record]],
) -> str:
    """Choose the name from the existing names and write its records, in one write transaction."""
    with session.write_transaction():
        name = choose_name([branch.name for branch in session.list_records(Branch)])
        session.append_records(*build_records(name))
    return name
