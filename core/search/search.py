"""The contract of one search: drafts and checks, each reserved and charged to its ledger."""

import math
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...sessions.records import Attempt, Charge, Draft, Option
from ..agents.meter import EDIT_CHARGE
from ..coevolution.archive import Archive, ScoredAgent
from ..coevolution.pool import is_small_pool
from ..concurrency import run_concurrently
from ..drafters.chooser import Choice, Chooser
from ..drafters.drafter import DraftMode, DraftRequest, Proposal
from ..drafters.synthesis.tool_statistics import ToolStatistics
from ..evaluation.branch_state import BranchState
from ..evaluation.charging import ChargeLog
from ..evaluation.evaluator import Evaluator
from ..improver.weights import Improver
from ..tasks.task import Task
from .drafting import DraftRunner, ValidatedDraft
from .ledger import SETUP_CHARGE, Ledger
from .state import Check, SearchState, Version

# A full evaluation counts as at least this fraction of the budgets of at least this many tasks.
# The children of a cheap root cost more than it does, and a small benchmark needs drafts too.
_MIN_BUDGET_FRACTION = 1 / 6
_MIN_TASK_COUNT = 24
_RESERVED_CHECK_COUNT = 3


@dataclass(frozen=True)
class SearchContext:
    """The collaborators of one search."""

    branch: BranchState
    evaluator: Evaluator
    charges: ChargeLog
    drafts: DraftRunner


def _sum_attempt_costs(agent: ScoredAgent) -> int:
    return sum(attempt.cost for attempt in agent.attempts.values())


def _count_outcomes(archive: Archive, tasks: Sequence[Task]) -> tuple[tuple[int, int], ...]:
    """Return, for each task, the numbers of recent agents that solved it and that failed it."""
    agents = archive.recent_agents + archive.incomplete_versions
    counts = []
    for task in tasks:
        attempts = [agent.attempts[task.id] for agent in agents if task.id in agent.attempts]
        solved_count = sum(attempt.solved for attempt in attempts)
        counts.append((solved_count, len(attempts) - solved_count))
    return tuple(counts)


def build_initial_state(
    branch: BranchState, root: ScoredAgent, effort: float | None = None
) -> SearchState:
    """`root` must have an attempt on every benchmark task. `effort` overrides that setting."""
    settings = branch.settings
    tasks = tuple(branch.benchmark_tasks)
    root_records = {index: root.attempts[task.id] for index, task in enumerate(tasks)}

    attempt_budget = settings.task_heartbeats + (settings.task_tokens if settings.model else 0)
    draft_tokens = settings.draft_tokens if "model" in settings.drafter_names else 0
    best_agent = max(branch.archive.recent_agents, key=lambda agent: agent.normalised_score)
    leading_cost = _sum_attempt_costs(best_agent)
    min_cost = _MIN_BUDGET_FRACTION * settings.task_heartbeats * max(len(tasks), _MIN_TASK_COUNT)
    evaluation_cost = max(_sum_attempt_costs(root), leading_cost, min_cost)

    reserve = 0
    if settings.uses_scouts and is_small_pool(branch.archive.tasks.values()):
        reserve = _RESERVED_CHECK_COUNT * attempt_budget
    default_effort, max_drafts = settings.search_limits
    evaluation_budget = int((effort or default_effort) * evaluation_cost)
    cap = evaluation_budget + attempt_budget + reserve + draft_tokens
    return SearchState(
        tasks=tasks,
        versions=(Version(root.workspace, records=root_records),),
        ledger=Ledger(cap, settings.lanes),
        evaluation_cost=evaluation_cost,
        max_check_cost=attempt_budget + SETUP_CHARGE,
        max_draft_cost=EDIT_CHARGE + draft_tokens + attempt_budget,
        drafts_left=max_drafts,
        lemma_reward=settings.lemma_reward,
        archive_outcome_counts=_count_outcomes(branch.archive, tasks),
        uses_scouts=settings.uses_scouts,
        best_agent_cost=leading_cost,
        reserve=reserve,
    )


@dataclass
class Search:
    """Stores only its attempts and charges. Subclasses store more through the `on_` hooks."""

    context: SearchContext
    name: str
    stream: str
    """Searches with the same stream sample the same edits from the same parents."""
    improver: Improver
    state: SearchState
    choices: list[tuple[int | None, list[Choice]]] = field(default_factory=list)
    """For each draft, the index of its version (None if invalid) and the drafter's choices."""
    _score_cache: dict[tuple[int, int], ScoredAgent] = field(default_factory=dict)

    @property
    def branch(self) -> BranchState:
        return self.context.branch

    async def on_plan(self, menu: list[Option], choice: str) -> None:
        """Called when the algorithm has chosen its next plan."""

    async def on_draft(self, draft: Draft, validated: ValidatedDraft) -> None:
        """Called after each draft, valid or not."""

    async def on_admissible(self, version_index: int) -> None:
        """Called when a version has been checked on every task."""

    async def charge_planning(self, cost: int) -> None:
        """Charge `cost`, or the remaining budget if that is less."""
        await self.context.evaluator.unpaused.wait()
        await self._charge_ledger("planning", min(cost, max(0, self.state.ledger.remaining)))

    def get_scored_version(self, version_index: int) -> ScoredAgent:
        """Score a version on its own records, without those of its ancestors."""
        records = self.state.versions[version_index].records
        cache_key = (version_index, len(records))
        if cache_key not in self._score_cache:
            self._score_cache[cache_key] = self._score_records(version_index, records)
        return self._score_cache[cache_key]

    async def propose_child(
        self, draft_name: str, request: DraftRequest, drafter_name: str, chooser: Chooser
    ) -> Proposal:
        return await self.context.drafts.propose_child(drafter_name, request, chooser, draft_name)

    async def draft_version(
        self, parent_index: int, mode: DraftMode = "improve", max_added_cost: float = math.inf
    ) -> int | None:
        """Return the new version's index, or None if the edit is invalid or exceeds the budget."""
        if not self.state.can_draft:
            return None
        parent = self.state.versions[parent_index].workspace
        draft_count = len(self.state.draft_parents)
        draft_name = f"{self.name}/{draft_count}"
        drafter_names = self.branch.settings.drafter_names
        drafter_name = drafter_names[draft_count % len(drafter_names)]
        chooser = self._create_chooser(parent_index, mode)
        request = self._build_draft_request(parent_index, mode, max_added_cost)

        proposal = await self.propose_child(draft_name, request, drafter_name, chooser)
        known_ids = set(self.branch.archive.agents)
        known_ids.update(version.workspace.id for version in self.state.versions)
        validated = await self.context.drafts.validate_draft(parent, proposal, known_ids, self.name)
        await self._charge_draft(draft_name, proposal, validated)
        self._count_draft(parent_index, mode)

        version_index = None
        if validated.child and not validated.refusal:
            child = validated.child
            version = Version(child, parent_index, proposal.intent, drafter_name, mode=mode)
            version_index = self._add_version(version, request)
        self.choices.append((version_index, chooser.recorded_choices))
        draft = Draft(
            branch=self.branch.name,
            stream=draft_name,
            generation=0,
            parent=parent.id,
            child=validated.child_id,
            drafter=drafter_name,
            intent=proposal.intent,
            refusal=validated.refusal,
            detail=validated.detail,
            search=self.name,
            tokens=proposal.tokens,
        )
        await self.on_draft(draft, validated)
        return version_index

    async def verify_bundle(self, bundle: Sequence[Check]) -> bool:
        """Run the checks that have no record yet. Return whether the budget covered them all.

        Each batch is as large as fits if every check uses its whole budget, so neither the order
        of completion nor the number of workers affects which checks run.
        """
        pending_checks = [
            check
            for check in dict.fromkeys(bundle)
            if check.task not in self.state.versions[check.version].records
        ]
        while pending_checks:
            batch_size = self.state.ledger.remaining // self.state.max_check_cost
            if batch_size <= 0:
                return False
            await self._run_checks(pending_checks[:batch_size])
            pending_checks = pending_checks[batch_size:]
        return True

    async def _charge_ledger(self, purpose: str, cost: int) -> None:
        key = f"{self.name}/{purpose}/{self.state.ledger.spent}"
        charge = Charge(self.branch.name, key, purpose, cost, search=self.name)
        await self.context.charges.record_charge(charge)
        self.state = self.state.with_charges(purpose, cost)

    def _score_records(self, version_index: int, records: Mapping[int, Attempt]) -> ScoredAgent:
        state = self.state
        version = state.versions[version_index]
        attempts = {state.tasks[index].id: records[index] for index in sorted(records)}
        parent_id = None if version.parent is None else state.versions[version.parent].workspace.id
        return self.branch.build_scored_agent(
            version.workspace, attempts, parent_id, drafter=version.drafter
        )

    def _create_chooser(self, parent_index: int, mode: DraftMode) -> Chooser:
        state = self.state
        if mode == "scout":
            scout_count = sum(version.mode == "scout" for version in state.versions)
            stream_suffix = f"scout {scout_count + state.invalid_draft_count}"
        else:
            parent_id = state.versions[parent_index].workspace.id
            stream_suffix = f"{parent_id}/{state.draft_parents.count(parent_index)}"
        random = self.branch.create_random_stream(f"{self.stream}/{stream_suffix}")
        return Chooser(random, self.improver.drafter)

    def _build_draft_request(
        self, parent_index: int, mode: DraftMode, max_added_cost: float
    ) -> DraftRequest:
        state = self.state
        archive = self.branch.archive
        inherited_records: dict[int, Attempt] = {}
        for ancestor_index in state.iter_ancestry(parent_index):
            inherited_records = {**state.versions[ancestor_index].records, **inherited_records}
        parent = replace(
            self._score_records(parent_index, inherited_records),
            member=self.get_scored_version(parent_index).member,
        )
        versions = [self.get_scored_version(index) for index in range(1, len(state.versions))]
        intents = {version.workspace.id: version.intent for version in state.versions[1:]}
        return DraftRequest(
            parent,
            archive.recent_agents + versions,
            archive.tasks,
            intents,
            archive.incomplete_versions,
            mode=mode,
            max_added_cost=max_added_cost,
        )

    async def _charge_draft(
        self, draft_name: str, proposal: Proposal, validated: ValidatedDraft
    ) -> None:
        """Model calls and smoke tests are charged in the session already, so only to the ledger."""
        await self._charge_ledger("draft", EDIT_CHARGE)
        self.state = self.state.with_charges("draft", proposal.tokens)
        smoke_attempts = self.context.charges.list_charged_attempts(draft_name, "smoke")
        if validated.smoke_attempt:
            smoke_attempts.append(validated.smoke_attempt)
        for attempt in smoke_attempts:
            self.state = self.state.with_charges("smoke", attempt.cost)

    def _count_draft(self, parent_index: int, mode: DraftMode) -> None:
        state = self.state
        state = replace(
            state,
            drafts_left=state.drafts_left - 1,
            draft_parents=(*state.draft_parents, parent_index),
        )
        if mode == "gather":
            state = replace(state, solved_at_last_merge=state.solved_task_count)
        self.state = state

    def _add_version(self, version: Version, request: DraftRequest) -> int:
        """Return the index of `version`, which was drafted from `request`."""
        if version.mode == "gather":
            statistics = ToolStatistics.from_agents(
                request.incomplete_versions + request.other_agents
            )
            parent = request.parent.workspace
            added_cost = statistics.estimate_agent_cost(version.workspace, excluding=parent)
            version = replace(version, added_cost=added_cost)
        self.state = replace(self.state, versions=(*self.state.versions, version))
        return len(self.state.versions) - 1

    async def _run_checks(self, checks: Sequence[Check]) -> None:
        source_ids = {self.state.tasks[check.task].problem.source.id for check in checks}
        new_source_ids = source_ids - self.state.charged_contexts
        if new_source_ids:
            await self._charge_ledger("setup", SETUP_CHARGE * len(new_source_ids))
        task_indices_by_version: dict[int, list[int]] = defaultdict(list)
        for check in checks:
            task_indices_by_version[check.version].append(check.task)
        new_records = await run_concurrently(
            self._evaluate_version(version_index, task_indices)
            for version_index, task_indices in task_indices_by_version.items()
        )
        state = replace(self.state, charged_contexts=self.state.charged_contexts | new_source_ids)
        for version_index, records in zip(task_indices_by_version, new_records, strict=True):
            state = state.with_records(version_index, records)
        costs = [state.versions[check.version].records[check.task].cost for check in checks]
        self.state = state.with_charges("check", *costs)
        for version_index in sorted(task_indices_by_version):
            if self.state.is_complete(version_index):
                await self.on_admissible(version_index)

    async def _evaluate_version(
        self, version_index: int, task_indices: Sequence[int]
    ) -> dict[int, Attempt]:
        """Return the version's attempts by task index."""
        workspace = self.state.versions[version_index].workspace
        tasks = {index: self.state.tasks[index] for index in task_indices}
        attempts = await self.context.evaluator.evaluate_tasks(
            workspace, list(tasks.values()), self.branch.attempt_config, "check", self.name
        )
        return {index: attempts[task.id] for index, task in tasks.items()}


type SearchAlgorithm = Callable[[Search], Awaitable[object]]
"""Spends one search's budget. The result is the version at `search.state.best`."""
