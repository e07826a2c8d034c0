"""The proofs and costs of each tool, over all the agents that have it."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, Self

from ...agents.workspace import Workspace
from ...coevolution.archive import ScoredAgent
from ..chooser import InapplicableEditError
from .program import TOOLS_FILE, Program

ToolSet = frozenset[str]
"""The bodies of the tools that produced one proof together."""


@dataclass(frozen=True)
class ToolDefinition:
    name: str
    body: str
    source: str


class Donor(NamedTuple):
    """An agent from which a tool can be copied."""

    agent_id: str
    tool: ToolDefinition


@lru_cache(maxsize=1024)
def _parse_tools(text: str) -> dict[str, ToolDefinition]:
    program = Program(text)
    try:
        names = program.tool_names
    except InapplicableEditError:
        return {}
    return {
        name: ToolDefinition(name, program.get_body(name), program.get_function_source(name))
        for name in names
    }


def _list_tools(workspace: Workspace) -> Collection[ToolDefinition]:
    return _parse_tools(workspace.files.get(TOOLS_FILE, "")).values()


def _quantize_cost(cost: float) -> float:
    """Rounds `cost + 1` to a power of √2, since heartbeat counts vary slightly between runs."""
    return float(2 ** (round(2 * math.log2(cost + 1)) / 2))


@dataclass(frozen=True)
class ToolStatistics:
    """Tools are identified by `Program.get_body`, whatever their names."""

    proofs_by_tool_set: Mapping[ToolSet, set[str]] = field(default_factory=dict)
    """The ids of the tasks that each set of tools has proved."""
    attempted_tasks: Mapping[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The ids of the tasks on which each tool has run."""
    mean_costs: Mapping[str, float] = field(default_factory=lambda: defaultdict(float))
    """Each tool's mean heartbeats per task. Indexing it with an unmeasured tool inserts 0, after
    which `compute_success_factor` counts that tool as tried."""
    donors: Mapping[str, Donor] = field(default_factory=dict)
    """For each tool that has a proof, the last agent in which it had one."""

    @classmethod
    def from_agents(cls, agents: Sequence[ScoredAgent]) -> Self:
        proofs_by_tool_set = defaultdict[ToolSet, set[str]](set)
        attempted_tasks = defaultdict[str, set[str]](set)
        heartbeats = Counter[str]()
        run_counts = Counter[str]()
        donors = {}
        for agent in agents:
            bodies_by_proved_task = defaultdict[str, list[str]](list)
            for tool in _list_tools(agent.workspace):
                record = agent.tools.get(tool.name)
                if record is None:
                    continue
                attempted_tasks[tool.body] |= record.task_ids
                heartbeats[tool.body] += record.heartbeats
                run_counts[tool.body] += len(record.task_ids)
                for task_id in sorted(record.proved_task_ids):
                    bodies_by_proved_task[task_id].append(tool.body)
                    donors[tool.body] = Donor(agent.id, tool)
            for task_id, bodies in bodies_by_proved_task.items():
                proofs_by_tool_set[frozenset(bodies)].add(task_id)
        mean_costs = defaultdict[str, float](float)
        for body, run_count in run_counts.items():
            mean_costs[body] = _quantize_cost(heartbeats[body] / run_count)
        return cls(dict(proofs_by_tool_set), attempted_tasks, mean_costs, donors)

    def get_proved_tasks(self, body: str) -> set[str]:
        """Returns the tasks with a proof that the tool is part of."""
        proved_tasks: set[str] = set()
        for tool_set, tasks in self.proofs_by_tool_set.items():
            if body in tool_set:
                proved_tasks |= tasks
        return proved_tasks

    def get_tasks_proved_by(self, bodies: Collection[str]) -> set[str]:
        """Returns the tasks with a proof that needs no tool outside `bodies`."""
        available = frozenset(bodies)
        proved_tasks: set[str] = set()
        for tool_set, tasks in self.proofs_by_tool_set.items():
            if tool_set <= available:
                proved_tasks |= tasks
        return proved_tasks

    def sum_costs(self, bodies: Collection[str]) -> float:
        return math.fsum(self.mean_costs[body] for body in bodies)

    def estimate_agent_cost(self, agent: Workspace, excluding: Workspace | None = None) -> float:
        """Estimates the heartbeats per failed attempt of the tools that `excluding` lacks."""
        bodies = {tool.body for tool in _list_tools(agent)}
        if excluding:
            bodies -= {tool.body for tool in _list_tools(excluding)}
        return self.sum_costs(bodies)

    def compute_cost_per_proof(self, body: str) -> float:
        """Returns mean cost / number of proofs. A tool without proofs counts as having half."""
        return self.mean_costs[body] / (len(self.get_proved_tasks(body)) or 0.5)

    def compute_greedy_cover(self, bodies: Collection[str]) -> dict[str, set[str]]:
        """Returns a subset of `bodies` that proves the same tasks, with the tasks that each adds.

        Each round selects the tool set that maximises uncovered tasks / (1 + added cost).
        """
        available = frozenset(bodies)
        cover: dict[str, set[str]] = {}
        while True:
            covered_tasks = self.get_tasks_proved_by(cover)
            ratios = {}
            for tool_set, tasks in self.proofs_by_tool_set.items():
                if tool_set <= available and (uncovered_tasks := tasks - covered_tasks):
                    added_cost = self.sum_costs(tool_set - cover.keys())
                    ratios[tool_set] = len(uncovered_tasks) / (1 + added_cost)
            if not ratios:
                return cover
            best_set = max(ratios, key=ratios.__getitem__)
            added_tasks = self.get_tasks_proved_by(best_set.union(cover)) - covered_tasks
            cover |= dict.fromkeys(sorted(best_set - cover.keys()), added_tasks)

    def compute_success_factor(self, tactic: str) -> float:
        """Returns (2 + 2s) / (2 + s + n), where s of the n tried tools with `tactic` have a proof.

        It is 1 while all of them have one, and falls towards 0 with each that has none.
        """
        tried_bodies = [body for body in self.mean_costs if tactic in body]
        success_count = sum(body in self.donors for body in tried_bodies)
        return (2 + 2 * success_count) / (2 + success_count + len(tried_bodies))
