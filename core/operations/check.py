"""Verifies submissions concurrently, and reports the results in input order."""

import asyncio
import dataclasses
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from ...trusted_lean.certificate import build_certificate, get_certificate_name
from ...trusted_lean.errors import InfrastructureError, InvalidTaskError
from ...trusted_lean.options import VerifierOptions
from ...trusted_lean.problem import Problem, Submission, compute_digest
from ...trusted_lean.results import Outcome, Result
from ...trusted_lean.toolchain import Notify
from ...trusted_lean.verifier import Verifier, prepare_launch
from .. import atomic
from ..config.settings import Settings
from ..errors import InputError
from ..jsonl import read_rows

_PENDING_CHECKS_PER_WORKER = 32


class Case(msgspec.Struct):
    """A statement, and the proof to verify against it."""

    statement: str
    proof: str
    id: str | int | None = None
    header: str | None = None
    lemmas: str | None = None

    @property
    def problem(self) -> Problem:
        return Problem.from_header(self.header or "", self.statement)

    @property
    def submission(self) -> Submission:
        return Submission(self.proof, self.lemmas or "")


class CaseReport(msgspec.Struct, omit_defaults=True):
    """A line of `leanevo check --json`."""

    id: str | int | None
    verdict: Outcome
    reason: str
    """`kind` and Lean's first error. Empty for a solve."""
    kind: str
    heartbeats: int
    axioms: tuple[str, ...] | None
    toolchain: str
    certificate: Path | None = None


@dataclasses.dataclass(frozen=True)
class CheckOptions:
    heartbeat_limit: int
    use_cache: bool
    certificate_directory: Path | None


@dataclasses.dataclass(frozen=True)
class CheckSummary:
    case_count: int
    solved_count: int
    has_infrastructure_faults: bool


def build_verifier_options(values: Mapping[str, Any], *, use_cache: bool) -> VerifierOptions:
    """The verifier's options under the settings `values`. Raises `InputError` for invalid ones."""
    return dataclasses.replace(Settings.from_values(values).verifier_options, cache=use_cache)


def check_file(
    path: Path,
    values: Mapping[str, Any],
    options: CheckOptions,
    notify: Notify,
    on_report: Callable[[CaseReport], None],
) -> CheckSummary:
    """Verify the JSON lines of `path` under the settings `values`. `on_report` gets each result."""
    verifier_options = build_verifier_options(values, use_cache=options.use_cache)
    cases = read_cases(path)
    launch = prepare_launch(verifier_options, notify)
    toolchain = str(launch.programs.toolchain)
    lean_options = launch.programs.project.options

    async def report_cases() -> list[Outcome]:
        outcomes = []
        async with Verifier(launch, verifier_options) as verifier:
            async for case, result in check_all(verifier, cases, options.heartbeat_limit):
                report = _build_report(case, result, toolchain)
                if options.certificate_directory and result.outcome is Outcome.SOLVED:
                    report.certificate = write_certificate(
                        options.certificate_directory, case, result, toolchain, lean_options
                    )
                on_report(report)
                outcomes.append(result.outcome)
        return outcomes

    outcomes = asyncio.run(report_cases())
    return CheckSummary(
        case_count=len(outcomes),
        solved_count=outcomes.count(Outcome.SOLVED),
        has_infrastructure_faults=Outcome.INFRASTRUCTURE_FAULT in outcomes,
    )


def _build_report(case: Case, result: Result, toolchain: str) -> CaseReport:
    return CaseReport(
        id=case.id,
        verdict=result.outcome,
        reason=f"{result.reason}: {result.headline}" if result.reason else "",
        kind=result.reason,
        heartbeats=result.heartbeats,
        axioms=result.axioms,
        toolchain=toolchain,
    )


def read_cases(path: Path) -> list[Case]:
    """The cases of a JSON lines file. The id of a case defaults to its line number."""
    cases = []
    for line_number, case in read_rows(path, Case):
        if case.id is None:
            case.id = line_number
        cases.append(case)
    if not cases:
        raise InputError(f"{path} holds no submissions. Give one JSON object a line.")
    return cases


async def _check_case(
    verifier: Verifier, problem: Problem, submission: Submission, heartbeat_limit: int
) -> Result:
    try:
        return await verifier.check_submission(problem, submission, heartbeat_limit)
    except InvalidTaskError as error:
        return Result.from_failure(0, "invalid_task", str(error))
    except InfrastructureError as error:
        return Result.from_failure(0, "infrastructure", str(error))


def _sort_by_imports(problems: Sequence[Problem]) -> list[int]:
    """Return the indexes of `problems`, grouped by imports in order of first appearance."""
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, problem in enumerate(problems):
        groups[problem.source.imports].append(index)
    return list(chain.from_iterable(groups.values()))


async def check_all(
    verifier: Verifier, cases: Sequence[Case], heartbeat_limit: int
) -> AsyncIterator[tuple[Case, Result]]:
    """Yield each case with its result, in order. An invalid task is a result, and not an error.

    Cases with the same imports are checked together, since a Lean process serves only one list.
    """
    problems = [case.problem for case in cases]
    unstarted = deque(_sort_by_imports(problems))
    max_pending = _PENDING_CHECKS_PER_WORKER * verifier.options.workers
    pending: deque[tuple[int, asyncio.Task[Result]]] = deque()
    results: dict[int, Result] = {}
    try:
        for index, case in enumerate(cases):
            while index not in results:
                while unstarted and len(pending) < max_pending:
                    next_index = unstarted.popleft()
                    submission = cases[next_index].submission
                    check = _check_case(verifier, problems[next_index], submission, heartbeat_limit)
                    pending.append((next_index, asyncio.create_task(check)))
                oldest_index, task = pending[0]
                results[oldest_index] = await task
                pending.popleft()
            yield case, results.pop(index)
    finally:
        remaining_tasks = [task for _, task in pending]
        for task in remaining_tasks:
            task.cancel()
        await asyncio.gather(*remaining_tasks, return_exceptions=True)


def write_certificate(
    directory: Path,
    case: Case,
    result: Result,
    toolchain: str,
    lean_options: Sequence[tuple[str, str]] = (),
) -> Path:
    """Return the certificate's path, which is numbered if a different file has its name."""
    text = build_certificate(
        case.problem, case.submission, result.theorem, result.axioms or (), toolchain, lean_options
    )
    path = first_path = directory / get_certificate_name(str(case.id), compute_digest(text))
    directory.mkdir(parents=True, exist_ok=True)
    copy_number = 1
    while True:
        try:
            atomic.create_file(path, text.encode())
        except FileExistsError:
            copy_number += 1
            path = first_path.with_stem(f"{first_path.stem}-{copy_number}")
        else:
            return path
