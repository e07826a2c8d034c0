"""Scores agents on a branch's current benchmark."""

from dataclasses import dataclass

from ..agents.workspace import Workspace
from ..coevolution.archive import ScoredAgent
from .branch_state import BranchState
from .evaluator import Evaluator


@dataclass(frozen=True)
class BenchmarkScorer:
    branch: BranchState
    evaluator: Evaluator

    async def score_agent(
        self, agent: Workspace, parent_id: str | None = None, generation: int = 0, drafter: str = ""
    ) -> ScoredAgent:
        """Evaluate `agent` on the whole benchmark."""
        branch = self.branch
        attempts = await self.evaluator.evaluate_tasks(
            agent, branch.benchmark_tasks, branch.attempt_config, "benchmark"
        )
        return branch.build_scored_agent(agent, attempts, parent_id, generation, drafter)

    async def update_to_current_benchmark(self, agent: ScoredAgent) -> ScoredAgent:
        """Return an archived agent's score on the current benchmark. The archive is unchanged."""
        branch = self.branch
        member = agent.member
        if member.benchmark == branch.benchmark.version:
            return agent
        tasks = branch.benchmark_tasks
        new_tasks = [task for task in tasks if task.id not in agent.attempts]
        new_attempts = await self.evaluator.evaluate_tasks(
            agent.workspace, new_tasks, branch.attempt_config, "root"
        )
        all_attempts = {**agent.attempts, **new_attempts}
        attempts = {task.id: all_attempts[task.id] for task in tasks}
        return branch.build_scored_agent(
            agent.workspace, attempts, member.parent, member.generation, member.drafter
        )

    async def select_root(self, search_name: str) -> ScoredAgent:
        """Select the parent that a search starts from, scored on the current benchmark."""
        parent = self.branch.select_parent(f"{search_name}/root")
        return await self.update_to_current_benchmark(parent)
