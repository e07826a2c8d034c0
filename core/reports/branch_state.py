"""Whether a branch is running, and if it is not, why."""

from typing import NamedTuple

from ...sessions.records import Event
from ...sessions.session import Session


class RunState(NamedTuple):
    state: str
    """`ready`, `running`, `paused`, `stopped`, `interrupted`, `capped`, `finished` or `failed`."""
    reason: str


def get_branch_state(session: Session, branch: str) -> RunState:
    # The lock is tested first: an engine writes its last state before it releases the lock.
    has_engine = session.has_engine
    event = session.find_last(Event, kind="state", branch=branch)
    if event is None:
        return RunState("ready", "It has not run yet.")
    if event.data["state"] == "running" and not has_engine:
        return RunState("interrupted", "Its engine ended without warning. Nothing stored is lost.")
    return RunState(event.data["state"], event.data["reason"])


def get_forecast_text(session: Session, branch: str) -> str:
    """The engine's latest forecast of the branch's cost, or an empty string."""
    event = session.find_last(Event, kind="forecast", branch=branch)
    return str(event.data["text"]) if event else ""
