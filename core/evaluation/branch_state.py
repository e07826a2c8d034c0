"""The state of one branch: its settings, benchmark, archive and random streams."""

from collections.abc import Mapping
from random import Random

from ...sessions.records import Attempt, Benchmark, Member, TaskRecord
from ...sessions.session import Session
from .. import branches
from ..agents.workspace import Workspace
from ..coevolution.archive import Archive, ScoredAgent
from ..coevolution.scores import compute_credit
from ..config.attempt import AttemptConfig
from ..config.settings import Settings
from ..tasks import stored
from ..tasks.task import Task


class BranchState:
    """Only reads the session. Settings and the benchmark are read anew at each access."""

    def __init__(self, session: Session, name: str) -> None:
        self._session = session
        self.name = name
        self.archive = Archive(stored.load_stored_tasks(session))
        """Has no agents until `Archiver.load_archive` is called."""

    @property
    def settings(self) -> Settings:
        return branches.get_settings(self._session, self.name)

    @property
    def attempt_config(self) -> AttemptConfig:
        return AttemptConfig(self.settings)

    @property
    def benchmark(self) -> Benchmark:
        return self._session.get_last(Benchmark, branch=self.name)

    @property
    def benchmark_tasks(self) -> list[Task]:
        return [self.archive.tasks[task_id] for task_id in self.benchmark.tasks]

    def list_valid_tasks(self, split: str) -> list[Task]:
        """Return the tasks of `split` that elaborate."""
        records = self._session.list_records(TaskRecord, split=split, problem="")
        return [self.archive.tasks[record.id] for record in records]

    def create_random_stream(self, name: str) -> Random:
        """The seed is derived from `name`, so a resumed run samples as an uninterrupted one."""
        return Random(f"{self.settings.seed}/{self.name}/{name}")

    def get_parent_weights(self) -> dict[str, float]:
        return self.archive.get_parent_weights(uniform=self.settings.parents == "random")

    def select_parent(self, stream: str) -> ScoredAgent:
        random = self.create_random_stream(stream)
        return self.archive.select_parent(random, uniform=self.settings.parents == "random")

    def build_scored_agent(
        self,
        agent: Workspace,
        attempts: Mapping[str, Attempt],
        parent_id: str | None = None,
        generation: int = 0,
        drafter: str = "",
    ) -> ScoredAgent:
        """Score `attempts`, given by task id, under the current benchmark's coefficient."""
        benchmark = self.benchmark
        lemma_reward = self.settings.lemma_reward
        solved_count = sum(attempt.solved for attempt in attempts.values())
        credit = sum(compute_credit(attempt, lemma_reward) for attempt in attempts.values())
        member = Member(
            branch=self.name,
            agent=agent.id,
            parent=parent_id,
            generation=generation,
            benchmark=benchmark.version,
            solved=solved_count,
            total=len(attempts),
            drafter=drafter,
            bonus=credit - solved_count,
        )
        return ScoredAgent(agent, member, benchmark.coefficient, attempts)
