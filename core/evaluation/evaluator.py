"""Runs attempts for one branch: each is reserved, recorded and charged once."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

import msgspec

from ...sessions.activity import Evaluation
from ...sessions.recorder import Recorder
from ...sessions.records import Attempt, Charge, Event, Reply, Step
from ...sessions.session import Session
from ..agents import protocol
from ..agents.attempt import AttemptRunner, create_smoke_task
from ..agents.solve_handler import StepObserver
from ..agents.workspace import Workspace
from ..concurrency import run_concurrently
from ..config.attempt import AttemptConfig
from ..tasks.task import Task
from .charging import ChargeLog, build_attempt_key
from .model_access import ModelAccess

type ProgressDisplay = Callable[[Callable[[], list[Evaluation]]], AbstractContextManager[None]]
"""Given `Evaluator.get_progress`, displays the progress for the duration of a `with` block."""


class Evaluator(StepObserver):
    def __init__(
        self,
        *,
        session: Session,
        recorder: Recorder,
        runner: AttemptRunner,
        models: ModelAccess,
        charges: ChargeLog | None,
        branch: str,
        concurrency: int,
        original: Session | None,
    ) -> None:
        """Without `charges`, heartbeats are not charged. Model calls always are.

        `original` is the session that is being replayed, if any.
        """
        self._session = session
        self._recorder = recorder
        self._runner = runner
        self._models = models
        self._charges = charges
        self._branch = branch
        self._original = original
        self._attempt_slots = asyncio.Semaphore(concurrency)
        self._evaluations: dict[int, Evaluation] = {}
        self.unpaused = asyncio.Event()
        self.unpaused.set()

    async def before_step(self, number: int, call: protocol.Call) -> protocol.Call | Reply:
        await self.unpaused.wait()
        return call

    async def after_step(self, step: Step) -> None:
        self._recorder.enqueue_records(step)

    def get_progress(self) -> list[Evaluation]:
        """Return a copy of each running evaluation's counts. Any thread may call it."""
        return [
            msgspec.structs.replace(evaluation, running=evaluation.running.copy())
            for evaluation in self._evaluations.copy().values()
        ]

    async def evaluate_tasks(
        self,
        agent: Workspace,
        tasks: Sequence[Task],
        config: AttemptConfig,
        purpose: str,
        search_name: str = "",
    ) -> dict[str, Attempt]:
        """Return the attempts by task id. An attempt that the session stores is not run again.

        The branch is charged for an attempt once, and so is each search that requests it.
        """
        evaluation = Evaluation(
            branch=self._branch,
            agent=agent.id,
            purpose=purpose,
            total=len(tasks),
            done=0,
            solved=0,
            running={},
        )

        async def evaluate_task(task: Task) -> Attempt:
            async with self._attempt_slots:
                attempt = await self._load_or_run(agent, task, config, search_name, evaluation)
            evaluation.done += 1
            evaluation.solved += attempt.solved
            return attempt

        self._evaluations[id(evaluation)] = evaluation
        try:
            self._runner.verifier.fingerprint.require_unchanged()
            attempts = await run_concurrently(map(evaluate_task, tasks))
            if len(tasks) > 1:
                await self._models.require_complete_replies()
            return {attempt.task: attempt for attempt in attempts}
        finally:
            del self._evaluations[id(evaluation)]

    async def run_smoke_test(
        self, agent: Workspace, template: Task, config: AttemptConfig, search_name: str = ""
    ) -> Attempt:
        """Run `agent` on a trivial task that has the imports of `template`."""
        task = create_smoke_task(template)
        attempts = await self.evaluate_tasks(agent, [task], config, "smoke", search_name)
        return attempts[task.id]

    async def _load_or_run(
        self,
        agent: Workspace,
        task: Task,
        config: AttemptConfig,
        search_name: str,
        evaluation: Evaluation,
    ) -> Attempt:
        stored = self._session.find_last(Attempt, agent=agent.id, terms=config.key, task=task.id)
        if self._charges is None:
            attempt = stored or await self._run_attempt(agent, task, config, evaluation)
            await self._recorder.commit_records(attempt)
            return attempt
        charge_key = build_attempt_key(search_name, agent.id, config.key, task.id)
        if stored and self._charges.is_charged(charge_key):
            return stored
        await self.unpaused.wait()
        async with self._charges.reserve_heartbeats(config.settings.task_heartbeats):
            attempt = stored or await self._run_attempt(agent, task, config, evaluation)
            charge = Charge(
                self._branch, charge_key, evaluation.purpose, attempt.heartbeats, search=search_name
            )
            await self._recorder.commit_records(attempt, charge)
        return attempt

    async def _run_attempt(
        self, agent: Workspace, task: Task, config: AttemptConfig, evaluation: Evaluation
    ) -> Attempt:
        evaluation.running[task.name] = time.time()
        try:
            ask_model = self._models.create_solver_caller(config, evaluation.purpose)
            attempt = await self._runner.run_attempt(
                agent, task, config, ask_model, self, smoke=evaluation.purpose == "smoke"
            )
        finally:
            evaluation.running.pop(task.name, None)
        if attempt.solved:
            self._runner.verifier.fingerprint.require_unchanged()
        return self._prefer_original(attempt)

    def _prefer_original(self, attempt: Attempt) -> Attempt:
        """A replay continues from the original's attempt, since Lean's costs vary slightly."""
        if self._original is None:
            return attempt
        key = {"agent": attempt.agent, "terms": attempt.terms, "task": attempt.task}
        original_attempt = self._original.find_last(Attempt, **key)
        if original_attempt and original_attempt.solved != attempt.solved:
            self._recorder.enqueue_records(Event(self._branch, "mismatch", key))
        return original_attempt or attempt
