"""Runs a workspace in a sandboxed process, and exchanges messages with that untrusted process."""

import asyncio
import shutil
import time
from collections import OrderedDict
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Protocol, Self

import msgspec

from ...trusted_lean.cache_directory import create_scratch_directory
from ...trusted_lean.errors import InfrastructureError
from ...trusted_lean.results import Outcome
from ...trusted_lean.sandbox.host import ForkServer, Sandbox
from . import protocol
from .workspace import Workspace

MEMORY_LIMIT_BYTES = 2**30
CPU_LIMIT_SECONDS = 10
WALL_LIMIT_SECONDS = 30.0
"""Wall time of an agent's process, excluding the time in which the host handles its calls."""
_MAX_CACHED_DIRECTORIES = 256
_OUTCOMES_BY_REASON = {"exception": Outcome.AGENT_CRASHED, "model": Outcome.REJECTED}


class AgentStoppedError(Exception):
    """The agent's run ended without a result, and the agent is the cause."""

    def __init__(self, outcome: Outcome, reason: str, text: str) -> None:
        super().__init__(text)
        self.outcome = outcome
        self.reason = reason


class CallHandler(Protocol):
    """Handles the runtime calls of one run."""

    @property
    def remaining_budget(self) -> Mapping[str, int]: ...

    async def handle_call(self, call: protocol.Call) -> tuple[bool, Any]:
        """Return whether `call` exhausted the budget, and otherwise its result."""


def create_protocol_error(text: str) -> AgentStoppedError:
    message = f"The agent misused its runtime: {text}"
    return AgentStoppedError(Outcome.AGENT_CRASHED, "protocol", message)


def convert_failure(failure: protocol.Failure) -> AgentStoppedError:
    outcome = _OUTCOMES_BY_REASON.get(failure.reason, Outcome.OUT_OF_BUDGET)
    return AgentStoppedError(outcome, failure.reason, failure.text)


class _AgentChannel:
    """The pipes to one agent process. All waits together are limited to `WALL_LIMIT_SECONDS`."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._remaining_seconds = WALL_LIMIT_SECONDS

    async def exchange_messages(self, outgoing: Mapping[str, Any] | None) -> protocol.AnyMessage:
        """Send `outgoing`, unless it is None, and return the agent's next message.

        Raises `AgentStoppedError` on a timeout, a process exit or a malformed message.
        """
        start_time = time.monotonic()
        try:
            async with asyncio.timeout(self._remaining_seconds):
                if outgoing is not None:
                    self._writer.write(msgspec.json.encode(outgoing) + b"\n")
                    await self._writer.drain()
                line = await self._reader.readuntil()
                message: protocol.AnyMessage = protocol.decode_message(line)
                return message
        except TimeoutError:
            text = f"The agent took over {WALL_LIMIT_SECONDS:g} s of its own"
            raise AgentStoppedError(Outcome.OUT_OF_BUDGET, "time", text) from None
        except asyncio.IncompleteReadError, ConnectionError:
            text = "The agent's process ended"
            raise AgentStoppedError(Outcome.AGENT_CRASHED, "exit", text) from None
        except asyncio.LimitOverrunError:
            raise create_protocol_error("it wrote a line of over 4 MB") from None
        except (msgspec.MsgspecError, RecursionError, UnicodeDecodeError) as error:
            raise create_protocol_error(str(error)[:300]) from None
        finally:
            self._remaining_seconds -= time.monotonic() - start_time


class AgentLauncher:
    """Owns the fork server, and an LRU cache of directories that hold the workspaces it runs."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._resources = ExitStack()
        self._root = self._resources.enter_context(create_scratch_directory("workspaces"))
        self._server = ForkServer(sandbox, "core.agent_runtime.main", self._root)
        self._directories: OrderedDict[str, Path] = OrderedDict()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._server.close()
        self._resources.close()

    def _ensure_directory(self, workspace: Workspace) -> Path:
        directory = self._root / workspace.id
        if workspace.id not in self._directories:
            self._directories[workspace.id] = directory
            workspace.write_directory(directory)
            if len(self._directories) > _MAX_CACHED_DIRECTORIES:
                _, evicted_directory = self._directories.popitem(last=False)
                shutil.rmtree(evicted_directory)
        self._directories.move_to_end(workspace.id)
        return directory

    async def run_agent(
        self, workspace: Workspace, start_message: Mapping[str, Any], handler: CallHandler
    ) -> protocol.FinalMessage:
        """Return the agent's final message. `start_message` names the entry point and its input.

        Raises `AgentStoppedError` if the run ends without a final message, and
        `InfrastructureError` if the process does not start.
        """
        async with self._server.fork_process(
            self._ensure_directory(workspace),
            memory=MEMORY_LIMIT_BYTES,
            cpu_seconds=CPU_LIMIT_SECONDS,
            line_limit=protocol.MAX_LINE_BYTES,
        ) as (reader, writer):
            channel = _AgentChannel(reader, writer)
            try:
                await channel.exchange_messages({**start_message, "left": handler.remaining_budget})
            except AgentStoppedError as error:
                raise InfrastructureError(f"an agent's process did not start: {error}") from error
            message = await channel.exchange_messages(None)
            while not isinstance(message, protocol.FinalMessage):
                if isinstance(message, protocol.Ready):
                    raise create_protocol_error("it said `ready` twice")
                is_exhausted, result = await handler.handle_call(message)
                reply = {"left": handler.remaining_budget, "spent": is_exhausted, "value": result}
                message = await channel.exchange_messages(reply)
            return message
