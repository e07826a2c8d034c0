"""One warm Lean process, with a JSON-lines protocol. Its output is untrusted."""

import asyncio
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec
import psutil

from .errors import InfrastructureError, InvalidTaskError
from .problem import Problem, terminate_statement
from .programs import Programs
from .sandbox.grant import SubprocessGrant
from .sandbox.host import Sandbox, kill_program
from .watchdog import Watchdog

LINE_LIMIT = 64 * 2**20
_LOADING_TIMEOUT_SECONDS = 900.0
_MAX_PROGRESS_LINES = 400


@dataclass(frozen=True)
class LaunchConfig:
    """How to start Lean processes."""

    programs: Programs
    sandbox: Sandbox
    memory: int
    """Bytes that each may allocate."""

    def create_grant(self) -> SubprocessGrant:
        """For a context that runs a program, as `bv_decide` runs the toolchain's SAT solver."""
        return SubprocessGrant(self.programs.toolchain.prefix / "bin")


class ProcessDiedError(Exception):
    """The process was lost while it worked on a request."""

    def __init__(self, reason: str, text: str) -> None:
        super().__init__(text)
        self.reason = reason

    def __reduce__(self) -> tuple[object, ...]:
        return ProcessDiedError, (self.reason, str(self))


class RequestRefusedError(Exception):
    """The process is alive, and answered the request with an error."""


class _Reply(msgspec.Struct):
    id: int
    loading: bool | None = None
    error: str | None = None
    result: msgspec.Raw = msgspec.Raw()


_encode_request = msgspec.json.Encoder().encode
_decode_reply = msgspec.json.Decoder(_Reply).decode


class LeanProcess:
    def __init__(self, child: asyncio.subprocess.Process, imports: tuple[str, ...]) -> None:
        assert child.stdin and child.stdout and child.stderr
        self._child, self._input, self._output = child, child.stdin, child.stdout
        self._stderr_task = asyncio.create_task(self._read_stderr(child.stderr))
        self._watchdog = Watchdog(lambda: kill_program(child))
        self._is_loading = True
        self.imports = imports
        self._request_id = 0
        self.step_count = 0
        """The requests that it has served, with a batch counted by its steps."""
        self.last_memory_check = 0
        """`step_count` when its memory was last measured."""
        self.sources: set[str] = set()
        """The sources that it has been sent."""
        self.tasks: deque[str] = deque(maxlen=32)
        """The latest tasks that it has loaded."""

    @classmethod
    async def start_program(
        cls,
        launch: LaunchConfig,
        program: str,
        imports: tuple[str, ...],
        grant: SubprocessGrant | None = None,
    ) -> LeanProcess:
        child = await launch.sandbox.start_program(
            launch.programs.build_command(program),
            environment=launch.programs.environment,
            read=launch.programs.readable_paths,
            memory=launch.memory,
            line_limit=LINE_LIMIT,
            grant=grant,
        )
        return cls(child, imports)

    @staticmethod
    async def _read_stderr(stream: asyncio.StreamReader) -> str:
        """Return the start and the end of `stream`."""
        output = b""
        while chunk := await stream.read(65536):
            output += chunk
            output = output if len(output) < 2000 else output[:1000] + output[-1000:]
        return output.decode(errors="replace").strip()

    def measure_private_memory(self) -> int:
        """Return the resident bytes that it shares with no other process."""
        with suppress(psutil.Error):
            usage = psutil.Process(self._child.pid).memory_info()
            return int(usage.rss - getattr(usage, "shared", 0))
        return 0

    async def send_request(
        self, problem: Problem, request: Mapping[str, Any], timeout_seconds: float
    ) -> bytes:
        """Return the JSON result of a request about `problem`. Loading has its own timeout."""
        source = problem.source
        payload = {
            **request,
            "source": source.id,
            "assume": source.proofs_checked,
            "task": problem.id,
            "offset": problem.byte_offset,
            "statement": terminate_statement(problem.statement),
        }
        if source.id not in self.sources:
            payload["text"] = source.text
        if len(self.sources) > 1000:
            self.sources.clear()
        self.sources.add(source.id)
        if problem.id not in self.tasks:
            self.tasks.append(problem.id)
        self.step_count += len(request.get("steps", ())) or 1
        reply = await self._exchange_request(payload, timeout_seconds)
        if reply.error is not None and reply.error.endswith("unknown source"):
            reply = await self._exchange_request({**payload, "text": source.text}, timeout_seconds)
        if reply.error is None:
            return bytes(reply.result)
        if reply.error.startswith("invalid task: "):
            self.sources.discard(source.id)  # A process that has loaded it is to be preferred.
            self.tasks.remove(problem.id)
            raise InvalidTaskError(reply.error.removeprefix("invalid task: "))
        raise RequestRefusedError(reply.error)

    async def _exchange_request(self, request: dict[str, Any], timeout_seconds: float) -> _Reply:
        """Return the final reply to `request`. A progress line restarts the timeout."""
        self._request_id += 1
        request["id"] = self._request_id
        self._input.write(_encode_request(request) + b"\n")
        self._watchdog.has_expired = False
        reason, text = "crash", "Lean wrote something that is not an answer"
        try:
            for _ in range(_MAX_PROGRESS_LINES):
                self._watchdog.start_timer(
                    _LOADING_TIMEOUT_SECONDS if self._is_loading else timeout_seconds
                )
                reply = _decode_reply(await self._output.readuntil())
                if reply.id != self._request_id:
                    break
                self._is_loading = bool(reply.loading)
                if reply.loading is None:
                    self._watchdog.cancel_timer()
                    return reply
        except asyncio.LimitOverrunError:
            reason, text = "size", f"Lean's answer is over {LINE_LIMIT >> 20} MB"
        except msgspec.MsgspecError:
            pass
        except asyncio.IncompleteReadError:
            await self.close()
            reason, text = _classify_exit(self._stderr_task.result(), self._child.returncode)
            if self._watchdog.has_expired:
                reason, text = "time", f"Lean was stopped after {timeout_seconds:g} s"
        await self.close()
        if self._is_loading:
            raise InfrastructureError(f"Lean failed while loading a task's context: {text}")
        raise ProcessDiedError(reason, text)

    async def close(self) -> None:
        self._watchdog.close()
        kill_program(self._child)
        self._input.close()
        while await self._output.read(2**20):  # Its pipes must be empty before it counts as ended.
            pass
        await self._child.wait()
        await self._stderr_task


def _classify_exit(stderr: str, status: int | None) -> tuple[str, str]:
    """Return the reason and the message for a process that exited by itself."""
    output = stderr.lower()
    if "out of memory" in output or "bad_alloc" in output:
        return "memory", "Lean ran out of memory"
    if "stack overflow" in output or "deep recursion" in output or "stack space" in output:
        return "stack", "Lean ran out of stack"
    return "crash", f"Lean ended with status {status}: {stderr[:200]}".rstrip(": ")
