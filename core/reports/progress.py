"""Polls a running branch for what has happened since the previous poll."""

from dataclasses import dataclass

from ...sessions.activity import Evaluation, get_activity
from ...sessions.queries.evolution import get_last_event_id
from ...sessions.records import Event, Generation
from ...sessions.session import Session
from .. import branches
from .branch_state import get_branch_state


@dataclass(frozen=True)
class ProgressUpdate:
    new_events: list[Event]
    """Of every branch."""
    new_generations: list[Generation]
    state: str
    completed_generation_count: int
    """Without generation 0."""
    total_generation_count: int
    evaluations: list[Evaluation]


class ProgressPoller:
    def __init__(self, session: Session, branch: str) -> None:
        self._session = session
        self._branch = branch
        self._reported_generation_count = len(session.list_records(Generation, branch=branch))
        self._last_event_id = get_last_event_id(session)

    def poll_update(self) -> ProgressUpdate:
        session = self._session
        generations = session.list_records(Generation, branch=self._branch)
        new_generations = generations[self._reported_generation_count :]
        self._reported_generation_count = len(generations)
        new_events, self._last_event_id = session.list_since(Event, self._last_event_id)
        state, _ = get_branch_state(session, self._branch)
        return ProgressUpdate(
            new_events=new_events,
            new_generations=new_generations,
            state=state,
            completed_generation_count=max(0, len(generations) - 1),
            total_generation_count=branches.get_settings(session, self._branch).generations,
            evaluations=get_activity(session).evaluations,
        )
