"""Runs a generation's searches, records them, and archives their admissible versions."""

import time
from dataclasses import dataclass, field, replace

import msgspec

from ...sessions.records import Draft, Event, Option, Plan, SearchRecord
from .. import branches
from ..coevolution.archive import ScoredAgent
from ..drafters.chooser import Chooser
from ..drafters.drafter import DraftRequest, Proposal
from ..improver.weights import decode_improver, get_active_improver
from .drafting import ValidatedDraft
from .search import Search, SearchAlgorithm, build_initial_state
from .strategy import Candidates, StrategyContext


class SearchSummary(msgspec.Struct, frozen=True):
    """The data of a `search_ended` event."""

    search: str
    result: str
    """The id of the best admissible version."""
    gain: float
    costs: dict[str, int]
    incomplete_cost: int = msgspec.field(name="unfinished")
    """The cost of the checks of versions that were never completed."""
    invalid_drafts: int
    elapsed: float
    worker_seconds: float
    seconds: float


@dataclass
class RecordedSearch(Search):
    context: StrategyContext
    generation: int = 0
    archived_agents: list[ScoredAgent] = field(default_factory=list)
    _plan_count: int = 0

    async def on_plan(self, menu: list[Option], choice: str) -> None:
        plan = Plan(self.branch.name, self.generation, self.name, self._plan_count, menu, choice)
        self.context.recorder.enqueue_records(plan)
        self._plan_count += 1

    async def propose_child(
        self, draft_name: str, request: DraftRequest, drafter_name: str, chooser: Chooser
    ) -> Proposal:
        """Reuse a stored draft, because the `note` setting may have changed since it was made."""
        session = self.context.session
        stored = session.find_last(Draft, branch=self.branch.name, stream=draft_name)
        if stored is None:
            return await super().propose_child(draft_name, request, drafter_name, chooser)
        files = branches.load_workspace(session, stored.child).files if stored.child else None
        return Proposal(files, stored.intent, stored.detail, stored.tokens)

    async def on_draft(self, draft: Draft, validated: ValidatedDraft) -> None:
        draft = msgspec.structs.replace(draft, generation=self.generation)
        await self.context.recorder.commit_records(draft, *validated.child_records)

    async def on_admissible(self, version_index: int) -> None:
        """Archive the version as a child of its nearest archived ancestor."""
        intents: list[str] = []
        for ancestor_index in self.state.iter_ancestry(version_index):
            ancestor = self.state.versions[ancestor_index]
            if ancestor.workspace.id in self.branch.archive.agents:
                break
            intents.insert(0, ancestor.intent)
        parent_id = ancestor.workspace.id
        scored = self.get_scored_version(version_index)
        member = msgspec.structs.replace(
            scored.member, parent=parent_id, generation=self.generation
        )
        draft = Draft(
            branch=self.branch.name,
            stream=f"{self.name}/{scored.id}",
            generation=self.generation,
            parent=parent_id,
            child=scored.id,
            drafter=member.drafter,
            intent="; ".join(intents),
        )
        agent = replace(scored, member=member)
        self.archived_agents.append(agent)
        await self.context.archiver.archive_agent(agent, draft)

    def build_summary(self, wall_seconds: float) -> SearchSummary:
        state = self.state
        incomplete_cost = 0
        attempt_seconds: list[float] = []
        for index, version in enumerate(state.versions[1:], 1):
            attempts = version.records.values()
            attempt_seconds.extend(attempt.seconds for attempt in attempts)
            if not state.is_complete(index):
                incomplete_cost += sum(attempt.cost for attempt in attempts)
        return SearchSummary(
            search=self.name,
            result=state.versions[state.best_version].workspace.id,
            gain=state.gain,
            costs=dict(state.ledger.costs),
            incomplete_cost=incomplete_cost,
            invalid_drafts=state.invalid_draft_count,
            elapsed=state.ledger.elapsed,
            worker_seconds=sum(attempt_seconds),
            seconds=wall_seconds,
        )


@dataclass(frozen=True)
class BudgetedStrategy:
    """Runs `settings.searches` searches in a generation, each with its own root and budget."""

    context: StrategyContext
    algorithm: SearchAlgorithm

    async def generate_children(self, generation: int) -> Candidates:
        context = self.context
        branch = context.branch
        improver_record = get_active_improver(context.session, branch.name, generation)
        improver = decode_improver(improver_record)
        children: list[ScoredAgent] = []
        roots = []
        for number in range(1, branch.settings.searches + 1):
            name = f"{generation}.{number}"
            start_time = time.monotonic()
            root = await context.scorer.select_root(name)
            roots.append(root)
            state = build_initial_state(branch, root)
            record = SearchRecord(
                branch.name, name, generation, root.id, state.ledger.cap, improver_record.version
            )
            await context.recorder.commit_records(record)
            search = RecordedSearch(context, name, name, improver, state, generation=generation)
            await self.algorithm(search)
            children += search.archived_agents
            context.archiver.load_incomplete_versions(name)
            await self._record_summary(search.build_summary(time.monotonic() - start_time))
        return Candidates(children, roots)

    async def _record_summary(self, summary: SearchSummary) -> None:
        """A search that is repeated after an interruption keeps its first summary."""
        context = self.context
        branch_name = context.branch.name
        events = context.session.list_records(Event, kind="search_ended", branch=branch_name)
        if all(event.data["search"] != summary.search for event in events):
            event = Event(branch_name, "search_ended", msgspec.to_builtins(summary))
            await context.recorder.commit_records(event)
