"""Writes and reads a branch's charges."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from ...sessions.queries.evolution import list_search_charge_keys
from ...sessions.recorder import Recorder
from ...sessions.records import Attempt, Charge, Record
from ...sessions.session import Session
from ..budget import Account


def build_attempt_key(search_name: str, agent_id: str, config_key: str, task_id: str) -> str:
    """Return the key of an attempt's charge, which `list_charged_attempts` parses."""
    return f"{search_name}/{agent_id}/{config_key}/{task_id}"


@dataclass(frozen=True)
class ChargeLog:
    session: Session
    recorder: Recorder
    branch: str
    get_account: Callable[[], Account]
    """Called for each reservation, because a fork can be given its own caps while it runs."""

    def is_charged(self, key: str) -> bool:
        return self.session.find_last(Charge, branch=self.branch, key=key) is not None

    def reserve_heartbeats(self, max_heartbeats: int) -> AbstractAsyncContextManager[None]:
        """Raises `CapReachedError` on entry if `max_heartbeats` would exceed the cap."""
        return self.get_account().reserve_heartbeats(max_heartbeats)

    async def record_charge(self, charge: Charge, *records: Record) -> None:
        """Commit `charge` and `records` atomically. A key that is already charged costs nothing."""
        if self.is_charged(charge.key):
            await self.recorder.commit_records(*records)
            return
        async with self.reserve_heartbeats(charge.heartbeats):
            await self.recorder.commit_records(charge, *records)

    def list_charged_attempts(self, search_name: str, purpose: str) -> list[Attempt]:
        attempts = []
        for key in list_search_charge_keys(self.session, self.branch, search_name, purpose):
            agent_id, config_key, task_id = key.split("/")[-3:]
            attempt = self.session.get_last(Attempt, agent=agent_id, terms=config_key, task=task_id)
            attempts.append(attempt)
        return attempts
