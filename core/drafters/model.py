"""The drafter that runs the parent's own `improve` in the sandbox."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from ...sessions.records import Attempt, Draft, Step
from ...sessions.session import Session
from ..agents import protocol
from ..agents.attempt import get_smoke_failure
from ..agents.launcher import (
    AgentLauncher,
    AgentStoppedError,
    convert_failure,
    create_protocol_error,
)
from ..agents.solve_handler import AskModel
from ..agents.workspace import Workspace, WorkspaceError
from ..coevolution.archive import ScoredAgent
from ..config.settings import Settings
from .chooser import Chooser
from .drafter import DraftRequest, Proposal
from .redaction import get_redactor

_MAX_CALLS = 24
"""The limit on model calls plus smoke tests in one draft."""
_MAX_FAILURES = 12
_MAX_ERRORS_PER_FAILURE = 6
_MAX_ANCESTORS = 12
_MAX_CHILDREN = 6
_MAX_STEP_CHARACTERS = 1000
_MAX_INTENT_CHARACTERS = 2000
_REDACTED = "(redacted: it may quote a validation or held-out theorem)"
_MANUAL_PATH = Path(__file__).parents[1] / "agent_runtime" / "manual.md"

_DIRECTIVES = {
    "free": "",
    "repair": "This time, make better use of Lean's errors.",
    "prompt": "This time, improve what the model is told.",
    "premises": "This time, help the agent to find the right theorems.",
    "automation": "This time, let Lean's own tactics do more of the work.",
    "decompose": "This time, help the agent to split a proof into lemmas.",
}
"""A search appends one of these to the `note` setting. The improver learns which."""

RunSmokeTest = Callable[[Workspace], Awaitable[Attempt]]
"""Runs the smoke test on a workspace."""


class _StepError(msgspec.Struct, frozen=True):
    sent: str
    kind: str
    message: str


class _FailedAttempt(msgspec.Struct, frozen=True):
    """An item of `editor.failures`.

    It has no costs: they vary slightly between runs, and a replay must send identical prompts.
    """

    statement: str
    outcome: str
    reason: str
    message: str
    proof: str
    errors: list[_StepError]


class _LineageEntry(msgspec.Struct, frozen=True):
    """An item of `editor.lineage`. An incomplete version counts only the tasks it attempted."""

    relation: str
    intent: str
    solved: int
    total: int


@dataclass
class _ImproveHandler:
    """Answers the calls of one run of `improve`, within the draft's budget."""

    ask_model: AskModel
    run_smoke_test: RunSmokeTest
    token_budget: int
    tokens_spent: int = 0
    smoke_cost: int = 0
    """The cost of the smoke tests so far, which counts against `token_budget`."""
    call_count: int = 0

    @property
    def remaining_budget(self) -> dict[str, int]:
        return {"heartbeats": 0, "tokens": max(0, self.token_budget - self.tokens_spent)}

    async def handle_call(self, call: protocol.Call) -> tuple[bool, Any]:
        """Returns whether the budget is exhausted, and otherwise the call's value."""
        self.call_count += 1
        if self.call_count > 2 * _MAX_CALLS:
            raise create_protocol_error("it went on calling after its budget was spent")
        if self.call_count > _MAX_CALLS or self.tokens_spent + self.smoke_cost >= self.token_budget:
            return True, None
        if isinstance(call, protocol.Ask):
            reply = await self.ask_model(call)
            self.tokens_spent += reply.tokens
            return False, {"text": reply.text, "problem": reply.problem}
        if not isinstance(call, protocol.Smoke):
            raise create_protocol_error("`improve` can only ask the model and run the smoke test")
        try:
            attempt = await self.run_smoke_test(Workspace(call.files))
        except WorkspaceError as error:
            return False, str(error)
        self.smoke_cost += attempt.cost
        return False, get_smoke_failure(attempt)


def _shuffle_visible_failures(request: DraftRequest, chooser: Chooser) -> list[str]:
    """Returns the ids of the parent's failed tasks that a drafter may read, in random order."""
    redactor = get_redactor(request.tasks)
    task_ids = [
        task_id
        for task_id in request.parent.failed_task_ids
        if redactor.is_task_visible(request.tasks[task_id])
    ]
    return chooser.random.sample(task_ids, len(task_ids))


def _sample_directive(chooser: Chooser) -> str:
    return _DIRECTIVES[chooser.sample_learned_option("directive", dict.fromkeys(_DIRECTIVES, 1))]


def _sort_failures(task_ids: list[str], request: DraftRequest, chooser: Chooser) -> list[str]:
    """Returns `task_ids` stably sorted by a key whose choice the improver learns."""
    solved_by_others = frozenset().union(*(agent.solved_task_ids for agent in request.other_agents))
    sort_keys: dict[str, Callable[[str], int]] = {
        "any": lambda task_id: 0,
        "easiest": lambda task_id: request.tasks[task_id].level,
        "solved by others": lambda task_id: task_id not in solved_by_others,
    }
    order = chooser.sample_learned_option("failures shown", dict.fromkeys(sort_keys, 1))
    return sorted(task_ids, key=sort_keys[order])


def _list_ancestors(agent: ScoredAgent, agents: Mapping[str, ScoredAgent]) -> list[ScoredAgent]:
    """Returns the nearest ancestors of `agent` that are in `agents`, oldest first."""
    ancestors: list[ScoredAgent] = []
    parent_id = agent.member.parent
    while parent_id is not None and parent_id in agents and len(ancestors) < _MAX_ANCESTORS:
        ancestors.insert(0, agents[parent_id])
        parent_id = agents[parent_id].member.parent
    return ancestors


@dataclass(frozen=True)
class ModelDrafter:
    launcher: AgentLauncher
    session: Session
    ask_model: AskModel
    run_smoke_test: RunSmokeTest
    settings: Settings

    async def propose_child(self, request: DraftRequest, chooser: Chooser) -> Proposal:
        workspace = request.parent.workspace
        if "improve.py" not in workspace.files:
            return Proposal(None, "", "the parent has no improve.py")
        start_message = self._build_start_message(request, chooser)
        handler = _ImproveHandler(self.ask_model, self.run_smoke_test, self.settings.draft_tokens)
        try:
            result = await self.launcher.run_agent(workspace, start_message, handler)
            if isinstance(result, protocol.Failure):
                raise convert_failure(result)
            if not isinstance(result, protocol.Child):
                raise create_protocol_error("`improve` did not end with a child")
        except AgentStoppedError as error:
            problem = f"`improve` stopped: {error}".strip()
            return Proposal(None, "", problem, tokens=handler.tokens_spent)
        intent = result.intent[:_MAX_INTENT_CHARACTERS]
        return Proposal(result.files, intent, tokens=handler.tokens_spent)

    def _build_start_message(self, request: DraftRequest, chooser: Chooser) -> dict[str, Any]:
        """Returns the JSON from which the sandbox builds the `editor`."""
        note = self.settings.note
        task_ids = _shuffle_visible_failures(request, chooser)
        if self.settings.search != "sequential":
            note = f"{note}\n{_sample_directive(chooser)}".strip()
            task_ids = _sort_failures(task_ids, request, chooser)
        failures = [self._describe_failure(request, task) for task in task_ids[:_MAX_FAILURES]]
        return {
            "entry": "improve",
            "files": dict(request.parent.workspace.files),
            "failures": msgspec.to_builtins(failures),
            "lineage": msgspec.to_builtins(self._describe_lineage(request)),
            "note": note,
            "seed": chooser.random.randrange(10**9),
            "manual": _MANUAL_PATH.read_text("utf-8"),
        }

    def _describe_failure(self, request: DraftRequest, task_id: str) -> _FailedAttempt:
        task = request.tasks[task_id]
        attempt = request.parent.attempts[task_id]
        steps = self.session.list_records(
            Step, agent=attempt.agent, terms=attempt.terms, task=task_id
        )
        is_visible = get_redactor(request.tasks).is_attempt_visible(task, attempt, steps)

        def redact_text(text: str) -> str:
            return text if is_visible or not text else _REDACTED

        errors = [
            _StepError(
                sent=redact_text(step.sent[:_MAX_STEP_CHARACTERS]),
                kind=step.error,
                message=redact_text(step.answer[:_MAX_STEP_CHARACTERS]),
            )
            for step in steps
            if step.error and step.call != "ask"
        ]
        return _FailedAttempt(
            statement=task.problem.statement,
            outcome=attempt.outcome,
            reason=attempt.reason,
            message=redact_text(attempt.message),
            proof=redact_text(attempt.proof),
            errors=errors[-_MAX_ERRORS_PER_FAILURE:],
        )

    def _describe_lineage(self, request: DraftRequest) -> list[_LineageEntry]:
        """Returns the parent's ancestors, the parent, and its latest children, in that order."""
        parent = request.parent
        agents = {agent.id: agent for agent in request.other_agents}
        children = [agent for agent in agents.values() if agent.member.parent == parent.id]
        relatives = {
            "ancestor": _list_ancestors(parent, agents),
            "this agent": [agents.get(parent.id, parent)],
            "earlier child": children[-_MAX_CHILDREN:],
        }
        entries = []
        for relation, related_agents in relatives.items():
            for agent in related_agents:
                intent = self._get_intent(agent, request.intents)
                member = agent.member
                entries.append(_LineageEntry(relation, intent, member.solved, member.total))
        return entries

    def _get_intent(self, agent: ScoredAgent, search_intents: Mapping[str, str]) -> str:
        if agent.id in search_intents:
            return search_intents[agent.id]
        draft = self.session.find_last(
            Draft, child=agent.id, refusal="", search="", branch=agent.member.branch
        )
        return draft.intent if draft and agent.member.parent else ""
