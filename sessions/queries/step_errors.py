"""The steps in which Lean reported an error."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from ..session import Session
from .held_out import EXCLUDED_TASK_IDS, SELECTION_FILTER

PAGE_SIZE = 500
_MAX_FILTER_WORDS = 20


class ErrorRow(NamedTuple):
    row_id: int
    agent_id: str
    config_key: str
    task_id: str
    step_number: int
    kind: str
    sent: str
    message: str


@dataclass(frozen=True)
class ErrorFilter:
    kind: str = ""
    """Empty matches every kind."""
    query: str = ""
    """`agent:ID`, `task:NAME` and plain words, all of which must match."""


def _build_condition(error_filter: ErrorFilter) -> tuple[str, list[str]]:
    """An SQL condition on `steps`, and its parameters."""
    conditions = ["error = ?" if error_filter.kind else "error != ?", SELECTION_FILTER]
    parameters = [error_filter.kind]
    for word in error_filter.query.split()[:_MAX_FILTER_WORDS]:
        field, _, value = word.partition(":")
        if field == "agent" and value:
            conditions.append("instr(agent, ?) = 1")
            parameters.append(value)
        elif field == "task" and value:
            conditions.append("task IN (SELECT id FROM tasks WHERE instr(lower(name), lower(?)))")
            parameters.append(value)
        else:
            conditions.append("instr(lower(sent || ' ' || answer), lower(?))")
            parameters.append(word)
    return " AND ".join(conditions), parameters


def get_newest_row(session: Session) -> int:
    """The row id of the newest step, or 0."""
    return int(session.fetch_value("SELECT max(rowid) FROM steps") or 0)


def list_errors(
    session: Session,
    error_filter: ErrorFilter,
    after_row: int,
    last_row: int,
    limit: int = PAGE_SIZE,
) -> list[ErrorRow]:
    """The matches with `after_row` < row id ≤ `last_row`, newest first. None is held out."""
    condition, parameters = _build_condition(error_filter)
    query = f"""SELECT rowid, agent, terms, task, number, error, substr(sent, 1, 300),
        substr(answer, 1, 300) FROM steps NOT INDEXED
        WHERE rowid > ? AND rowid <= ? AND {condition} ORDER BY rowid DESC LIMIT ?"""
    rows = session.fetch_rows(query, after_row, last_row, *parameters, limit)
    return [ErrorRow(*row) for row in rows]


def count_all_errors(session: Session) -> Counter[str]:
    """The number of errors of each kind, including those on held-out tasks."""
    return Counter(dict(session.fetch_rows("SELECT error, count FROM error_counts")))


def get_newest_attempt_row(session: Session) -> int:
    """The row id of the newest attempt, or 0."""
    return int(session.fetch_value("SELECT max(rowid) FROM attempts") or 0)


def count_excluded_errors(session: Session, after_attempt_row: int) -> Counter[str]:
    """The errors that `list_errors` omits, by kind, in the attempts after `after_attempt_row`."""
    query = f"""SELECT error, count(*)
        FROM attempts NOT INDEXED CROSS JOIN steps USING (agent, terms, task)
        WHERE attempts.rowid > ? AND attempts.task IN ({EXCLUDED_TASK_IDS}) AND error != ''
        GROUP BY error"""
    return Counter(dict(session.fetch_rows(query, after_attempt_row)))
