"""leanevo from Python: verify proofs, run a session, and read one. docs/python.md has examples.

Every call blocks, and also works inside a notebook's event loop.
"""

import asyncio
import threading
from collections.abc import Coroutine, Iterable, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

import msgspec

from ..sessions.directories import locate_session
from ..sessions.errors import SessionError
from ..sessions.records import Attempt, Generation, Member, Step, TaskRecord
from ..trusted_lean import verifier
from ..trusted_lean.errors import ProjectError, SetupError
from ..trusted_lean.results import Outcome, Result
from ..trusted_lean.toolchain import Notify
from . import branches
from .errors import InputError, ServiceError
from .operations.attach import open_branch
from .operations.check import Case, build_verifier_options, check_all
from .operations.run import run_in_thread
from .reports.status import get_status

__all__ = [
    "Attempt", "Case", "Generation", "InputError", "Member", "Outcome", "ProjectError", "Result",
    "ServiceError", "Session", "SessionError", "SetupError", "Step", "TaskRecord",
    "Verifier", "run",
]  # fmt: skip

type StrPath = str | PathLike[str]


def _discard_message(_message: str) -> None:
    return None


def _convert_paths(values: Mapping[str, Any]) -> dict[str, Any]:
    """`values` with each path object as a string, which is the type that settings take."""
    return {
        name: fspath(value) if isinstance(value, PathLike) else value
        for name, value in values.items()
    }


def _locate_directory(name: StrPath) -> Path:
    """A string is a session name or a path. A path object is always a directory."""
    return locate_session(name) if isinstance(name, str) else Path(name).resolve()


class Verifier:
    """Verifies proofs, and keeps its Lean workers running until it is closed."""

    def __init__(
        self,
        *,
        project: StrPath | None = None,
        workers: int | None = None,
        lean_memory_gb: float | None = None,
        check_seconds: float = 60,
        sandbox: bool = True,
        cache: bool = True,
        notify: Notify = _discard_message,
    ) -> None:
        values = {
            "project": project,
            "workers": workers,
            "lean_memory_gb": lean_memory_gb,
            "check_seconds": check_seconds,
            "sandbox": sandbox,
        }
        options = build_verifier_options(_convert_paths(values), use_cache=cache)
        launch = verifier.prepare_launch(options, notify)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

        async def create_verifier() -> verifier.Verifier:
            return verifier.Verifier(launch, options)

        self._verifier = self._run_coroutine(create_verifier())

    def _run_coroutine[T](self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Block until `coroutine` has run in the event loop's thread. An interrupt cancels it."""
        future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    def check(
        self,
        statement: str,
        proof: str,
        *,
        header: str = "",
        lemmas: str = "",
        heartbeats: int = verifier.DEFAULT_LIMIT,
    ) -> Result:
        """`statement` is a `theorem` without its `:=`, and `proof` is the text after that."""
        case = Case(statement, proof, header=header, lemmas=lemmas)
        return self.check_all([case], heartbeats)[0]

    def check_all(
        self, cases: Iterable[Case], heartbeats: int = verifier.DEFAULT_LIMIT
    ) -> list[Result]:
        """Verify `cases` concurrently, and return the results in the same order."""
        case_list = list(cases)

        async def collect_results() -> list[Result]:
            return [result async for _, result in check_all(self._verifier, case_list, heartbeats)]

        return self._run_coroutine(collect_results())

    def close(self) -> None:
        if self._loop.is_closed():
            return
        self._run_coroutine(self._verifier.__aexit__())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Session:
    """One branch of a session, finished or running. Each call reads its current state."""

    def __init__(self, name: StrPath, branch: str | None = None) -> None:
        self._store, self.branch = open_branch(_locate_directory(name), branch)
        self.folder = self._store.directory

    def status(self) -> dict[str, Any]:
        """The object that `leanevo status --json` prints."""
        status: dict[str, Any] = msgspec.to_builtins(
            get_status(self._store, self.branch), enc_hook=fspath
        )
        return status

    def generations(self) -> list[Generation]:
        return self._store.list_records(Generation, branch=self.branch)

    def archive(self) -> list[Member]:
        return self._store.list_records(Member, branch=self.branch)

    def tasks(self) -> dict[str, TaskRecord]:
        """The session's tasks, by id."""
        return {task.id: task for task in self._store.list_records(TaskRecord)}

    def files(self, agent: str = "best") -> dict[str, str]:
        """The contents of the files of `agent`, by path."""
        return dict(branches.resolve_agent(self._store, self.branch, agent).files)

    def attempts(self, agent: str = "best") -> list[Attempt]:
        """The attempts of `agent` on the session's tasks, which exclude its smoke test."""
        agent_id = branches.resolve_agent(self._store, self.branch, agent).id
        tasks = self.tasks()
        attempts = self._store.list_records(Attempt, agent=agent_id)
        return [attempt for attempt in attempts if attempt.task in tasks]

    def steps(self, attempt: Attempt) -> list[Step]:
        return self._store.list_records(
            Step, agent=attempt.agent, terms=attempt.terms, task=attempt.task
        )

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def run(
    name: StrPath, *, branch: str | None = None, notify: Notify = _discard_message, **settings: Any
) -> Session:
    """Run or resume a session, as `leanevo run` does, and open it for reading."""
    directory = _locate_directory(name)
    branch = run_in_thread(directory, branch, _convert_paths(settings), notify)
    return Session(directory, branch)
