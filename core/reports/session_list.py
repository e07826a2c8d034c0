"""One row for each named session."""

from pathlib import Path

import msgspec

from ...sessions.directories import list_session_directories
from ...sessions.errors import SessionError
from ...sessions.queries.reports import count_members
from ...sessions.records import Generation
from ...sessions.session import Session
from ..branches import MAIN_BRANCH
from .branch_state import get_branch_state


class SessionRow(msgspec.Struct, frozen=True):
    """As JSON, a line of `leanevo list --json`. State and generation are the main branch's."""

    name: str = msgspec.field(name="session")
    state: str
    generation: int
    agent_count: int = msgspec.field(name="agents")
    directory: str = msgspec.field(name="folder")


def _read_session_row(directory: Path) -> SessionRow:
    try:
        with Session(directory) as session:
            last_generation = session.find_last(Generation, branch=MAIN_BRANCH)
            return SessionRow(
                name=directory.name,
                state=get_branch_state(session, MAIN_BRANCH).state,
                generation=last_generation.number if last_generation else 0,
                agent_count=count_members(session),
                directory=str(directory),
            )
    except SessionError:
        return SessionRow(directory.name, "unreadable", 0, 0, str(directory))


def list_sessions() -> list[SessionRow]:
    """The most recently used first. One that cannot be opened has the state `unreadable`."""
    return [_read_session_row(directory) for directory in list_session_directories()]
