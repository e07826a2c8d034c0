"""Lean's errors on train and validation tasks: pages of them, and their counts by kind."""

from collections import Counter
from typing import NamedTuple

from ...sessions.queries import step_errors
from ...sessions.queries.step_errors import (
    PAGE_SIZE,
    ErrorFilter,
    ErrorRow,
    get_newest_row,
    list_errors,
)
from ...sessions.records import Event
from ...sessions.session import Session

__all__ = [
    "PAGE_SIZE",
    "ErrorCount",
    "ErrorCounter",
    "ErrorFilter",
    "ErrorRow",
    "get_newest_row",
    "list_errors",
]


class ErrorCount(NamedTuple):
    kind: str
    error_count: int


class ErrorCounter:
    """Counts the errors that `list_errors` returns.

    The stored totals include held-out tasks. Their share is subtracted, and is computed
    incrementally because a view asks several times a second.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._excluded_counts: Counter[str] = Counter()
        self._last_attempt_row = 0
        self._last_retraction: Event | None = None

    def count_by_kind(self) -> list[ErrorCount]:
        """The kinds that occur, most frequent first."""
        session = self._session
        with session.read_transaction():
            retraction = session.find_last(Event, kind="retraction")
            if retraction != self._last_retraction:  # Counted attempts may have been deleted.
                self._last_retraction = retraction
                self._excluded_counts.clear()
                self._last_attempt_row = 0
            new_counts = step_errors.count_excluded_errors(session, self._last_attempt_row)
            self._excluded_counts += new_counts
            self._last_attempt_row = step_errors.get_newest_attempt_row(session)
            counts = step_errors.count_all_errors(session) - self._excluded_counts
        rows = [ErrorCount(kind, count) for kind, count in counts.items()]
        return sorted(rows, key=lambda row: (-row.error_count, row.kind))
