"""What a running engine is doing. It is stored as JSON in the one row of the `activity` table."""

import msgspec

from .session import Session


class Evaluation(msgspec.Struct):
    """The progress of one agent through a list of tasks."""

    branch: str
    agent: str
    purpose: str
    total: int
    done: int
    solved: int
    running: dict[str, float]
    """The start time of each running attempt, by task name."""


class Activity(msgspec.Struct):
    evaluations: list[Evaluation] = []
    workers: list[str] = []
    """The task id of each busy Lean worker."""
    width: int = 0
    """The number of Lean workers, busy or idle."""
    memory: int = 0
    """The memory of the Lean workers, in bytes."""
    cache: dict[str, int] = {}


def get_activity(session: Session) -> Activity:
    """The activity that the engine last published, or an empty one if no engine is running."""
    data = session.fetch_value("SELECT data FROM activity") if session.has_engine else None
    return msgspec.json.decode(data, type=Activity) if data else Activity()
