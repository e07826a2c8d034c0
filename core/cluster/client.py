"""The engine's side of a cluster: starts an actor on each Dask worker, and routes requests."""

import asyncio
import itertools
import logging
import uuid
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

from distributed import Client, Future, KilledWorker, Security

from ...trusted_lean.errors import InfrastructureError
from ...trusted_lean.fingerprint import Fingerprint
from ...trusted_lean.options import VerifierOptions
from ...trusted_lean.problem import Problem
from ...trusted_lean.process import LaunchConfig
from ...trusted_lean.toolchain import Notify
from ..errors import ServiceError
from . import remote

_CONNECT_TIMEOUT_SECONDS = 10
_SCHEDULER_TIMEOUT_SECONDS = 60
_WORKER_TIMEOUT_SECONDS = 600
_POLL_SECONDS = 0.05
_REQUEST_RETRY_LIMIT = 4
_RETRY_BACKOFF_SECONDS = 5
"""The longest wait for the scheduler to drop a worker on which a request failed."""


@dataclass(eq=False)
class _RemoteWorker:
    """One Dask worker. It runs a Lean process for each of its threads."""

    address: str
    thread_count: int
    disconnected: asyncio.Future[None] = field(default_factory=asyncio.Future)
    startup_task: asyncio.Task[None] | None = None
    actor: Any = None
    """The proxy of its `LeanActor`, once that has started."""
    actor_future: Future[Any] | None = None
    """Dask destroys the actor when this reference is released."""
    startup_error: str = ""
    pending_problems: list[Problem] = field(default_factory=list)
    loaded_ids: set[str] = field(default_factory=set)
    """The ids of the sources and problems that it has loaded."""

    def estimate_routing_cost(self, problem: Problem) -> float:
        """Return the queue length per thread, less a bonus for having `problem` loaded."""
        affinity = (problem.id in self.loaded_ids) + (problem.source.id in self.loaded_ids) / 2
        return len(self.pending_problems) / self.thread_count - affinity

    async def await_while_connected[T](self, operation: Awaitable[T]) -> T:
        """Raises `ConnectionError` if the worker disconnects, where Dask would wait forever."""
        result = asyncio.ensure_future(operation)
        futures: list[asyncio.Future[Any]] = [result, self.disconnected]
        try:
            await asyncio.wait(futures, return_when=asyncio.FIRST_COMPLETED)
            if not result.done() or result.cancelled():
                raise ConnectionError(f"{self.address} has disconnected")
            return result.result()
        finally:
            result.cancel()


class Cluster:
    def __init__(
        self, client: Client, launch: LaunchConfig, options: VerifierOptions, notify: Notify
    ) -> None:
        self._client = client
        self._options = options
        self._notify = notify
        self._engine_id = f"leanevo-{uuid.uuid4().hex}"
        self._toolchain_name = str(launch.programs.toolchain)
        self._fingerprint = Fingerprint(launch.programs).value
        self._workers: dict[str, _RemoteWorker] = {}
        self._monitor_task = asyncio.create_task(self._monitor_workers())

    @classmethod
    async def connect_to_scheduler(
        cls, address: str, launch: LaunchConfig, options: VerifierOptions, notify: Notify
    ) -> Self:
        """Return once a worker is usable. TLS certificates come from Dask's configuration.

        Raises `ServiceError` if the scheduler cannot be reached or no worker becomes usable.
        """
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            client = await Client(
                address,
                timeout=_CONNECT_TIMEOUT_SECONDS,
                security=Security(require_encryption=address.startswith("tls://")),
                set_as_default=False,
                direct_to_workers=True,
                asynchronous=True,
            )
        except (OSError, TypeError, RuntimeError) as error:
            raise ServiceError(
                f"The scheduler at {address} cannot be used: {error.__cause__ or error}. "
                "Check it and its certificates, or pass --cluster '' to run locally."
            ) from error
        cluster = cls(client, launch, options, notify)
        try:
            await cluster._wait_for_ready_workers()
            await asyncio.wait(cluster._list_startup_tasks())
        except BaseException:
            await cluster.close()
            raise
        return cluster

    @property
    def worker_count(self) -> int:
        """The number of Lean processes on all usable workers."""
        return sum(worker.thread_count for worker in self._workers.values() if worker.actor)

    @property
    def active_problems(self) -> list[Problem]:
        problems = []
        for worker in self._workers.values():
            problems += worker.pending_problems[: worker.thread_count]
        return problems

    def _list_startup_tasks(self) -> list[asyncio.Task[None]]:
        return [worker.startup_task for worker in self._workers.values() if worker.startup_task]

    async def _monitor_workers(self) -> None:
        """Renew this engine's lease, and track the workers, until the scheduler fails."""
        try:
            for renewal_count in itertools.count(1):
                async with asyncio.timeout(_SCHEDULER_TIMEOUT_SECONDS):
                    await self._client.set_metadata(self._engine_id, renewal_count)
                    thread_counts = await self._client.nthreads()
                self._update_workers(thread_counts)
                if renewal_count == 1 and not thread_counts:
                    self._notify("Waiting for the cluster's first worker.")
                await asyncio.sleep(remote.LEASE_RENEWAL_SECONDS)
        finally:
            self._update_workers({})

    def _update_workers(self, thread_counts: Mapping[str, int]) -> None:
        """`thread_counts` has the address of each worker that is connected to the scheduler."""
        for address in self._workers.keys() - thread_counts.keys():
            self._workers.pop(address).disconnected.set_result(None)
        for address in thread_counts.keys() - self._workers.keys():
            worker = _RemoteWorker(address, thread_counts[address])
            worker.startup_task = asyncio.create_task(self._start_actor(worker))
            self._workers[address] = worker

    async def _start_actor(self, worker: _RemoteWorker) -> None:
        worker.actor_future = self._client.submit(
            remote.LeanActor,
            self._engine_id,
            replace(self._options, workers=worker.thread_count),
            self._toolchain_name,
            self._fingerprint,
            actor=True,
            workers=[worker.address],
            pure=False,
        )
        try:
            worker.actor = await worker.await_while_connected(worker.actor_future)
        except ConnectionError, KilledWorker:
            pass
        except Exception as error:  # A worker without leanevo can raise any exception.
            cause = str(error).rstrip(".")
            worker.startup_error = f"The worker {worker.address} is refused: {cause}."
            self._notify(worker.startup_error)

    async def _wait_for_ready_workers(self) -> list[_RemoteWorker]:
        """Return the workers whose actor has started. Raises `ServiceError` if none will."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_WORKER_TIMEOUT_SECONDS):
                while not self._monitor_task.done():
                    workers = list(self._workers.values())
                    if ready_workers := [worker for worker in workers if worker.actor]:
                        return ready_workers
                    if workers and all(worker.startup_error for worker in workers):
                        raise ServiceError(
                            f"{workers[0].startup_error} No other worker is usable. Start one."
                        )
                    await asyncio.sleep(_POLL_SECONDS)
        missing = "scheduler" if self._monitor_task.done() else "workers"
        raise ServiceError(
            f"The cluster has no {missing}. Run again when it does, or pass --cluster ''."
        )

    async def send_request(
        self, problem: Problem, request: Mapping[str, Any], seconds: float
    ) -> bytes:
        """Return Lean's response. A worker's disconnection causes a retry, on any ready worker."""
        source = problem.source
        for _ in range(1 + _REQUEST_RETRY_LIMIT):
            workers = await self._wait_for_ready_workers()
            worker = min(workers, key=lambda worker: worker.estimate_routing_cost(problem))
            remote_request = remote.Request(
                source=source.id if source.id in worker.loaded_ids else source,
                offset=problem.offset,
                statement=problem.statement,
                fields=request,
                timeout_seconds=seconds,
            )
            worker.pending_problems.append(problem)
            try:
                with self._client.as_current():
                    pending_response = worker.actor.send_request(remote_request)
                response = bytes(await worker.await_while_connected(pending_response))
                worker.loaded_ids |= {source.id, problem.id}
                return response
            except OSError, RuntimeError:  # Dask raises `RuntimeError` for a lost actor.
                await asyncio.wait([worker.disconnected], timeout=_RETRY_BACKOFF_SECONDS)
            finally:
                worker.pending_problems.remove(problem)
        raise InfrastructureError(
            f"A cluster worker disconnected {1 + _REQUEST_RETRY_LIMIT} times during one request."
        )

    async def close(self) -> None:
        tasks = [self._monitor_task, *self._list_startup_tasks()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        with suppress(TimeoutError, OSError):
            await self._client.close(timeout=1)
