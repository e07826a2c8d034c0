"""The Dask worker's side of a cluster: a pool of Lean processes that one engine leases."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from distributed import get_worker

from ...trusted_lean import project, toolchain
from ...trusted_lean.errors import SetupError
from ...trusted_lean.fingerprint import Fingerprint
from ...trusted_lean.options import VerifierOptions
from ...trusted_lean.pool import Pool
from ...trusted_lean.problem import Problem, Source
from ...trusted_lean.verifier import prepare_launch

LEASE_RENEWAL_SECONDS = 0.5
"""The interval at which an engine increments its counter in the scheduler's metadata."""
_LEASE_TIMEOUT_SECONDS = 3.5


@dataclass(frozen=True)
class Request:
    source: Source | str
    """Only the source's id, if this worker has already received the source."""
    offset: int
    statement: str
    fields: Mapping[str, Any]
    timeout_seconds: float


def _require_toolchain(options: VerifierOptions, expected_name: str) -> None:
    """It installs no Lean, since concurrent workers would each download a copy."""
    version = toolchain.PINNED_VERSION
    if options.project:
        version = project.read_version(Path(options.project))
    installed = toolchain.find_toolchain(version)
    if str(installed) != expected_name:
        raise SetupError(
            f"it has {installed or 'no such Lean'}, and the engine has {expected_name}"
        )


class LeanActor:
    """A Dask actor, so that requests come directly from the engine and bypass the scheduler."""

    def __init__(
        self, engine_id: str, options: VerifierOptions, toolchain_name: str, fingerprint: str
    ) -> None:
        """Raises `SetupError` unless this machine has the engine's toolchain and fingerprint."""
        _require_toolchain(options, toolchain_name)
        launch = prepare_launch(options, print)
        if Fingerprint(launch.programs).value != fingerprint:
            raise SetupError("its leanevo, or its copy of the project, is not the engine's")
        self._engine_id = engine_id
        self._pool = Pool(launch, "Worker", options.workers)
        self._sources: dict[str, Source] = {}
        self._request_tasks: set[asyncio.Task[bytes]] = set()
        self._lease_task: asyncio.Task[None] | None = None

    async def _wait_for_lease_expiry(self) -> None:
        """Return when the engine's counter stops changing, or the scheduler is unreachable."""
        scheduler = get_worker().scheduler
        loop = asyncio.get_running_loop()
        previous_count = None
        with suppress(OSError):  # Includes `TimeoutError`.
            async with asyncio.timeout(_LEASE_TIMEOUT_SECONDS) as lease:
                while True:
                    renewal_count = await scheduler.get_metadata(keys=[self._engine_id])
                    if renewal_count != previous_count:
                        lease.reschedule(loop.time() + _LEASE_TIMEOUT_SECONDS)
                    previous_count = renewal_count
                    await asyncio.sleep(LEASE_RENEWAL_SECONDS)

    async def _close_pool_on_lease_expiry(self) -> None:
        await self._wait_for_lease_expiry()
        self._lease_task = None
        tasks = list(self._request_tasks)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._pool.close()

    async def send_request(self, request: Request) -> bytes:
        """Return Lean's response. Raises `ConnectionError` if the lease expires first."""
        if self._lease_task is None:
            self._lease_task = asyncio.create_task(self._close_pool_on_lease_expiry())
        if isinstance(request.source, Source):
            source = self._sources[request.source.id] = request.source
        else:
            source = self._sources[request.source]
        problem = Problem(source, request.offset, request.statement)
        task = asyncio.create_task(
            self._pool.send_request(problem, request.fields, request.timeout_seconds)
        )
        self._request_tasks.add(task)
        await asyncio.wait([task])
        self._request_tasks.remove(task)
        if task.cancelled():
            raise ConnectionError("The engine's lease expired.")
        return task.result()
