"""Steps through one attempt, either recorded or live with changes. It never affects a score."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from ...sessions.records import Attempt, Reply, Step
from ...sessions.session import Session
from ...trusted_lean.results import Message
from ...trusted_lean.toolchain import Notify
from ...trusted_lean.verifier import GoalPath
from .. import branches
from ..agent_runtime.goal_view import format_goal
from ..agents import protocol
from ..agents.attempt import AttemptRunner, create_smoke_task
from ..agents.solve_handler import StepObserver, send_lean_request
from ..agents.workspace import Workspace
from ..config.attempt import AttemptConfig
from ..engine.services import SessionServices
from ..evaluation.model_access import ModelAccess
from ..tasks import held_out, stored
from ..tasks.task import Task
from .interactive import Target, open_local_services
from .run import run_with_services

EDITABLE_CALLS = ("run", "check", "sketch", "ask")
ALL_STEPS = 10**9
"""A step count that no attempt reaches."""
_MAX_DISPLAYED_GOALS = 8


@dataclass(frozen=True)
class StepDetail:
    """Lean's untruncated response to a step."""

    messages: tuple[Message, ...] = ()
    goal: str = ""
    goals_left: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class StepChange:
    step_index: int
    text: str
    """Replaces the step's tactic, proof or model reply."""


class StepReport(msgspec.Struct, frozen=True):
    is_live: bool = msgspec.field(name="live")
    steps: list[Step]
    verdict: Attempt
    is_held_out: bool = msgspec.field(name="held_out")


def rebuild_lean_call(step: Step) -> protocol.LeanCall | None:
    """Return the call that `step` records, or None if it was not a call to Lean."""
    arguments = {name: value for name, value in step.arguments.items() if name != "opened"}
    match step.call:
        case "run":
            return protocol.Run(arguments.get("goal", 0), step.sent, arguments["limit"])
        case "check":
            return protocol.Check(step.sent, **arguments)
        case "sketch":
            return protocol.Sketch(step.sent, **arguments)
    return None


class AttemptStepper(StepObserver):
    def __init__(
        self,
        *,
        session: Session,
        runner: AttemptRunner,
        models: ModelAccess,
        branch: str,
        agent: Workspace,
        task: Task,
        config_key: str = "",
    ) -> None:
        """`config_key` selects the recorded attempt. By default it is the branch's."""
        self._session = session
        self._runner = runner
        self._models = models
        self._branch = branch
        self._config = AttemptConfig(branches.get_settings(session, branch))
        self.agent = agent
        self.task = task
        key = {"agent": agent.id, "terms": config_key or self._config.key, "task": task.id}
        self.verdict: Attempt | None = session.find_last(Attempt, **key)
        self.steps: list[Step] = session.list_records(Step, **key) if self.verdict else []
        self.changes: dict[int, str] = {}
        """By step index, the user's replacement for a tactic, a proof or a model reply."""
        self.is_live = self.verdict is None
        self.is_held_out = held_out.is_held_out(session, task)
        self._is_evaluation_counted = False
        self._live_attempt: asyncio.Task[None] | None = None
        self._allowed_step_count = 0
        self._step_condition = asyncio.Condition()

    async def before_step(self, number: int, call: protocol.Call) -> protocol.Call | Reply:
        async with self._step_condition:
            await self._step_condition.wait_for(lambda: number < self._allowed_step_count)
        text = self.changes.get(number)
        if text is None:
            return call
        if isinstance(call, protocol.Ask):
            return Reply(key="", model="", text=text, problem="", tokens=0, usd=0.0)
        if isinstance(call, protocol.Run):
            return msgspec.structs.replace(call, tactics=text)
        return msgspec.structs.replace(call, proof=text) if hasattr(call, "proof") else call

    async def after_step(self, step: Step) -> None:
        async with self._step_condition:
            self.steps[step.number :] = [step]
            self._step_condition.notify_all()

    async def run_to_step(self, step_count: int) -> None:
        """Run a live attempt until it has taken `step_count` steps, or has its verdict."""
        if not self.is_live and not self._is_evaluation_counted:
            self._count_held_out_evaluation()
        if self.verdict or len(self.steps) >= step_count:
            return
        attempt = self._live_attempt or asyncio.create_task(self._run_live_attempt())
        self._live_attempt = attempt
        waiter = asyncio.create_task(self._allow_and_await_steps(step_count))
        try:
            await asyncio.wait([waiter, attempt], return_when=asyncio.FIRST_COMPLETED)
        finally:
            waiter.cancel()
        if attempt is self._live_attempt and attempt.done():
            self._live_attempt = None
            attempt.result()

    async def find_next_error(self, start_index: int) -> int:
        """Return the index of the first failed step after `start_index`, or the number of steps."""
        index = start_index
        while True:
            index += 1
            await self.run_to_step(index + 1)
            if index >= len(self.steps) or self.steps[index].error:
                return min(index, len(self.steps))

    async def rerun_from_step(self, step_index: int = 0, text: str | None = None) -> None:
        """Run live up to `step_index`, replacing its text if given. Later changes are dropped."""
        await self.aclose()
        self.changes = {index: old for index, old in self.changes.items() if index < step_index}
        if text is not None:
            self.changes[step_index] = text
        self.is_live = True
        self.verdict = None
        self.steps = []
        self._allowed_step_count = 0
        await self.run_to_step(step_index + 1)

    async def aclose(self) -> None:
        """Cancel the live attempt, if one is running."""
        if attempt := self._live_attempt:
            self._live_attempt = None
            attempt.cancel()
            await asyncio.gather(attempt, return_exceptions=True)

    async def get_step_detail(self, step_index: int, tactics: str | None = None) -> StepDetail:
        """Return the detail of a step, or of running `tactics` on that step's goal."""
        step = self.steps[step_index] if step_index < len(self.steps) else None
        path = self._build_goal_path(step.arguments.get("goal", 0) if step else 0)
        budget = self._config.settings.task_heartbeats
        call = rebuild_lean_call(step) if step else None
        if tactics is not None:
            call = protocol.Run(0, tactics, budget)
        if call is None:
            return StepDetail(goal=await self._format_goal_at(path))
        result = await send_lean_request(
            self._runner.verifier, self.task.problem, call, path, budget, full_messages=True
        )
        if isinstance(call, protocol.Run):
            move = (call.tactics, min(call.limit, budget))
            indices = range(min(result.goals, _MAX_DISPLAYED_GOALS))
            goals_left = [await self._format_goal_at((*path, (move, index))) for index in indices]
        else:
            goals_left = [hole.signature.strip() for hole in result.holes]
        return StepDetail(result.messages, await self._format_goal_at(path), goals_left)

    def _count_held_out_evaluation(self) -> None:
        held_out.record_evaluation(self._session, self._branch, self.agent.id, [self.task])
        self._is_evaluation_counted = True

    async def _run_live_attempt(self) -> None:
        await self._models.require_solver_caps(self._config.settings)
        ask_model = self._models.create_solver_caller(self._config, "stepping")
        self._count_held_out_evaluation()
        self.verdict = await self._runner.run_attempt(
            self.agent, self.task, self._config, ask_model, self
        )

    async def _allow_and_await_steps(self, step_count: int) -> None:
        async with self._step_condition:
            self._allowed_step_count = step_count
            self._step_condition.notify_all()
            await self._step_condition.wait_for(lambda: len(self.steps) >= step_count)

    def _build_goal_path(self, goal_id: int) -> GoalPath:
        """Return the tactics that lead from the task's goal, whose id is 0, to `goal_id`."""
        if goal_id == 0:
            return ()
        earlier_steps = [
            step for step in self.steps if step.arguments.get("opened", goal_id + 1) <= goal_id
        ]
        opening_step = earlier_steps[-1]
        arguments = opening_step.arguments
        limit = min(arguments["limit"], self._config.settings.task_heartbeats)
        segment = ((opening_step.sent, limit), goal_id - arguments["opened"])
        return (*self._build_goal_path(arguments.get("goal", 0)), segment)

    async def _format_goal_at(self, path: GoalPath) -> str:
        reply = await self._runner.verifier.query_worker(self.task.problem, "goal", path=path[::-1])
        return format_goal(msgspec.json.decode(reply)) if reply != b"null" else ""


def _load_task(session: Session, task_id: str) -> Task:
    """An id that names no stored task is that of the smoke test."""
    if tasks := stored.load_stored_tasks(session, id=task_id):
        return tasks[task_id]
    return create_smoke_task(next(iter(stored.load_stored_tasks(session).values())))


def _create_stepper(
    services: SessionServices, branch: str, agent: Workspace, task_id: str, config_key: str = ""
) -> AttemptStepper:
    return AttemptStepper(
        session=services.session,
        runner=services.runner,
        models=services.create_model_access(branch),
        branch=branch,
        agent=agent,
        task=_load_task(services.session, task_id),
        config_key=config_key,
    )


@asynccontextmanager
async def open_stepper(
    session_directory: Path,
    branch: str,
    sandbox: bool,
    agent: Workspace,
    task_id: str,
    config_key: str,
) -> AsyncIterator[AttemptStepper]:
    """Yield a stepper with its own Lean worker, for use inside a running event loop."""
    async with (
        open_local_services(session_directory, branch, sandbox) as services,
        aclosing(_create_stepper(services, branch, agent, task_id, config_key)) as stepper,
    ):
        yield stepper


def run_all_steps(
    session: Session, target: Target, force_live: bool, change: StepChange | None, notify: Notify
) -> StepReport:
    """Return a whole attempt. It runs live if it is not recorded, or `force_live` or `change`."""

    async def run_stepper(services: SessionServices) -> StepReport:
        assert target.task_id is not None
        stepper = _create_stepper(services, target.branch, target.agent, target.task_id)
        if change:
            await stepper.rerun_from_step(change.step_index, change.text)
        elif force_live:
            await stepper.rerun_from_step()
        await stepper.run_to_step(ALL_STEPS)
        assert stepper.verdict
        return StepReport(stepper.is_live, stepper.steps, stepper.verdict, stepper.is_held_out)

    report = run_with_services(session, target.settings, notify, run_stepper)
    if report.is_held_out:
        notify(held_out.NOTICE)
    return report
