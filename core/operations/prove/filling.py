"""Tries an agent on each hole of a file, and keeps the proofs that plain `lean` accepts there."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from ....trusted_lean import plain
from ....trusted_lean.problem import Problem
from ...agents.attempt import AttemptRunner
from ...agents.solve_handler import StepObserver
from ...agents.workspace import Workspace
from ...concurrency import run_concurrently
from ...config.attempt import AttemptConfig
from ...config.settings import Settings
from ...errors import InputError
from ...lean_file import normalise_source
from ...llm.gateway import reply_without_model
from ...tasks.task import Task
from .holes import Hole, Span, find_holes
from .minimization import convert_to_script, minimize_proof
from .splicing import apply_replacements, list_replacements

type _Position = tuple[int, int]
"""A 1-based line and a 0-based column, as in Lean's diagnostics."""


@dataclass
class HoleReport:
    """The result for one `sorry`."""

    line: int
    column: int
    proof: str | None = None
    reason: str = ""
    """Why the hole is still open."""


@dataclass(eq=False)
class _HoleJob:
    hole: Hole
    report: HoleReport
    candidates: list[str] = field(default_factory=list)
    """The replacements that have not failed to compile. The first is the current one."""
    depends_on_sorry: bool = False
    """Whether a step was rejected because it used a declaration with an open hole."""


def _get_position(text: str, offset: int) -> _Position:
    line = text.count("\n", 0, offset) + 1
    column = offset - text.rfind("\n", 0, offset) - 1
    return line, column


def _get_replacements(jobs: Sequence[_HoleJob]) -> dict[Span, str]:
    return {job.hole.span: job.candidates[0] for job in jobs if job.candidates}


def _locate_replacements(text: str, jobs: Sequence[_HoleJob]) -> list[tuple[_Position, _HoleJob]]:
    """The position in the filled text from which errors are attributed to each replacement.

    That is the start of the command for its first replacement, and otherwise that of the hole."""
    filled_text = apply_replacements(text, _get_replacements(jobs))
    locations = []
    offset_shift = 0
    previous_command_span = None
    for job in jobs:
        if not job.candidates:
            continue
        start, end = job.hole.span
        command_span = job.hole.command_span
        offset = start if command_span == previous_command_span else command_span[0]
        locations.append((_get_position(filled_text, offset + offset_shift), job))
        offset_shift += len(job.candidates[0]) - (end - start)
        previous_command_span = command_span
    return locations


def _attribute_errors(
    text: str, jobs: Sequence[_HoleJob], errors: Sequence[plain.Diagnostic]
) -> dict[_HoleJob, str]:
    """The first error of each job whose replacement is the last to precede an error.

    Raises `InputError` for an error that precedes every replacement."""
    locations = _locate_replacements(text, jobs)
    messages: dict[_HoleJob, str] = {}
    for error in errors:
        message = error.data.partition("\n")[0]
        error_position = (error.pos.line, error.pos.column)
        preceding_jobs = [job for position, job in locations if position <= error_position]
        if not preceding_jobs:
            raise InputError(
                f"Line {error.pos.line} does not compile: {message}. Correct it first."
            )
        messages.setdefault(preceding_jobs[-1], message)
    return messages


class HoleFiller:
    """`done` and `total` count the attempts on holes, for a progress display."""

    def __init__(self, runner: AttemptRunner, agent: Workspace, settings: Settings) -> None:
        self._runner = runner
        self._agent = agent
        self._settings = settings
        self._semaphore = asyncio.Semaphore(settings.concurrency)
        self.done_count = 0
        self.total_count = 0

    async def fill_holes(self, file_text: str) -> tuple[str, list[HoleReport]]:
        """`file_text` with the proofs in it, and a report on each hole.

        A hole that depends on an open hole is retried after an earlier one is closed."""
        text = normalise_source(file_text)
        jobs = []
        for hole in await find_holes(self._runner.verifier, text):
            line, column = _get_position(text, hole.span[0])
            jobs.append(_HoleJob(hole, HoleReport(line, column)))
        reports = [job.report for job in jobs]
        while jobs:
            self.total_count += len(jobs)
            await run_concurrently(self._attempt_hole(text, job) for job in jobs)
            await self._discard_failing_candidates(text, jobs)
            file_text = apply_replacements(file_text, _get_replacements(jobs))
            text = normalise_source(file_text)
            for job in jobs:
                if job.candidates:
                    job.report.proof = job.candidates[0].strip()
                    job.report.reason = ""
            jobs = await self._create_retry_jobs(text, jobs, reports)
        return file_text, reports

    async def _create_retry_jobs(
        self, filled_text: str, jobs: Sequence[_HoleJob], reports: Sequence[HoleReport]
    ) -> list[_HoleJob]:
        """A job for each open hole that depends on a `sorry` and follows a newly closed hole."""
        first_closed_span = min(_get_replacements(jobs), default=None)
        if first_closed_span is None:
            return []
        retry_reports = [
            job.report for job in jobs if job.depends_on_sorry and job.hole.span > first_closed_span
        ]
        if not retry_reports:
            return []
        open_holes = await find_holes(self._runner.verifier, filled_text)
        open_reports = [report for report in reports if not report.proof]
        return [
            _HoleJob(hole, report)
            for hole, report in zip(open_holes, open_reports, strict=False)
            if report in retry_reports
        ]

    async def _attempt_hole(self, text: str, job: _HoleJob) -> None:
        """Set the job's candidates if the agent proves every goal, and otherwise its reason."""
        goals = job.hole.goals
        if goals and all(goal.proposition for goal in goals.values()):
            async with self._semaphore:
                if scripts := await self._prove_goals(job):
                    job.candidates = list_replacements(text, job.hole, scripts)
        else:
            job.report.reason = "It does not stand for a proof"
        self.done_count += 1

    async def _prove_goals(self, job: _HoleJob) -> list[str] | None:
        """A minimised tactic script for each goal of the hole, or None at the first failure."""
        scripts = []
        for problem in job.hole.goals:
            if not (script := await self._prove_goal(problem, job)):
                return None
            scripts.append(script)
        return scripts

    async def _prove_goal(self, problem: Problem, job: _HoleJob) -> str | None:
        task = Task("hole", problem, split="train", level=1, domain="")
        config = AttemptConfig(self._settings)
        attempt = await self._runner.run_attempt(
            self._agent, task, config, reply_without_model, StepObserver()
        )
        if not attempt.solved:
            job.report.reason = attempt.message
            job.depends_on_sorry = "sorry" in attempt.errors
            return None
        script = convert_to_script(attempt.proof, attempt.lemmas)
        heartbeat_limit = self._settings.task_heartbeats
        return await minimize_proof(self._runner.verifier, problem, script, heartbeat_limit)

    async def _discard_failing_candidates(self, text: str, jobs: Sequence[_HoleJob]) -> None:
        """Drop each current candidate that causes an error, until the filled text compiles."""
        launch = self._runner.verifier.launch
        while replacements := _get_replacements(jobs):
            errors = await plain.compile_file(launch, apply_replacements(text, replacements))
            if not errors:
                return
            for job, message in _attribute_errors(text, jobs, errors).items():
                job.report.reason = f"Its proof does not fit the file: {message}"
                del job.candidates[0]
