"""Queries and conditions that concern held-out tasks."""

from ..session import Session

EXCLUDED_TASK_IDS = "SELECT id FROM tasks WHERE split NOT IN ('train', 'validation')"
"""The tasks whose results must not guide the choice of an agent: the held-out split, and those
that `eval --tasks` imported, which are usually a test set."""
SELECTION_FILTER = f"task NOT IN ({EXCLUDED_TASK_IDS})"
"""A condition on `attempts` or `steps`: the row may be shown where agents are compared."""
EVALUATION_EVENT_KIND = "held_out_look"


def count_evaluation_events(session: Session) -> int:
    query = "SELECT count(*) FROM events WHERE kind = ?"
    return int(session.fetch_value(query, EVALUATION_EVENT_KIND))
