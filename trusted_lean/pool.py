"""Keeps Lean processes warm, and sends each request to the one that has loaded most of it."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

from .errors import InfrastructureError, InvalidTaskError
from .problem import Problem
from .process import LaunchConfig, LeanProcess, ProcessDiedError, RequestRefusedError
from .sandbox.grant import may_need_grant

MAX_OVERTAKES = 256
"""How many later requests may be served before a waiting one, because they suit a warm process."""
_MAX_PROCESSES_PER_WORKER = 4
"""Idle processes are kept for other lists of imports."""
_MEMORY_CHECK_INTERVAL = 256
"""Requests between two measurements of a process's memory."""
_NO_AFFINITY, _SAME_IMPORTS, _SAME_SOURCE, _SAME_TASK = range(4)


def _get_affinity(process: LeanProcess, problem: Problem) -> int:
    if process.imports != problem.source.imports:
        return _NO_AFFINITY
    if problem.id in process.tasks:
        return _SAME_TASK
    return _SAME_SOURCE if problem.source.id in process.sources else _SAME_IMPORTS


class Workers(Protocol):
    @property
    def worker_count(self) -> int: ...

    @property
    def active_problems(self) -> list[Problem]: ...

    async def send_request(
        self, problem: Problem, request: Mapping[str, Any], timeout_seconds: float
    ) -> bytes: ...

    async def close(self) -> None: ...


@dataclass(slots=True)
class _QueuedRequest:
    problem: Problem
    due: int
    """The dispatch count from which no other request may overtake it."""


class Pool:
    """Runs at most `worker_count` requests at once on processes of the Lean program `program`."""

    def __init__(self, launch: LaunchConfig, program: str, worker_count: int) -> None:
        self._launch, self._program = launch, program
        self.worker_count = self._free_slots = worker_count
        self._queue: dict[asyncio.Future[None], _QueuedRequest] = {}
        self._dispatch_count = 0
        self._idle: list[LeanProcess] = []
        """Least recently used first."""
        self._busy: dict[LeanProcess, Problem] = {}

    @property
    def active_problems(self) -> list[Problem]:
        return list(self._busy.values())

    async def send_request(
        self, problem: Problem, request: Mapping[str, Any], timeout_seconds: float
    ) -> bytes:
        if self._free_slots:
            self._free_slots -= 1
        else:
            await self._wait_for_slot(problem)
        try:
            return await self._send_with_retry(problem, request, timeout_seconds)
        except InvalidTaskError as error:
            if not may_need_grant(str(error), problem.source.text):
                raise
            return await self._send_after_preload(problem, request, timeout_seconds)
        finally:
            self._release_slot()

    async def _send_with_retry(
        self, problem: Problem, request: Mapping[str, Any], timeout_seconds: float
    ) -> bytes:
        """A crash is reported only if the request causes it again, in a new process."""
        imports = problem.source.imports
        try:
            process = self._take_idle_process(problem)
            if process is None:
                await self._close_surplus_processes()
                process = await LeanProcess.start_program(self._launch, self._program, imports)
            return await self._send_to_process(process, problem, request, timeout_seconds)
        except ProcessDiedError as error:
            if error.reason != "crash":
                raise
        except InfrastructureError:
            pass
        process = await LeanProcess.start_program(self._launch, self._program, imports)
        return await self._send_to_process(process, problem, request, timeout_seconds)

    async def _send_after_preload(
        self, problem: Problem, request: Mapping[str, Any], timeout_seconds: float
    ) -> bytes:
        """Load the source in a new process that may use child processes and temporary files.

        That grant is revoked before the process is sent a submission or an export.
        """
        await self._close_surplus_processes()
        with self._launch.create_grant() as grant:
            imports = problem.source.imports
            process = await LeanProcess.start_program(self._launch, self._program, imports, grant)
            if self._program == "Miner" or request.get("ask") == "sorries":  # Source text only.
                return await self._send_to_process(process, problem, request, timeout_seconds)
            try:
                await process.send_request(problem, {"ask": "preload"}, timeout_seconds)
            except BaseException:
                await process.close()
                raise
        return await self._send_to_process(process, problem, request, timeout_seconds)

    async def _wait_for_slot(self, problem: Problem) -> None:
        waiter = asyncio.get_running_loop().create_future()
        due = self._dispatch_count + len(self._queue) + MAX_OVERTAKES
        self._queue[waiter] = _QueuedRequest(problem, due)
        try:
            await waiter
        except asyncio.CancelledError:
            self._queue.pop(waiter, None)
            if not waiter.cancelled():
                self._release_slot()
            raise

    def _release_slot(self) -> None:
        while self._queue:
            waiter = self._select_waiter()
            del self._queue[waiter]
            if not waiter.cancelled():
                self._dispatch_count += 1
                waiter.set_result(None)
                return
        self._free_slots += 1

    def _select_waiter(self) -> asyncio.Future[None]:
        """Return the oldest request that is due, or else that best suits the last freed process.

        Among equals, one whose source no busy process has loaded comes first.
        """
        best_waiter, oldest = next(iter(self._queue.items()))
        if self._dispatch_count >= oldest.due or not self._idle:
            return best_waiter
        best_priority = (-1, False)
        for waiter, queued in islice(self._queue.items(), MAX_OVERTAKES):
            affinity = _get_affinity(self._idle[-1], queued.problem)
            if affinity == _SAME_TASK:
                return waiter
            if (affinity, True) > best_priority:
                source_id = queued.problem.source.id
                is_unclaimed = not any(source_id in process.sources for process in self._busy)
                if (affinity, is_unclaimed) > best_priority:
                    best_waiter, best_priority = waiter, (affinity, is_unclaimed)
        return best_waiter

    def _take_idle_process(self, problem: Problem) -> LeanProcess | None:
        best_process, best_affinity = None, _NO_AFFINITY
        for process in self._idle:
            if (affinity := _get_affinity(process, problem)) > best_affinity:
                best_process, best_affinity = process, affinity
        if best_process is not None:
            self._idle.remove(best_process)
        return best_process

    async def _close_surplus_processes(self) -> None:
        while self._has_surplus():
            await self._idle.pop(0).close()

    def _has_surplus(self) -> bool:
        """Beyond one spare, idle processes stay only while they take little memory together."""
        process_count = len(self._idle) + len(self._busy)
        if not self._idle or process_count <= self.worker_count:
            return False
        if process_count >= self.worker_count * _MAX_PROCESSES_PER_WORKER:
            return True
        idle_memory = sum(process.measure_private_memory() for process in self._idle)
        return idle_memory > self._launch.memory // 3

    async def _send_to_process(
        self,
        process: LeanProcess,
        problem: Problem,
        request: Mapping[str, Any],
        timeout_seconds: float,
    ) -> bytes:
        self._busy[process] = problem
        has_replied = False
        try:
            reply = await process.send_request(problem, request, timeout_seconds)
            has_replied = True
            return reply
        except InvalidTaskError, RequestRefusedError:
            has_replied = True
            raise
        finally:
            del self._busy[process]
            if has_replied and not self._exceeds_memory(process):
                self._idle.append(process)
            else:
                await process.close()

    def _exceeds_memory(self, process: LeanProcess) -> bool:
        is_due = process.step_count >= process.last_memory_check + _MEMORY_CHECK_INTERVAL
        if not is_due:
            return False
        process.last_memory_check = process.step_count
        return process.measure_private_memory() > self._launch.memory // 2

    async def close(self) -> None:
        idle, self._idle = self._idle, []
        await asyncio.gather(*(process.close() for process in idle))
