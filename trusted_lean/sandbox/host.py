"""The engine's side of the sandbox: starts confined native programs and confined Python."""

import asyncio
import itertools
import json
import os
import signal
import socket
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

from ..errors import InfrastructureError, SetupError
from . import linux
from .grant import SubprocessGrant

# The directory that holds `trusted_lean/` and `core/`, installed or in a checkout.
_ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Sandbox:
    """With `confine` off, only the resource limits and the cleared environment remain."""

    confine: bool = True

    def __post_init__(self) -> None:
        if self.confine and (cause := linux.get_unsupported_reason()):
            raise SetupError(
                f"Cannot confine agents: {cause}. Use a Linux machine that has Landlock, "
                "or pass --no-sandbox to let agents' code run with your own rights."
            )

    async def start_helper(
        self, module: str, config: Mapping[str, Any], **options: Any
    ) -> asyncio.subprocess.Process:
        environment = {"PYTHONPATH": str(_ROOT), "PYTHONHASHSEED": "0"}
        if "LD_LIBRARY_PATH" in os.environ:  # Some builds of Python start only with it.
            environment["LD_LIBRARY_PATH"] = os.environ["LD_LIBRARY_PATH"]
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-SsPB", "-Xutf8", "-m", f"trusted_lean.sandbox.{module}"),
            json.dumps({**config, "confine": self.confine, "parent": os.getpid()}),
            env=environment,
            cwd="/",
            start_new_session=True,
            **options,
        )

    async def start_program(
        self,
        command: Sequence[str],
        *,
        environment: Mapping[str, str],
        read: Sequence[Path],
        memory: int,
        line_limit: int,
        grant: SubprocessGrant | None = None,
    ) -> asyncio.subprocess.Process:
        """Start a program that can read `read`, write nothing and reach nothing but its pipes,
        apart from what `grant` allows while it lasts."""
        if grant:
            environment = {**environment, "TMPDIR": grant.temporary_directory}
        config = {
            "command": command,
            "environment": environment,
            "read": [str(path) for path in read],
            "memory": memory,
            "grant": grant and grant.describe_for_launcher(),
        }
        descriptors = [grant.launcher_socket.fileno()] if grant else []
        return await self.start_helper(
            "launcher",
            config,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            limit=line_limit,
            pass_fds=descriptors,
        )


def kill_program(program: asyncio.subprocess.Process) -> None:
    """Kill a program of `start_program` with its children, which cannot leave its process group."""
    if program.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(program.pid, signal.SIGKILL)


class ForkServer:
    """Runs `module.main(channel)` in new confined processes, each in a child of `workspaces`."""

    def __init__(self, sandbox: Sandbox, module: str, workspaces: Path) -> None:
        self._sandbox = sandbox
        self._config = {"module": module, "workspaces": str(workspaces)}
        self._process_ids = itertools.count()
        self._start_lock = asyncio.Lock()
        self._running: tuple[asyncio.subprocess.Process, socket.socket] | None = None

    async def _ensure_server(self) -> tuple[asyncio.subprocess.Process, socket.socket]:
        async with self._start_lock:
            if self._running is None or self._running[0].returncode is not None:
                await self.close()
                command_socket, child_socket = socket.socketpair(type=socket.SOCK_DGRAM)
                with child_socket:
                    process = await self._sandbox.start_helper(
                        "forkserver",
                        self._config,
                        stdin=child_socket,
                        stdout=DEVNULL,
                        stderr=DEVNULL,
                    )
                self._running = (process, command_socket)
            return self._running

    @asynccontextmanager
    async def fork_process(
        self, directory: Path, *, memory: int, cpu_seconds: int, line_limit: int
    ) -> AsyncIterator[tuple[asyncio.StreamReader, asyncio.StreamWriter]]:
        """Yield the channel to a new process, which is killed when the block ends."""
        _, command_socket = await self._ensure_server()
        process_id = next(self._process_ids)
        limits = {"memory": memory, "cpu_seconds": cpu_seconds}
        start_command = json.dumps(
            {"start": process_id, "directory": str(directory), **limits}
        ).encode()
        engine_socket, child_socket = socket.socketpair()
        with engine_socket:
            try:
                with child_socket:
                    socket.send_fds(command_socket, [start_command], [child_socket.fileno()])
            except OSError as error:
                raise InfrastructureError(f"the agents' fork server is gone: {error}") from error
            try:
                reader, writer = await asyncio.open_unix_connection(
                    sock=engine_socket, limit=line_limit
                )
                try:
                    yield reader, writer
                finally:
                    writer.transport.abort()
                    await asyncio.sleep(0)  # Lets the transport release the socket.
            finally:
                with suppress(OSError):
                    command_socket.send(json.dumps({"end": process_id}).encode())

    async def close(self) -> None:
        if self._running is not None:
            (process, command_socket), self._running = self._running, None
            command_socket.close()
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
