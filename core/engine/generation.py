"""One generation of a branch: children, a champion, the next benchmark and a validation score."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...sessions.recorder import Recorder
from ...sessions.records import Benchmark, Generation, Swap
from ...sessions.session import Session
from .. import branches
from ..budget import get_spend
from ..coevolution.archive import ScoredAgent
from ..coevolution.curriculum import Curriculum, swap_at_random, update_benchmark
from ..coevolution.recalibration import recalibrate_coefficient
from ..config.attempt import AttemptConfig
from ..evaluation.archiving import Archiver
from ..evaluation.branch_state import BranchState
from ..evaluation.evaluator import Evaluator
from ..evaluation.scoring import BenchmarkScorer
from ..search.strategy import SearchStrategy
from ..tasks.task import Task
from ..training.schedule import Trainer


@dataclass(frozen=True)
class GenerationRunner:
    session: Session
    recorder: Recorder
    branch: BranchState
    evaluator: Evaluator
    scorer: BenchmarkScorer
    archiver: Archiver
    strategy: SearchStrategy
    trainer: Trainer

    async def run_generation(self, number: int) -> None:
        """Run and record generation `number`. Generation 0 only evaluates the branch's root.

        Each step reuses its stored result, so calling it after an interruption resumes the work.
        """
        self.archiver.load_archive(number)
        new_benchmark = None
        if number == 0:
            root = branches.resolve_agent(self.session, self.branch.name, "seed")
            champion = await self.scorer.score_agent(root)
            await self.archiver.archive_agent(champion)
        else:
            await self.trainer.train_before_generation(number)
            candidates = await self.strategy.generate_children(number)
            agents = candidates.children + candidates.roots
            champion = self._select_champion(agents)
            if candidates.children:
                new_benchmark = await self.build_next_benchmark(number, champion, agents)
        await self._record_generation(number, champion, new_benchmark)

    async def build_next_benchmark(
        self, number: int, champion: ScoredAgent, agents: Sequence[ScoredAgent]
    ) -> Benchmark | None:
        """Return the recalibrated benchmark after generation `number`, or None without swaps."""
        current = self.branch.benchmark
        tasks, swaps = self._swap_tasks(number, champion, agents)
        if not swaps:
            return None
        new_score = await self._rescore_champion(number, champion, tasks)
        coefficient = recalibrate_coefficient(
            current.coefficient, champion.member.score, new_score, self.branch.settings.epsilon
        )
        task_ids = [task.id for task in tasks]
        return Benchmark(
            self.branch.name, current.version + 1, number, coefficient, task_ids, swaps
        )

    def _select_champion(self, agents: Sequence[ScoredAgent]) -> ScoredAgent:
        """Return the first agent with the highest score, or else the previous champion."""
        if agents:
            return max(agents, key=lambda agent: agent.member.score)
        previous = self.session.get_last(Generation, branch=self.branch.name)
        return self.branch.archive.agents[previous.champion]

    def _list_unused_tasks(self) -> list[Task]:
        used_ids: set[str] = set()
        for benchmark in self.session.list_records(Benchmark, branch=self.branch.name):
            used_ids.update(benchmark.tasks)
        return [task for task in self.branch.list_valid_tasks("train") if task.id not in used_ids]

    def _swap_tasks(
        self, number: int, champion: ScoredAgent, agents: Sequence[ScoredAgent]
    ) -> tuple[list[Task], list[Swap]]:
        branch = self.branch
        settings = branch.settings
        unused_tasks = self._list_unused_tasks()
        if settings.swaps == "random":
            random = branch.create_random_stream(f"{number}/swaps")
            return swap_at_random(branch.benchmark_tasks, unused_tasks, settings.kappa, random)
        return update_benchmark(
            benchmark=branch.benchmark_tasks,
            champion_solved_ids=champion.solved_task_ids,
            solved_ids_by_agent=[agent.solved_task_ids for agent in agents],
            unused_tasks=unused_tasks,
            count_failures=lambda domain: branch.archive.failure_counts[domain],
            curriculum=Curriculum(settings.gamma, settings.tau, settings.kappa, settings.sigma),
        )

    async def _rescore_champion(
        self, number: int, champion: ScoredAgent, tasks: Sequence[Task]
    ) -> float:
        """Return its score on `tasks`. Its earlier attempts are reused unless `rerun_champion`."""
        settings = self.branch.settings
        sample = f"{self.branch.name}/{number}" if settings.rerun_champion else ""
        reused = {} if settings.rerun_champion else champion.attempts
        tasks_to_run = [task for task in tasks if task.id not in reused]
        attempts = await self.evaluator.evaluate_tasks(
            champion.workspace, tasks_to_run, AttemptConfig(settings, sample), "recalibration"
        )
        attempts |= {task.id: reused[task.id] for task in tasks if task.id in reused}
        return self.branch.build_scored_agent(champion.workspace, attempts).member.score

    async def _measure_validation_rate(self, agent: ScoredAgent) -> float | None:
        tasks = self.branch.list_valid_tasks("validation")
        if not tasks:
            return None
        attempts = await self.evaluator.evaluate_tasks(
            agent.workspace, tasks, self.branch.attempt_config, "validation"
        )
        return sum(attempt.solved for attempt in attempts.values()) / len(tasks)

    async def _record_generation(
        self, number: int, champion: ScoredAgent, new_benchmark: Benchmark | None
    ) -> None:
        validation_rate = await self._measure_validation_rate(champion)
        benchmark = new_benchmark or self.branch.benchmark
        spend = get_spend(self.session, [self.branch.name])
        generation = Generation(
            branch=self.branch.name,
            number=number,
            champion=champion.id,
            rate=champion.member.rate,
            normalised=champion.normalised_score,
            validation=validation_rate,
            benchmark=benchmark.version,
            coefficient=benchmark.coefficient,
            heartbeats=spend.heartbeats,
            tokens=spend.tokens,
            usd=spend.usd,
        )
        if new_benchmark:
            await self.recorder.commit_records(generation, new_benchmark)
        else:
            await self.recorder.commit_records(generation)
