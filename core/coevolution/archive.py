"""A branch's evaluated agents, in memory, for parent selection and the drafters."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from random import Random

from ...sessions.records import Attempt, Member
from ..agents.workspace import Workspace
from ..tasks.task import Task
from . import selection
from .scores import compute_q

MAX_RETAINED_SEARCHES = 20
_MAX_RECENT_AGENTS = 200
_MAX_INCOMPLETE_VERSIONS = 600


@dataclass
class ToolRecord:
    """One tool's use over an agent's attempts."""

    task_ids: set[str] = field(default_factory=set)
    """The ids of the tasks on which it ran."""
    proved_task_ids: set[str] = field(default_factory=set)
    """The ids of the tasks whose verified proof it contributed to."""
    heartbeats: int = 0


@dataclass(frozen=True)
class ScoredAgent:
    workspace: Workspace
    member: Member
    coefficient: float
    attempts: Mapping[str, Attempt]
    """By task id, on the benchmark on which the agent was measured."""

    @property
    def id(self) -> str:
        return self.workspace.id

    @property
    def normalised_score(self) -> float:
        return compute_q(self.member, self.coefficient)

    @cached_property
    def solved_task_ids(self) -> frozenset[str]:
        return frozenset(task_id for task_id, attempt in self.attempts.items() if attempt.solved)

    @property
    def failed_task_ids(self) -> list[str]:
        return [task_id for task_id in self.attempts if task_id not in self.solved_task_ids]

    @cached_property
    def tools(self) -> dict[str, ToolRecord]:
        records: dict[str, ToolRecord] = defaultdict(ToolRecord)
        for task_id, attempt in self.attempts.items():
            for name, use in attempt.tools.items():
                record = records[name]
                record.heartbeats += use.heartbeats
                record.task_ids.add(task_id)
                if use.in_proof:
                    record.proved_task_ids.add(task_id)
        return dict(records)


@dataclass
class Archive:
    tasks: Mapping[str, Task]
    agents: dict[str, ScoredAgent] = field(default_factory=dict)
    pending_parents: dict[str, str] = field(default_factory=dict)
    """The parent's id for each child that is accepted and not yet evaluated."""
    failure_counts: Counter[str] = field(default_factory=Counter)
    """Failed attempts by domain."""
    incomplete_by_search: dict[str, list[ScoredAgent]] = field(default_factory=dict)
    """Versions that were checked on only some tasks. They inform drafters and are never parents."""

    @property
    def recent_agents(self) -> list[ScoredAgent]:
        """The agents that a drafter or a search learns from, oldest first."""
        return list(self.agents.values())[-_MAX_RECENT_AGENTS:]

    @property
    def incomplete_versions(self) -> list[ScoredAgent]:
        versions = list(chain.from_iterable(self.incomplete_by_search.values()))
        return versions[-_MAX_INCOMPLETE_VERSIONS:]

    def add_agent(self, agent: ScoredAgent) -> None:
        self.pending_parents.pop(agent.id, None)
        self.agents[agent.id] = agent
        self.failure_counts.update(self.tasks[task_id].domain for task_id in agent.failed_task_ids)

    def add_incomplete_versions(self, search_name: str, versions: list[ScoredAgent]) -> None:
        """Evicts the oldest search's versions beyond `MAX_RETAINED_SEARCHES`."""
        self.incomplete_by_search[search_name] = versions
        if len(self.incomplete_by_search) > MAX_RETAINED_SEARCHES:
            oldest_name = next(iter(self.incomplete_by_search))
            del self.incomplete_by_search[oldest_name]

    def get_parent_weights(self, uniform: bool = False) -> dict[str, float]:
        if uniform:
            return dict.fromkeys(self.agents, 1.0)
        child_counts = Counter(agent.member.parent for agent in self.agents.values())
        child_counts.update(self.pending_parents.values())
        return {
            agent_id: selection.compute_parent_weight(
                agent.normalised_score, child_counts[agent_id]
            )
            for agent_id, agent in self.agents.items()
        }

    def select_parent(self, random: Random, uniform: bool = False) -> ScoredAgent:
        return self.agents[selection.select_parent(self.get_parent_weights(uniform), random)]
