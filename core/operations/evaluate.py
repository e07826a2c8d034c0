"""Evaluates one agent outside evolution. Overlap with the session's tasks is reported apart."""

import uuid
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import msgspec

from ...sessions.records import Attempt
from ...sessions.session import Session
from ...trusted_lean.toolchain import Notify
from .. import branches
from ..agents.workspace import Workspace
from ..config.attempt import AttemptConfig
from ..config.settings import Settings
from ..engine.services import SessionServices
from ..engine.verifier_history import record_verifier
from ..errors import InputError
from ..evaluation.evaluator import ProgressDisplay
from ..task_sources import specs
from ..tasks import held_out, stored
from ..tasks.identity import compute_identities
from ..tasks.splits import get_first_split, group_splits
from ..tasks.task import Task
from .run import run_with_services

_OVERLAP_SPLITS = ("train", "validation")


@dataclass(frozen=True)
class EvaluationRequest:
    agent_name: str
    task_specs: Sequence[str] = ()
    """Empty for the session's held-out split."""
    is_fresh: bool = False
    """Reuse no earlier attempt or model reply."""
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """Settings for this evaluation only."""


class SolveCount(msgspec.Struct, frozen=True):
    solved: int
    total: int


class TaskResult(msgspec.Struct, frozen=True):
    name: str
    split: str
    """The session's split that has the same statement, or `outside`."""
    outcome: str
    proof: str


class EvaluationReport(msgspec.Struct, frozen=True):
    agent: str
    solved: int
    total: int
    overlap: dict[str, SolveCount]
    """By split, the tasks that the session trains or validates on."""
    unseen: SolveCount
    invalid: int
    """The number of tasks that do not elaborate. They count as unsolved."""
    heartbeats: int
    tokens: int
    held_out_evaluation_count: int = msgspec.field(name="held_out_looks")
    tasks: list[TaskResult]


def _count_solves(results: Sequence[TaskResult]) -> SolveCount:
    return SolveCount(sum(result.outcome == "solved" for result in results), len(results))


def _build_report(
    session: Session, agent_id: str, tasks: Sequence[Task], attempts: Mapping[str, Attempt]
) -> EvaluationReport:
    stored_splits = group_splits(stored.load_stored_tasks(session).values())
    identities = compute_identities([task.problem for task in tasks])
    results = []
    for task, identity in zip(tasks, identities, strict=True):
        split = get_first_split(stored_splits, identity) or stored.OUTSIDE
        attempt = attempts[task.id]
        results.append(TaskResult(task.name, split, attempt.outcome, attempt.proof))
    overlap = {}
    for split_name in _OVERLAP_SPLITS:
        split_results = [result for result in results if result.split == split_name]
        overlap[split_name] = _count_solves(split_results)
    return EvaluationReport(
        agent=agent_id,
        solved=sum(attempt.solved for attempt in attempts.values()),
        total=len(tasks),
        overlap=overlap,
        unseen=_count_solves([result for result in results if result.split not in overlap]),
        invalid=sum(attempt.reason == "invalid_task" for attempt in attempts.values()),
        heartbeats=sum(attempt.heartbeats for attempt in attempts.values()),
        tokens=sum(attempt.tokens for attempt in attempts.values()),
        held_out_evaluation_count=held_out.count_evaluations(session),
        tasks=results,
    )


async def evaluate_agent(
    services: SessionServices,
    branch: str,
    agent: Workspace,
    config: AttemptConfig,
    tasks: Sequence[Task] = (),
    show_progress: ProgressDisplay = lambda _: nullcontext(),
) -> EvaluationReport:
    """Evaluate `agent` on `tasks`, by default the held-out split. No heartbeats are charged."""
    session = services.session
    tasks = tasks or list(stored.load_stored_tasks(session, split="held-out").values())
    if not tasks:
        raise InputError(f"{session.name} has no held-out tasks. Name some with --tasks.")
    await record_verifier(session, services.recorder, services.verifier)
    await services.create_model_access(branch).require_solver_caps(config.settings)
    task_records = stored.to_records(tasks, outside=True)
    await services.recorder.commit_records(agent.agent_record, *task_records)
    held_out.record_evaluation(session, branch, agent.id, tasks)
    evaluator = services.create_evaluator(branch, config.settings, is_metered=False)
    with show_progress(evaluator.get_progress):
        attempts = await evaluator.evaluate_tasks(agent, tasks, config, "eval")
    return _build_report(session, agent.id, tasks, attempts)


def _load_requested_tasks(
    session: Session, task_specs: Sequence[str], settings: Settings, notify: Notify
) -> Sequence[Task]:
    if not task_specs:
        return ()
    stored_splits = group_splits(stored.load_stored_tasks(session).values())
    return specs.load_tasks(task_specs, settings, notify, stored_splits)


def run_evaluation(
    session: Session,
    branch: str,
    request: EvaluationRequest,
    notify: Notify,
    show_progress: ProgressDisplay,
) -> EvaluationReport:
    """Resolve `request`, start Lean, and evaluate the agent."""
    settings = branches.get_settings(session, branch).with_values(request.overrides)
    agent = branches.resolve_agent(session, branch, request.agent_name)
    tasks = _load_requested_tasks(session, request.task_specs, settings, notify)
    config = AttemptConfig(settings, uuid.uuid4().hex if request.is_fresh else "")
    return run_with_services(
        session,
        settings,
        notify,
        lambda services: evaluate_agent(services, branch, agent, config, tasks, show_progress),
    )
