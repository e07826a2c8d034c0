"""A branch's append-only records in memory, updated by reading only the new rows."""

from collections.abc import Sequence
from itertools import pairwise

from ...sessions.records import (
    Benchmark,
    Draft,
    Generation,
    Member,
    Record,
    SearchRecord,
    TaskRecord,
)
from ...sessions.session import Session
from .. import branches
from ..coevolution.scores import compute_q


def list_points(generations: Sequence[Generation], field_name: str) -> list[tuple[int, float]]:
    """The number and the value of `field_name` of each generation that has a value."""
    points = []
    for generation in generations:
        value = getattr(generation, field_name)
        if value is not None:
            points.append((generation.number, value))
    return points


class BranchHistory:
    def __init__(self, session: Session, branch: str | None) -> None:
        """Empty until `read_new_records`. A `branch` of None is the main branch."""
        branch_record = branches.get_branch(session, branch)
        self.session = session
        self.branch = branch_record.name
        self.root_id = branch_record.root
        self.tasks: dict[str, TaskRecord] = {}
        self.benchmarks: list[Benchmark] = []
        self.drafts: list[Draft] = []
        self.lineage_drafts: list[Draft] = []
        """`drafts` without the intermediate versions of searches, unless those were rejected."""
        self.accepted_drafts: dict[str, Draft] = {}
        """The draft that made each agent, by agent id."""
        self.searches: list[SearchRecord] = []
        self.members: dict[str, Member] = {}
        self.generations: list[Generation] = []
        self.revision = 0
        """Increases whenever one of the collections above grows."""
        self._last_rows: dict[type[Record], int] = {}

    def _read_table[R: Record](self, record_type: type[R], **filters: str) -> list[R]:
        """The matching records that were written since the previous call."""
        last_row = self._last_rows.get(record_type, 0)
        records, last_row = self.session.list_since(record_type, last_row, **filters)
        self._last_rows[record_type] = last_row
        if records:
            self.revision += 1
        return records

    def read_new_records(self) -> None:
        for task in self._read_table(TaskRecord):
            self.tasks[task.id] = task
        self.benchmarks += self._read_table(Benchmark, branch=self.branch)
        for draft in self._read_table(Draft, branch=self.branch):
            self.drafts.append(draft)
            if draft.refusal or not draft.search:
                self.lineage_drafts.append(draft)
            if not draft.refusal and not draft.search:
                self.accepted_drafts[draft.child] = draft
        self.searches += self._read_table(SearchRecord, branch=self.branch)
        for member in self._read_table(Member, branch=self.branch):
            self.members[member.agent] = member
        self.generations += self._read_table(Generation, branch=self.branch)

    @property
    def champion_id(self) -> str | None:
        return self.generations[-1].champion if self.generations else None

    @property
    def champion_ids(self) -> set[str]:
        """Every agent that has been a champion."""
        return {generation.champion for generation in self.generations}

    @property
    def best_id(self) -> str | None:
        """The champion with the highest validation rate."""
        return branches.select_best_agent(self.generations) if self.generations else None

    def compute_normalised_score(self, member: Member) -> float:
        """The score q of `member`, on the benchmark on which it was archived."""
        return compute_q(member, self.benchmarks[member.benchmark].coefficient)

    def get_ancestry(self, agent_id: str) -> list[str]:
        """The agent ids from the root down to `agent_id`."""
        ancestry = [agent_id]
        while (draft := self.accepted_drafts.get(ancestry[-1])) and draft.parent not in ancestry:
            ancestry.append(draft.parent)
        return ancestry[::-1]

    def get_creation_generation(self, agent_id: str) -> int:
        """The generation in which the agent was drafted, which is 0 for the root."""
        draft = self.accepted_drafts.get(agent_id)
        return draft.generation if draft else 0

    def get_task_name(self, task_id: str) -> str:
        return self.tasks[task_id].name if task_id in self.tasks else "smoke test"

    def estimate_seconds_left(self, generation_limit: int) -> float | None:
        """From the median duration of the last three generations, or None before the first."""
        end_times = [generation.time for generation in self.generations[-4:]]
        if len(end_times) < 2:
            return None
        durations = sorted(later - earlier for earlier, later in pairwise(end_times))
        median_duration = durations[(len(durations) - 1) // 2]
        return median_duration * (generation_limit - self.generations[-1].number)
