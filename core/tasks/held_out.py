"""Counts every evaluation on held-out tasks."""

from collections.abc import Iterable

from ...sessions.queries.held_out import EVALUATION_EVENT_KIND, count_evaluation_events
from ...sessions.records import Event, TaskRecord
from ...sessions.session import Session
lazy from .task import Task

SPLIT = "held-out"
NOTICE = "This task is held out, so the session counts this as a held-out evaluation."


def is_held_out(session: Session, task: Task) -> bool:
    """Whether `task` is held out in its own source or in the session's stored split."""
    return task.split == SPLIT or session.find_last(TaskRecord, id=task.id, split=SPLIT) is not None


def record_evaluation(session: Session, branch: str, agent_id: str, tasks: Iterable[Task]) -> bool:
    """Count one evaluation if any of `tasks` is held out, and return whether one is.

    Call it before the agent runs, so that an interrupted evaluation is counted too.
    """
    if not any(is_held_out(session, task) for task in tasks):
        return False
    session.append_records(Event(branch, EVALUATION_EVENT_KIND, {"agent": agent_id}))
    return True


def count_evaluations(session: Session) -> int:
    """The number of held-out evaluations over all branches, since they share that split."""
    return count_evaluation_events(session)
