"""Reads each branch's running total of charges."""

from typing import NamedTuple

from ..session import Session


class BranchTotal(NamedTuple):
    branch: str
    heartbeats: int
    tokens: int
    usd: float


def list_branch_totals(session: Session) -> list[BranchTotal]:
    """A total for each branch that has been charged."""
    rows = session.fetch_rows("SELECT branch, heartbeats, tokens, usd FROM spent")
    return [BranchTotal._make(row) for row in rows]
