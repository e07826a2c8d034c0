"""Detects a run of truncated or empty replies, which is a fault of the settings or the service."""

from dataclasses import dataclass, field

import msgspec

from ...sessions import retraction
from ...sessions.records import Event
from ...sessions.retraction import Checkpoint
from ...sessions.session import Session
from .model import Model

RUN_DETECTED, RUN_RESOLVED = "truncation_run", "truncation_run_resolved"
"""Kinds of event."""


class TruncationRun(msgspec.Struct, frozen=True):
    model: str
    length: int
    is_truncated: bool
    """False if all of its replies were empty."""
    reply_limit: int
    truncation_limit: int
    start: Checkpoint

    def format_message(self) -> str:
        if not self.is_truncated:
            return (
                f"{self.model} gave {self.length} empty replies in a row, so the evaluation was "
                "not scored. Run the session to ask again, or set truncation_limit = 0 to score "
                "empty replies as failures."
            )
        return (
            f"{self.length} replies of {self.model} in a row were truncated at reply_tokens = "
            f"{self.reply_limit}, so the evaluation was not scored. Run the session with a higher "
            "--reply-tokens, or set truncation_limit = 0 to score truncated replies as failures."
        )


def find_unresolved_run(session: Session, branch: str) -> TruncationRun | None:
    detected = session.list_records(Event, kind=RUN_DETECTED, branch=branch)
    resolved = session.find_last(Event, kind=RUN_RESOLVED, branch=branch)
    resolved_count = resolved.data["count"] if resolved else 0
    unresolved = detected[resolved_count:]
    return msgspec.convert(unresolved[0].data, TruncationRun) if unresolved else None


def build_resolution(session: Session, branch: str) -> Event:
    count = len(session.list_records(Event, kind=RUN_DETECTED, branch=branch))
    return Event(branch, RUN_RESOLVED, {"count": count})


@dataclass
class TruncationDetector:
    """Counts in request order: truncated replies take longest, so they tend to arrive together."""

    session: Session
    model: Model
    _call_count: int = 0
    _incomplete: dict[int, tuple[str, Checkpoint]] = field(default_factory=dict)

    def allocate_index(self) -> int:
        self._call_count += 1
        return self._call_count

    def record_reply(self, index: int, problem: str, start: Checkpoint) -> TruncationRun | None:
        """`start` was taken when call `index` was requested."""
        if problem not in retraction.INCOMPLETE_PROBLEMS:
            return None
        self._incomplete[index] = problem, start
        first = last = index
        while first - 1 in self._incomplete:
            first -= 1
        while last + 1 in self._incomplete:
            last += 1
        if last - first + 1 < self.model.truncation_limit:
            return None
        return self._build_run([self._incomplete[call] for call in range(first, last + 1)])

    def find_total_failure(self) -> TruncationRun | None:
        """A shorter run counts too if the session has no other replies, as on a few tasks."""
        if len(self._incomplete) < 2 or retraction.has_complete_reply(self.session):
            return None
        return self._build_run(list(self._incomplete.values()))

    def _build_run(self, replies: list[tuple[str, Checkpoint]]) -> TruncationRun | None:
        model = self.model
        if not model.truncation_limit:
            return None
        start = replies[0][1] if retraction.has_complete_reply(self.session) else Checkpoint()
        is_truncated = any(problem == "truncated" for problem, _ in replies)
        return TruncationRun(
            model.name, len(replies), is_truncated, model.reply_limit, model.truncation_limit, start
        )
