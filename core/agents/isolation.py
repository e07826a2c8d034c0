"""Isolates the retry of an attempt that reached a time or memory limit from other attempts."""

import asyncio
from dataclasses import dataclass, field

from ...sessions.records import Reply, Step
from ...trusted_lean.results import LOAD_DEPENDENT_REASONS
from . import protocol
from .solve_handler import StepObserver


class LoadDependentStepError(Exception):
    """A step ended in a way that the machine's load may have caused."""


@dataclass
class MachineLock:
    """A readers-writer lock that prefers the writer."""

    _writer: object = None
    _readers: set[object] = field(default_factory=set)
    _released: asyncio.Event = field(default_factory=asyncio.Event)

    async def acquire_for(self, holder: object, exclusive: bool) -> None:
        while self._writer is not None:
            await self._released.wait()
        if not exclusive:
            self._readers.add(holder)
            return
        self._writer = holder
        while self._readers:
            await self._released.wait()

    def release_for(self, holder: object) -> None:
        """Does nothing if `holder` does not hold the lock."""
        self._readers.discard(holder)
        if self._writer is holder:
            self._writer = None
        self._released.set()
        self._released = asyncio.Event()


@dataclass(eq=False)
class IsolatingObserver(StepObserver):
    """Holds `lock` while an attempt works, and not while it is paused or waits for a model."""

    inner: StepObserver
    lock: MachineLock
    exclusive: bool

    async def before_step(self, number: int, call: protocol.Call) -> protocol.Call | Reply:
        self.lock.release_for(self)
        selected_call = await self.inner.before_step(number, call)
        if not isinstance(call, protocol.Ask):
            await self.lock.acquire_for(self, self.exclusive)
        return selected_call

    async def after_step(self, step: Step) -> None:
        """Raises before such a step is recorded, so that the stored steps are the retry's."""
        if step.error in LOAD_DEPENDENT_REASONS and not self.exclusive:
            raise LoadDependentStepError
        await self.inner.after_step(step)
