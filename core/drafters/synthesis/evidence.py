"""Collects what the edits are sampled from: the parent's failed goals, proofs and tool costs."""

import asyncio
import math
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from ....trusted_lean.verifier import Verifier
from ...agent_runtime.goal_view import NUMBER_TYPES
from ...coevolution.archive import ScoredAgent
from ...coevolution.pool import is_small_pool
from ...config.settings import Settings
from ...tasks.task import Task
from ..drafter import DraftRequest
from ..redaction import Redactor, get_redactor
from .tool_statistics import ToolStatistics

_REFERENCE_BUDGET = 20_000
"""The heartbeats per task for which the limits of the grammar's parts are written."""
_TRIAL_FRACTION = 0.7
_SCOUT_TRIAL_FRACTION = 0.15
_MAX_PROOFS_PER_TASK = 2
_BASE_ROLES = {
    "all_cases": "variable",
    "take_apart": "structure",
    "differences": "number",
    "sums": "number",
}
"""For each derived role, the role whose names it is built from."""
_EXCLUDED_TACTIC = re.compile(r"\W|sorry|admit|stop|native|bv_dec|^try|trace|skip|fail|done")


class Hypothesis(msgspec.Struct):
    name: str
    sort: str
    accessible: bool
    constructors: int
    recursive: bool
    head: str = ""
    type: str = ""


class Definition(msgspec.Struct):
    name: str
    recursive: bool


class GoalView(msgspec.Struct):
    """The Lean worker's answer to a `goal` query."""

    head: str
    hypotheses: list[Hypothesis]
    definitions: list[Definition]
    target: str = ""

    @property
    def full_text(self) -> str:
        types = [hypothesis.type for hypothesis in self.hypotheses]
        return "\n".join([*types, self.target])

    def get_names_by_role(self) -> dict[str, list[str]]:
        """Returns the names that each role of a template can be replaced with in this goal."""
        accessible = [hypothesis for hypothesis in self.hypotheses if hypothesis.accessible]
        values = [hypothesis for hypothesis in accessible if hypothesis.sort == "value"]
        return {
            "variable": [value.name for value in values if value.constructors],
            "subject": [value.name for value in values if value.recursive],
            "structure": [value.name for value in values if value.constructors == 1],
            "number": [value.name for value in values if value.head in NUMBER_TYPES],
            "fact": [hypothesis.name for hypothesis in accessible if hypothesis.sort == "proof"],
            "definition": [definition.name for definition in self.definitions],
            "function": [function.name for function in self.definitions if function.recursive],
        }


@dataclass(frozen=True)
class Evidence:
    failed_goals: list[GoalView]
    """The goals of the parent's failed tasks that a drafter may read."""
    tactics: Mapping[str, bool]
    """The first token of each tactic of the project, and whether it is complete by itself."""
    known_proofs: list[tuple[str, GoalView]] = field(default_factory=list)
    """Other agents' verified proofs of `failed_goals`, and the library's reference proofs."""
    error_counts: Counter[str] = field(default_factory=Counter)
    """For each kind of error, the number of the parent's failed attempts that had it."""
    statistics: ToolStatistics = field(default_factory=ToolStatistics)
    """From the attempts of all agents."""
    parent_statistics: ToolStatistics = field(default_factory=ToolStatistics)
    """From the parent's attempts alone."""
    failed_tasks: frozenset[str] = frozenset()
    solved_tasks: frozenset[str] = frozenset()
    task_budget: int = _REFERENCE_BUDGET
    """Heartbeats per task."""
    out_of_budget_fraction: float = 0.0
    """The fraction of the failed attempts that ran out of budget before their last tool."""
    unspent_fraction: float = 0.0
    """The mean fraction of `task_budget` that a failed attempt leaves."""
    max_total_cost: float = math.inf
    """The limit on the sum of the tools' mean costs, for edits that add existing tools."""
    is_parent_complete: bool = True
    """Whether every attempt is the parent's own, and none an ancestor's."""
    rewards_lemmas: bool = False
    trial_fraction: float = _TRIAL_FRACTION
    """A tool is not generated again once it has run on more than this share of `failed_tasks`."""
    small_pool_goals: list[GoalView] = field(default_factory=list)
    """The goals of all the parent's tasks if the pool is small, and otherwise empty."""

    def scale_limit(self, limit: int) -> int:
        """Scales a heartbeat `limit` up in proportion to `task_budget`, but never down."""
        return max(limit, limit * self.task_budget // _REFERENCE_BUDGET)

    @property
    def cost_tolerance(self) -> float:
        """The factor on the cost limit of a tool that proves a benchmark task.

        It is max(reference budget / budget, 1 + 4·unspent²): heartbeat limits do not shrink with a
        small budget, and budget that failed attempts leave is free to use.
        """
        return max(_REFERENCE_BUDGET / self.task_budget, 1 + 4 * self.unspent_fraction**2)

    def has_tactic(self, template: str) -> bool:
        """Whether `template` starts with a role, or with a tactic that the project has."""
        return template.startswith("{") or template.partition(" ")[0] in self.tactics

    @property
    def standalone_tactics(self) -> list[str]:
        """The project's tactics that take no arguments and could give an acceptable proof."""
        return sorted(
            tactic
            for tactic, is_complete in self.tactics.items()
            if is_complete and not _EXCLUDED_TACTIC.search(tactic)
        )

    @cached_property
    def _missing_role_counts(self) -> Counter[str]:
        counts = Counter[str]()
        for goal in self.failed_goals:
            counts.update(role for role, names in goal.get_names_by_role().items() if not names)
        return counts

    def compute_role_fraction(self, role: str) -> float:
        """Returns the fraction of `failed_goals` that have a name for `role`."""
        base_role = _BASE_ROLES.get(role, role.removesuffix("s"))
        return 1 - self._missing_role_counts[base_role] / max(1, len(self.failed_goals))

    def compute_goal_fraction(self, predicate: Callable[[GoalView], bool]) -> float:
        """Returns the fraction of `failed_goals` that satisfy `predicate`, or 0 without goals."""
        return sum(map(predicate, self.failed_goals)) / max(1, len(self.failed_goals))

    def compute_head_fraction(self, heads: tuple[str, ...]) -> float:
        """Returns the fraction of `failed_goals` with one of `heads`, or 1 if either is empty."""
        if not heads or not self.failed_goals:
            return 1.0
        return self.compute_goal_fraction(lambda goal: goal.head in heads)


async def query_goals(tasks: list[Task], verifier: Verifier) -> list[tuple[Task, GoalView]]:
    """Returns each task with its initial goal, omitting those for which Lean returns none."""
    queries = [verifier.query_worker(task.problem, "goal", path=()) for task in tasks]
    answers = await asyncio.gather(*queries)
    goals = [msgspec.json.decode(answer, type=GoalView | None) for answer in answers]
    return [(task, goal) for task, goal in zip(tasks, goals, strict=True) if goal]


async def query_tactics(task: Task, verifier: Verifier) -> dict[str, bool]:
    """Returns `Evidence.tactics` for the context of `task`."""
    cache_key = f"tactics of {task.problem.source.id}"
    answer = await verifier.query_worker(task.problem, "tactics", cache_key)
    return msgspec.json.decode(answer) or {}


def _list_known_proofs(
    task: Task, agents: list[ScoredAgent], redactor: Redactor, *, use_reference: bool
) -> list[str]:
    """Returns the reference proof of `task` if allowed, and the first distinct ones of `agents`."""
    distinct_proofs = dict.fromkeys(
        agent.attempts[task.id].proof for agent in agents if task.id in agent.solved_task_ids
    )
    visible_proofs = [proof for proof in distinct_proofs if redactor.is_proof_visible(task, proof)]
    proofs = visible_proofs[:_MAX_PROOFS_PER_TASK]
    if use_reference:
        proofs.insert(0, task.reference)
    return [proof for proof in proofs if proof]


async def collect_evidence(
    request: DraftRequest, verifier: Verifier, settings: Settings
) -> Evidence:
    parent = request.parent
    other_agents = request.incomplete_versions + request.other_agents
    redactor = get_redactor(request.tasks)
    failed_tasks = [request.tasks[task_id] for task_id in parent.failed_task_ids]
    benchmark_tasks = [request.tasks[task_id] for task_id in parent.attempts]

    async def query_visible_goals(tasks: list[Task]) -> list[tuple[Task, GoalView]]:
        return await query_goals(list(filter(redactor.is_task_visible, tasks)), verifier)

    failed_goals = await query_visible_goals(failed_tasks)
    is_small = is_small_pool(request.tasks.values())
    small_pool_goals = await query_visible_goals(benchmark_tasks) if is_small else []
    tactics = await query_tactics((failed_tasks or benchmark_tasks)[0], verifier)

    known_proofs = []
    for task, goal in failed_goals:
        proofs = _list_known_proofs(task, other_agents, redactor, use_reference=settings.references)
        known_proofs += [(proof, goal) for proof in proofs]

    failed_attempts = [parent.attempts[task_id] for task_id in parent.failed_task_ids]
    failure_count = max(1, len(failed_attempts))
    out_of_budget_count = sum(attempt.outcome == "out_of_budget" for attempt in failed_attempts)
    failure_heartbeats = sum(attempt.heartbeats for attempt in failed_attempts)
    is_parent_complete = parent.member.total == len(parent.attempts)
    measured_agents = [*other_agents, parent] if is_parent_complete else other_agents
    statistics = ToolStatistics.from_agents(measured_agents)
    return Evidence(
        failed_goals=[goal for _, goal in failed_goals],
        tactics=tactics,
        known_proofs=known_proofs,
        error_counts=Counter(kind for attempt in failed_attempts for kind in attempt.errors),
        statistics=statistics,
        parent_statistics=ToolStatistics.from_agents([parent]),
        failed_tasks=frozenset(parent.failed_task_ids),
        solved_tasks=parent.solved_task_ids,
        task_budget=settings.task_heartbeats,
        out_of_budget_fraction=out_of_budget_count / failure_count,
        unspent_fraction=1 - failure_heartbeats / settings.task_heartbeats / failure_count,
        max_total_cost=statistics.estimate_agent_cost(parent.workspace) + request.max_added_cost,
        is_parent_complete=is_parent_complete,
        rewards_lemmas=settings.lemma_reward > 0,
        trial_fraction=_SCOUT_TRIAL_FRACTION if request.mode == "scout" else _TRIAL_FRACTION,
        small_pool_goals=[goal for _, goal in small_pool_goals],
    )
