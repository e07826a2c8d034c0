"""Derives a branch's best agent and its progress from its generation records."""

from ...sessions.records import Draft, Generation, SearchRecord
from ...sessions.session import Session


def select_best_agent(generations: list[Generation]) -> str:
    """The id of the champion with the best validation score.

    Ties go to the higher normalised score, and then to the later generation."""

    def get_rank(generation: Generation) -> tuple[float, float, int]:
        return generation.validation or 0, generation.normalised, generation.number

    return max(generations, key=get_rank).champion


def get_last_started_generation(session: Session, branch: str, running: bool = False) -> int:
    """The number of the last generation that has started. `running` says that one is in progress.

    A record that takes effect after it cannot change the result of an interrupted generation."""
    last_finished = session.find_last(Generation, branch=branch)
    number = last_finished.number if last_finished else 0
    if running:
        number += 1
    last_draft = session.find_last(Draft, branch=branch)
    last_search = session.find_last(SearchRecord, branch=branch)
    for record in (last_draft, last_search):
        if record:
            number = max(number, record.generation)
    return number
