"""One run of an experiment: evolves a session, and measures agents on its held-out split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec

from ....sessions.directories import DATABASE_NAME, hold_engine_lock
from ....sessions.queries.reports import count_invalid_tasks
from ....sessions.records import Attempt, Event, Generation
from ....sessions.session import Session
from ....trusted_lean.toolchain import Notify
from ... import branches
from ...agents.workspace import Workspace
from ...branches import MAIN_BRANCH
from ...budget import Spend, get_spend
from ...config.attempt import AttemptConfig
from ...engine.services import SessionServices
from ...errors import InputError, ServiceError
from ...reports.branch_state import get_branch_state
from ...tasks import held_out, stored
from ..evaluate import evaluate_agent
from ..run import evolve_branch, open_or_create_session, run_with_services
from .arms import Arm
from .report import EvolvedScore, HeldOutScore, Measurement
from .task_sets import TaskSets

MAX_GENERATIONS = 1000


@dataclass(frozen=True)
class RunResult:
    best: Measurement
    baselines: dict[str, Measurement]
    """By the name of the arm."""
    cost: int
    task_origins: list[str]


def _get_total_cost(spend: Spend | Generation) -> int:
    return spend.heartbeats + spend.tokens


def _needs_another_generation(generations: Sequence[Generation], target_cost: int) -> bool:
    """Return whether one more generation, costing as much as the last, ends nearer the target."""
    if len(generations) < 2:
        return True
    current_cost = _get_total_cost(generations[-1])
    next_cost = 2 * current_cost - _get_total_cost(generations[-2])
    is_nearer = next_cost - target_cost < target_cost - current_cost
    return is_nearer and len(generations) < MAX_GENERATIONS


async def _evolve_to_cost(services: SessionServices, target_cost: int | None) -> None:
    """Run to the session's caps or generations, and then on until nearest to `target_cost`."""
    session = services.session
    while True:
        if errors := await evolve_branch(services, MAIN_BRANCH):
            raise errors[0]
        state, _ = get_branch_state(session, MAIN_BRANCH)
        if state not in ("finished", "capped"):
            raise ServiceError(f"{session.name} is {state}. Give the same command to go on.")
        generations = session.list_records(Generation, branch=MAIN_BRANCH)
        if target_cost is None or not _needs_another_generation(generations, target_cost):
            return
        values = {"generations": len(generations), "sandbox": services.verifier.options.sandbox}
        branches.update_settings(session, MAIN_BRANCH, values)


async def _measure_held_out(
    services: SessionServices, agent: Workspace, config: AttemptConfig, task_ids: Sequence[str]
) -> Measurement:
    """An agent that the experiment has already measured adds no held-out evaluation."""
    session = services.session
    measured_ids = {event.data["agent"] for event in session.list_records(Event, kind="compared")}
    if agent.id not in measured_ids:
        await evaluate_agent(services, MAIN_BRANCH, agent, config)
        await services.recorder.commit_records(Event(MAIN_BRANCH, "compared", {"agent": agent.id}))
    stored_attempts = session.list_records(Attempt, agent=agent.id, terms=config.key)
    attempts_by_task = {attempt.task: attempt for attempt in stored_attempts}
    attempts = [attempts_by_task[task_id] for task_id in task_ids]
    score = HeldOutScore(
        agent=agent.id,
        solved=sum(attempt.solved for attempt in attempts),
        with_lemmas=sum(attempt.solved and attempt.depth > 0 for attempt in attempts),
        mean_heartbeats=fmean(attempt.heartbeats for attempt in attempts),
    )
    return Measurement(score, [attempt.solved for attempt in attempts])


def _open_run_session(
    directory: Path, values: Mapping[str, Any], task_sets: TaskSets, notify: Notify
) -> Session:
    """A new session with a different task set is deleted, so that the experiment can resume."""
    is_new = not (directory / DATABASE_NAME).exists()
    session, _ = open_or_create_session(directory, None, values, notify)
    try:
        task_sets.add_run(session)
        if not task_sets.held_out_ids:
            raise InputError("--tasks has no held-out task to compare on. Give three or more.")
    except InputError:
        if is_new:
            session.delete_files()
        else:
            session.close()
        raise
    return session


def run_arm(
    directory: Path,
    values: Mapping[str, Any],
    target_cost: int | None,
    baseline_arms: Sequence[Arm],
    task_sets: TaskSets,
    notify: Notify,
) -> RunResult:
    """Create or resume the session in `directory`, and measure its best agent and the baselines."""
    with (
        _open_run_session(directory, values, task_sets, notify) as session,
        hold_engine_lock(directory),
    ):
        settings = branches.get_settings(session, MAIN_BRANCH)
        config = AttemptConfig(settings)
        task_ids = task_sets.held_out_ids
        tasks = stored.load_stored_tasks(session, split="held-out")
        baselines: dict[str, Measurement] = {}

        async def evolve_and_measure(services: SessionServices) -> Measurement:
            await _evolve_to_cost(services, target_cost)
            best_agent = branches.resolve_agent(session, MAIN_BRANCH, "best")
            measurement = await _measure_held_out(services, best_agent, config, task_ids)
            for arm in baseline_arms:
                agent = arm.agent or branches.resolve_agent(session, MAIN_BRANCH, "seed")
                baselines[arm.name] = await _measure_held_out(services, agent, config, task_ids)
            return measurement

        best = run_with_services(session, settings, notify, evolve_and_measure)
        score = EvolvedScore(
            **msgspec.structs.asdict(best.score),
            session=str(directory),
            seed=settings.seed,
            generations=session.get_last(Generation, branch=MAIN_BRANCH).number,
            cost=_get_total_cost(get_spend(session, [MAIN_BRANCH])),
            invalid_task_count=count_invalid_tasks(session),
            held_out_evaluation_count=held_out.count_evaluations(session),
        )
    task_origins = [tasks[task_id].origin for task_id in task_ids]
    return RunResult(Measurement(score, best.outcomes), baselines, score.cost, task_origins)
