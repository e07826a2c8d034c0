"""The interface to Lean: workers elaborate, the judge decides, and results are cached."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import msgspec

from . import programs, project, toolchain
from .cache import ResultCache
from .cache_directory import hold_lock
from .errors import SetupError
from .fingerprint import Fingerprint
from .freshness import FreshnessGuard
from .messages import Part
from .options import VerifierOptions
from .pool import Pool, Workers
from .problem import MAX_SUBMISSION_LENGTH, Problem, Submission, terminate_statement
from .process import LaunchConfig, ProcessDiedError, RequestRefusedError
from .replies import decode_judge_reply, decode_worker_reply
from .results import LOAD_DEPENDENT_REASONS, Result, decode_result
from .sandbox.host import Sandbox
from .self_test import find_self_test_failure
from .shared_results import SharedResults
from .steps import GoalPath as GoalPath
from .steps import GoalRunner, is_step_too_long
from .threads import run_in_thread

DEFAULT_LIMIT = 200_000
"""Heartbeats for one check: Lean's own default."""
MAX_EXPORT_BYTES = 32 * 2**20
"""About two million distinct subterms."""
_SELF_TEST_MARKER = "self-test-passed"


def prepare_launch(options: VerifierOptions, notify: toolchain.Notify) -> LaunchConfig:
    """Find or install Lean, then build and test the Lean programs. Blocks on first use."""
    sandbox = Sandbox(confine=options.sandbox)
    libraries = project.Project()
    if options.project:
        file = Path(options.options_file) if options.options_file else None
        libraries = project.load_project(Path(options.project), notify, file)
    built = programs.ensure_programs(project.require_toolchain(libraries.version, notify), notify)
    require_self_test(built, sandbox, notify)
    return LaunchConfig(replace(built, project=libraries), sandbox, int(options.memory_gb * 2**30))


def require_self_test(built: programs.Programs, sandbox: Sandbox, notify: toolchain.Notify) -> None:
    """Raise `SetupError` unless `built` passes the self-test. A pass is recorded beside it."""
    marker = built.directory / _SELF_TEST_MARKER
    if marker.exists():
        return
    options = VerifierOptions(workers=1, cache=False)
    launch = LaunchConfig(built, sandbox, int(options.memory_gb * 2**30))

    async def run_self_test() -> str | None:
        async with Verifier(launch, options) as verifier:
            return await find_self_test_failure(verifier.check_submission, verifier.judge_export)

    with hold_lock(f"self-test-{built.directory.name}", notify, "testing Lean"):
        if marker.exists():
            return
        if failure := run_in_thread(run_self_test()):
            raise SetupError(
                f"{built.toolchain} failed leanevo's self-test: {failure}. "
                f"leanevo is tested with Lean {toolchain.PINNED_VERSION}."
            )
        marker.touch()


class Verifier:
    """Raises `InvalidTaskError` for a task that does not elaborate and `InfrastructureError` when
    Lean cannot be run. Whatever a submission does is a `Result`.

    A `limit` is in heartbeats. With `with_messages`, a result has all of Lean's messages in full.
    """

    def __init__(
        self, launch: LaunchConfig, options: VerifierOptions, workers: Workers | None = None
    ) -> None:
        """`workers` may be remote, since none is trusted. The judge is always local."""
        self.launch, self.options = launch, options
        self.fingerprint = Fingerprint(launch.programs)
        self.workers: Workers = workers or Pool(launch, "Worker", options.workers)
        self._judges = Pool(launch, "Judge", max(1, options.workers // 3))
        cache = ResultCache(options.cache_journal_mode) if options.cache else None
        self._shared = SharedResults(cache, self.fingerprint.value)
        self._freshness = FreshnessGuard(launch.programs.project)
        self.counts = self._shared.counts
        """Requests answered from the cache (`hits`) and by Lean (`misses`)."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await asyncio.gather(self.workers.close(), self._judges.close())
        finally:
            self._shared.close()

    async def check_submission(
        self,
        problem: Problem,
        submission: Submission,
        limit: int = DEFAULT_LIMIT,
        with_messages: bool = False,
    ) -> Result:
        return await self._run_submission("check", problem, submission, limit, with_messages)

    async def elaborate_sketch(
        self, problem: Problem, submission: Submission, limit: int, with_messages: bool = False
    ) -> Result:
        """Elaborate a proof that has `sorry`s, and make a lemma of each. There is no verdict."""
        return await self._run_submission("sketch", problem, submission, limit, with_messages)

    async def run_tactics(
        self,
        problem: Problem,
        path: GoalPath,
        tactics: str,
        limit: int,
        with_messages: bool = False,
    ) -> Result:
        """Run tactics on a saved goal. Leaving no goals is no verdict; only a check gives one."""
        if is_step_too_long(tactics):
            return Result.from_oversized_text()
        await self._freshness.require_fresh(problem.source.imports)
        runner = GoalRunner(self.workers, self._shared, self.options.seconds, problem, path)
        step = runner.create_step(tactics, limit)
        if not with_messages:
            return await runner.run_step(step)

        async def compute_result(full_messages: bool) -> Result:
            step.full_messages = full_messages
            return (await runner.send_steps([step]))[0]

        return await self._get_result(step.key, compute_result, with_messages)

    async def run_tactic_batch(
        self,
        problem: Problem,
        path: GoalPath,
        tactics_with_limits: Sequence[tuple[str, int]],
        heartbeat_budget: int = sys.maxsize,
        step_charge: int = 0,
    ) -> list[Result]:
        """Return what `run_tactics` gives for each item in turn, in few round trips.

        The list ends with the first result that closes the goal, or at which the sum of the
        results' heartbeats, plus `step_charge` for each, reaches `heartbeat_budget`.
        """
        await self._freshness.require_fresh(problem.source.imports)
        runner = GoalRunner(self.workers, self._shared, self.options.seconds, problem, path)
        return await runner.run_batch(tactics_with_limits, heartbeat_budget, step_charge)

    async def query_worker(
        self, problem: Problem, ask: str, scope: str = "", **arguments: Any
    ) -> bytes:
        """Return a worker's JSON reply to the query `ask`, or `null` if it has none.

        Problems with the same `scope` share their replies.
        """
        await self._freshness.require_fresh(problem.source.imports)
        request = {"ask": ask, **arguments}

        async def compute_reply() -> tuple[bytes, bool]:
            try:
                return await self.workers.send_request(problem, request, self.options.seconds), True
            except ProcessDiedError, RequestRefusedError:
                return b"null", False

        key = self._shared.compute_key(scope or problem.id, request)
        return await self._shared.get_or_compute(key, compute_reply)

    async def judge_export(
        self, problem: Problem, export: bytes, is_own_claim: bool = False
    ) -> Result:
        """Return the judge's verdict on an untrusted export.

        With `is_own_claim`, the exported theorem need not state `problem`.
        """
        if len(export) > MAX_EXPORT_BYTES:
            text = f"The proof term is over {MAX_EXPORT_BYTES >> 20} MB"
            return Result.from_failure(0, "size", text)
        try:
            msgspec.json.decode(export, type=msgspec.Raw)
            request = {"export": msgspec.Raw(export.replace(b"\n", b" ")), "own": is_own_claim}
            encoded = await self._judges.send_request(problem, request, self.options.seconds)
        except msgspec.DecodeError, RecursionError:
            return Result.from_failure(0, "malformed_export", "the export is not JSON")
        except ProcessDiedError as error:
            return Result.from_failure(0, error.reason, f"While judging, {error}")
        return decode_judge_reply(encoded).to_result()

    async def _run_submission(
        self, kind: str, problem: Problem, submission: Submission, limit: int, with_messages: bool
    ) -> Result:
        submission = submission.normalise_line_ends()
        has_own_statement = submission.statement is not None
        statement = terminate_statement(
            problem.statement if submission.statement is None else submission.statement
        )
        parts: list[tuple[Part, str]] = [
            ("lemmas", submission.lemmas + "\n"),
            ("statement", statement + " := "),
            ("proof", submission.proof),
        ]
        if sum(len(text) for _, text in parts) > MAX_SUBMISSION_LENGTH:
            return Result.from_oversized_text()
        await self._freshness.require_fresh(problem.source.imports)
        key = self._shared.compute_key(kind, problem.id, submission, limit)

        async def compute_result(full_messages: bool) -> Result:
            request = {
                "ask": kind,
                "lemmas": submission.lemmas,
                "proof": submission.proof,
                "own_statement": statement if has_own_statement else None,
                "limit": limit,
                "key": key,
                "full_messages": full_messages,
            }
            return await self._send_submission(problem, request, parts)

        return await self._get_result(key, compute_result, with_messages)

    async def _send_submission(
        self, problem: Problem, request: dict[str, Any], parts: list[tuple[Part, str]]
    ) -> Result:
        limit = request["limit"]
        try:
            encoded = await self.workers.send_request(problem, request, self.options.seconds)
            reply = decode_worker_reply(encoded)
        except ProcessDiedError as error:
            return Result.from_failure(limit, error.reason, str(error))
        except (RequestRefusedError, msgspec.MsgspecError) as error:
            return Result.from_failure(limit, "crash", str(error)[:300])
        if request["ask"] != "check" or not reply.has_proof(limit):
            return reply.to_result(parts, limit, request["full_messages"])
        is_own_claim = request["own_statement"] is not None
        verdict = await self.judge_export(problem, bytes(reply.export), is_own_claim)
        verdict = msgspec.structs.replace(verdict, heartbeats=reply.get_cost(limit))
        if verdict.axioms is None:
            return verdict
        return msgspec.structs.replace(
            verdict, theorem=reply.name, lemmas=reply.lemmas, depth=reply.depth
        )

    async def _get_result(
        self, key: bytes, compute_result: Callable[[bool], Awaitable[Result]], with_messages: bool
    ) -> Result:
        """`compute_result` takes whether to format all messages in full."""

        async def compute_value(full_messages: bool = False) -> tuple[bytes, bool]:
            result = await compute_result(full_messages)
            return msgspec.json.encode(result), result.reason not in LOAD_DEPENDENT_REASONS

        result = decode_result(await self._shared.get_or_compute(key, compute_value))
        if not with_messages or result.reason in LOAD_DEPENDENT_REASONS or result.reason == "stack":
            return result
        value = await self._shared.get_or_compute(key + b"full", lambda: compute_value(True))
        messages = decode_result(value).messages
        if result.messages and not any(message.severity == "error" for message in messages):
            messages = result.messages + messages  # The error is the judge's.
        return msgspec.structs.replace(result, messages=messages)
