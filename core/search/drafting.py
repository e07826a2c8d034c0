"""Runs a drafter, and validates the child that it proposes."""

from collections.abc import Container
from dataclasses import dataclass

from ...sessions.queries.evolution import list_children_drafted_outside_searches
from ...sessions.records import Attempt, Record
from ...sessions.session import Session
from ...trusted_lean.verifier import Verifier
from ..agents.attempt import get_smoke_failure
from ..agents.launcher import AgentLauncher
from ..agents.workspace import Workspace, WorkspaceError
from ..drafters.chooser import Chooser
from ..drafters.drafter import DraftRequest, Proposal
from ..drafters.registry import DRAFTERS, DrafterContext
from ..evaluation.branch_state import BranchState
from ..evaluation.evaluator import Evaluator
from ..evaluation.model_access import ModelAccess


@dataclass(frozen=True)
class ValidatedDraft:
    child: Workspace | None
    refusal: str = ""
    """Why the child is rejected. Empty if it is accepted."""
    detail: str = ""
    smoke_attempt: Attempt | None = None

    @property
    def child_id(self) -> str:
        return self.child.id if self.child else ""

    @property
    def child_records(self) -> list[Record]:
        """The records that store the child's files, if there is a child."""
        return [self.child.agent_record] if self.child else []


@dataclass(frozen=True)
class DraftRunner:
    session: Session
    verifier: Verifier
    launcher: AgentLauncher
    models: ModelAccess
    branch: BranchState
    evaluator: Evaluator

    async def propose_child(
        self, drafter_name: str, request: DraftRequest, chooser: Chooser, search_name: str = ""
    ) -> Proposal:
        """Smoke tests that the drafter runs are charged under `search_name`."""
        settings = self.branch.settings
        await self.evaluator.unpaused.wait()
        context = DrafterContext(
            settings=settings,
            session=self.session,
            verifier=self.verifier,
            launcher=self.launcher,
            ask_model=self.models.create_drafter_caller(settings),
            run_smoke_test=lambda agent: self._run_smoke_test(agent, search_name),
        )
        drafter = DRAFTERS[drafter_name](context)
        return await drafter.propose_child(request, chooser)

    async def validate_draft(
        self,
        parent: Workspace,
        proposal: Proposal,
        known_ids: Container[str],
        search_name: str = "",
    ) -> ValidatedDraft:
        """Run the cheapest checks first. A child whose id is in `known_ids` is a duplicate."""
        if proposal.files is None:
            return ValidatedDraft(None, "did not apply", proposal.error_message)
        try:
            child = Workspace(proposal.files)
        except WorkspaceError as error:
            return ValidatedDraft(None, "did not apply", str(error))
        if child.id == parent.id:
            return ValidatedDraft(None, "no change", "The files are the parent's.")
        if child.id in known_ids:
            return ValidatedDraft(child, "duplicate", "The same files have been seen before.")
        smoke_attempt = await self._run_smoke_test(child, search_name)
        if failure := get_smoke_failure(smoke_attempt):
            return ValidatedDraft(child, "smoke test", failure, smoke_attempt)
        detail = ""
        if not _can_change_behaviour(parent, child):
            detail = "The edit touches no file that the agent's code runs or names."
        return ValidatedDraft(child, "", detail, smoke_attempt)

    def list_known_agent_ids(self) -> set[str]:
        """Return the archived agents, and every child drafted on the branch outside a search."""
        child_ids = list_children_drafted_outside_searches(self.session, self.branch.name)
        return {*self.branch.archive.agents, *child_ids}

    async def _run_smoke_test(self, agent: Workspace, search_name: str) -> Attempt:
        branch = self.branch
        return await self.evaluator.run_smoke_test(
            agent, branch.benchmark_tasks[0], branch.attempt_config, search_name
        )


def _can_change_behaviour(parent: Workspace, child: Workspace) -> bool:
    """Return whether a changed file is Python code, or is named by the child's code."""
    code = "".join(text for path, text in child.files.items() if path.endswith(".py"))
    for path, _ in parent.files.items() ^ child.files.items():
        stem = path.rpartition("/")[2].partition(".")[0]
        if path.endswith(".py") or stem in code:
            return True
    return False
