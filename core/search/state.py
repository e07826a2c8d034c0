"""The immutable state of a search: its versions, their records, and its remaining budget."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

from ...sessions.records import Attempt
from ..agents.workspace import Workspace
from ..coevolution.scores import compute_credit
from ..drafters.drafter import DraftMode
from ..tasks.task import Task
from .ledger import Ledger


class Check(NamedTuple):
    """One attempt of a version on a task, as indices into the state's `versions` and `tasks`."""

    version: int
    task: int


@dataclass(frozen=True)
class Version:
    """A workspace that has passed the smoke test."""

    workspace: Workspace
    parent: int | None = None
    intent: str = ""
    drafter: str = ""
    records: Mapping[int, Attempt] = field(default_factory=dict)
    """Its own attempts that this search has paid for, by task index."""
    mode: DraftMode = "improve"
    added_cost: float | None = None
    """The estimated cost that it adds to each failure, or None if its tools are unmeasured."""


@dataclass(frozen=True)
class SearchState:
    tasks: tuple[Task, ...]
    versions: tuple[Version, ...]
    """The root, which is complete, and then the others in the order of drafting."""
    ledger: Ledger
    evaluation_cost: float
    """The nominal cost of a full evaluation, which is the unit of cost in features and returns."""
    max_check_cost: int
    """The budget that must remain for a check to start."""
    max_draft_cost: int
    """The budget that must remain for a draft to start."""
    drafts_left: int
    lemma_reward: float = 0.0
    archive_outcome_counts: tuple[tuple[int, int], ...] = ()
    """For each task, the numbers of the archive's agents that solved it and that failed it."""
    draft_parents: tuple[int, ...] = ()
    """The parent of each draft so far, valid or not."""
    charged_contexts: frozenset[str] = frozenset()
    """The ids of the sources whose set-up has been charged."""
    uses_scouts: bool = False
    """Whether the drafter can make scouts, and they would cost less than their parents."""
    best_agent_cost: int = 0
    """The total cost of the archive's best agent, which a merge into a weak root approaches."""
    reserve: int = 0
    """Budget that plans do not count on, since errors of estimates over few tasks do not cancel."""
    solved_at_last_merge: int = 0
    """The `solved_task_count` at the last draft of the mode `gather`."""

    def is_complete(self, version: int) -> bool:
        return len(self.versions[version].records) == len(self.tasks)

    def list_missing_checks(self, version: int) -> list[Check]:
        records = self.versions[version].records
        return [Check(version, task) for task in range(len(self.tasks)) if task not in records]

    def get_credit(self, version: int) -> float:
        """Returns the total credit of the version's own records."""
        attempts = self.versions[version].records.values()
        return sum(compute_credit(attempt, self.lemma_reward) for attempt in attempts)

    @cached_property
    def admissible_versions(self) -> list[int]:
        """The complete versions, which alone can be the result."""
        return [version for version in range(len(self.versions)) if self.is_complete(version)]

    @cached_property
    def best_version(self) -> int:
        """The admissible version with the most credit. The earliest wins a tie."""
        return max(self.admissible_versions, key=self.get_credit)

    @property
    def gain(self) -> float:
        """F: the best version's lead over the root, in points of solve rate."""
        return 100 * (self.get_credit(self.best_version) - self.get_credit(0)) / len(self.tasks)

    @cached_property
    def solved_task_count(self) -> int:
        """The number of tasks that any agent or version is known to solve."""
        solved_tasks = {
            task for task, (solve_count, _) in enumerate(self.archive_outcome_counts) if solve_count
        }
        for version in self.versions:
            solved_tasks.update(task for task, attempt in version.records.items() if attempt.solved)
        return len(solved_tasks)

    @property
    def invalid_draft_count(self) -> int:
        """The number of drafts that produced no version."""
        return len(self.draft_parents) - (len(self.versions) - 1)

    @property
    def can_draft(self) -> bool:
        return self.drafts_left > 0 and self.ledger.remaining >= self.max_draft_cost

    def iter_ancestry(self, version: int) -> Iterator[int]:
        """Yields `version`, its parent, and so on up to the root."""
        current: int | None = version
        while current is not None:
            yield current
            current = self.versions[current].parent

    def with_records(self, version: int, records: Mapping[int, Attempt]) -> Self:
        """Adds `records`, by task index, to `version`. An existing record is never replaced."""
        versions = list(self.versions)
        merged_records = {**records, **versions[version].records}
        versions[version] = replace(versions[version], records=merged_records)
        return replace(self, versions=tuple(versions))

    def with_charges(self, purpose: str, *costs: int) -> Self:
        return replace(self, ledger=self.ledger.with_charges(purpose, *costs))
