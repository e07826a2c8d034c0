"""The sequential strategy: draft a child, evaluate it on the whole benchmark, and repeat."""

import asyncio
from collections import deque
from dataclasses import dataclass

from ...sessions.records import Charge, Draft, Option, Plan
from .. import branches
from ..agents.meter import EDIT_CHARGE
from ..coevolution.archive import ScoredAgent
from ..drafters.chooser import Chooser
from ..drafters.drafter import DraftRequest
from ..improver.weights import decode_improver, get_active_improver
from .strategy import Candidates, StrategyContext

_MAX_MENU_SIZE = 12


@dataclass(frozen=True)
class SequentialStrategy:
    context: StrategyContext

    async def generate_children(self, generation: int) -> Candidates:
        """Evaluate up to `settings.width` children concurrently.

        They are archived in the order drafted, whichever finishes first. A child can be a parent
        as soon as it is archived.
        """
        branch = self.context.branch
        settings = branch.settings
        evaluations: deque[asyncio.Task[ScoredAgent]] = deque()
        children: list[ScoredAgent] = []

        async def archive_oldest_child() -> None:
            child = await evaluations[0]
            evaluations.popleft()
            children.append(child)
            await self.context.archiver.archive_agent(child)

        try:
            for draft_index in range(settings.tries):
                if len(children) + len(evaluations) == settings.children:
                    break
                if len(evaluations) == settings.width:
                    await archive_oldest_child()
                parent = branch.select_parent(f"{generation}/{draft_index}/parent")
                self._record_parent_menu(parent, generation, draft_index)
                draft = await self._load_or_create_draft(parent, generation, draft_index)
                if not draft.refusal:
                    evaluations.append(self._start_evaluation(draft, generation))
            while evaluations:
                await archive_oldest_child()
        finally:
            for evaluation in evaluations:
                evaluation.cancel()
            await asyncio.gather(*evaluations, return_exceptions=True)
        return Candidates(children)

    def _start_evaluation(self, draft: Draft, generation: int) -> asyncio.Task[ScoredAgent]:
        context = self.context
        context.branch.archive.pending_parents[draft.child] = draft.parent
        child = branches.load_workspace(context.session, draft.child)
        scoring = context.scorer.score_agent(child, draft.parent, generation, draft.drafter)
        return asyncio.create_task(scoring)

    def _record_parent_menu(self, parent: ScoredAgent, generation: int, draft_index: int) -> None:
        """Record the selected parent and the most probable others, for the Search view."""
        branch = self.context.branch
        weights = branch.get_parent_weights()
        total_weight = sum(weights.values())
        ranked_ids = sorted(
            weights, key=lambda agent_id: (agent_id != parent.id, -weights[agent_id])
        )
        menu = []
        for agent_id in ranked_ids[:_MAX_MENU_SIZE]:
            probability = weights[agent_id] / total_weight if total_weight else 1 / len(weights)
            menu.append(Option(f"DRAFT from {agent_id}", weights[agent_id], probability))
        plan = Plan(branch.name, generation, "", draft_index, menu, menu[0].label)
        self.context.recorder.enqueue_records(plan)

    async def _load_or_create_draft(
        self, parent: ScoredAgent, generation: int, draft_index: int
    ) -> Draft:
        context = self.context
        branch = context.branch
        stream = f"{generation}/{draft_index}/edit"
        if stored := context.session.find_last(Draft, branch=branch.name, stream=stream):
            return stored
        drafter_names = branch.settings.drafter_names
        drafter_name = drafter_names[(generation + draft_index) % len(drafter_names)]
        improver = decode_improver(get_active_improver(context.session, branch.name, generation))
        request = DraftRequest(parent, branch.archive.recent_agents, branch.archive.tasks)
        chooser = Chooser(branch.create_random_stream(stream), improver.drafter)
        proposal = await context.drafts.propose_child(drafter_name, request, chooser)
        known_ids = context.drafts.list_known_agent_ids()
        validated = await context.drafts.validate_draft(parent.workspace, proposal, known_ids)
        draft = Draft(
            branch=branch.name,
            stream=stream,
            generation=generation,
            parent=parent.id,
            child=validated.child_id,
            drafter=drafter_name,
            intent=proposal.intent,
            refusal=validated.refusal,
            detail=validated.detail,
            tokens=proposal.tokens,
        )
        charge = Charge(branch.name, stream, "draft", EDIT_CHARGE)
        await context.charges.record_charge(charge, draft, *validated.child_records)
        return draft
