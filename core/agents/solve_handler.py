"""The host's side of `solve`: serves each call of one attempt, and records it as a step."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from ...sessions.records import Reply, Step
from ...trusted_lean.problem import Problem, Submission
from ...trusted_lean.results import Result
from ...trusted_lean.verifier import GoalPath, Verifier
from . import protocol
from .analysis import Analyzer
from .launcher import create_protocol_error
from .meter import CALL_CHARGE, SEARCH_CHARGE, BudgetMeter
from .premise_index import extract_terms, split_name_words
from .premises import PremiseFinder
from .tactic_batch import TacticBatch

MAX_GOAL_DEPTH = 64
_EMPTY_GOAL = b'{"target":"","head":"","hypotheses":[],"definitions":[],"constants":[]}'
_RECORDED_ARGUMENTS = ("goal", "limit", "lemmas", "statement", "step")

AskModel = Callable[[protocol.Ask], Awaitable[Reply]]


class StepObserver:
    """Is notified of every step of an attempt, and can delay or replace its call."""

    async def before_step(self, number: int, call: protocol.Call) -> protocol.Call | Reply:
        """The call to serve instead of `call`, or a reply to use instead of the model's."""
        return call

    async def after_step(self, step: Step) -> None:
        return None


@dataclass(frozen=True)
class _CallResult:
    value: Any
    """What the agent receives. The other fields are recorded in the step."""
    sent: str = ""
    answer: str = ""
    error: str = ""
    heartbeats: int = 0
    tokens: int = 0


class _GoalConstants(msgspec.Struct):
    constants: list[str]


async def send_lean_request(
    verifier: Verifier,
    problem: Problem,
    call: protocol.LeanCall,
    path: GoalPath,
    budget: int,
    full_messages: bool = False,
) -> Result:
    """Lean's result for `call`. With `full_messages`, all messages are formatted in full.

    The limit is the call's own, capped by the attempt's total `budget`. It does not depend on the
    remaining budget, so attempts can share cached results.
    """
    limit = min(call.limit or budget, budget)
    if isinstance(call, protocol.Run):
        return await verifier.run_tactics(problem, path, call.tactics, limit, full_messages)
    if isinstance(call, protocol.Sketch):
        sketch = Submission(call.proof, call.lemmas)
        return await verifier.elaborate_sketch(problem, sketch, limit, full_messages)
    return await verifier.check_submission(problem, _get_submission(call), limit, full_messages)


@dataclass
class SolveHandler:
    verifier: Verifier
    premises: PremiseFinder
    ask_model: AskModel
    problem: Problem
    meter: BudgetMeter
    observer: StepObserver
    key: tuple[str, str, str]
    """The ids of the agent, the attempt configuration and the task."""
    context_proofs: bool
    """Whether the agent may read the proofs of the context's earlier theorems."""

    def __post_init__(self) -> None:
        self.steps: list[Step] = []
        self.verdicts: dict[Submission, Result] = {}
        """The checks for which the agent has already been charged."""
        self.edited_proofs: dict[str, str] = {}
        """The observer's replacement of each proof that it edited."""
        self._goal_paths: list[GoalPath] = [()]
        """Indexed by the goal ids that the agent uses."""
        self._lean_calls: dict[int, protocol.LeanCall] = {}
        self._batch: TacticBatch | None = None
        """The batch that is running, if any."""
        self._analyzer = Analyzer(
            self.verifier, self.premises, self.problem, self.meter, self.context_proofs
        )

    @property
    def remaining_budget(self) -> dict[str, int]:
        return self.meter.remaining_budget

    async def handle_call(self, call: protocol.Call) -> tuple[bool, Any]:
        """Whether `call` exhausted the budget, and otherwise its value.

        Raises `AgentStoppedError` if the budget was exhausted before, or if `call` is invalid.
        """
        self.meter.admit_call()
        if getattr(call, "goal", 0) >= len(self._goal_paths):
            raise create_protocol_error("it named a goal that does not exist")
        if isinstance(call, protocol.Batch):
            path = self._goal_paths[call.goal]
            self._batch = TacticBatch(self.verifier, self.problem, path, self.meter, call)
            try:
                return await self._handle_batch(call)
            finally:
                self._batch = None
        first_new_goal = len(self._goal_paths)
        call, result = await self._serve_observed_call(call)
        is_over_budget = self.meter.add_charge(CALL_CHARGE + result.heartbeats, result.tokens)
        if is_over_budget and isinstance(call, protocol.Check):
            self.verdicts.pop(_get_submission(call), None)
        step = self._build_step(call, result, first_new_goal, is_over_budget)
        self.steps.append(step)
        await self.observer.after_step(step)
        if is_over_budget:
            return True, None
        return result.error == "tokens", result.value

    async def _serve_observed_call(self, call: protocol.Call) -> tuple[protocol.Call, _CallResult]:
        """The call as the observer left it, and its result."""
        replacement = await self.observer.before_step(len(self.steps), call)
        if isinstance(replacement, Reply):
            assert isinstance(call, protocol.Ask)
            return call, _convert_reply(call, replacement)
        if replacement is not call and isinstance(call, protocol.Check):
            self.edited_proofs[call.proof] = getattr(replacement, "proof", "")
        start_time = time.monotonic()
        result = await self._serve_call(replacement)
        if not isinstance(replacement, protocol.Ask):  # The model's latency is not charged.
            self.meter.seconds += time.monotonic() - start_time
        return replacement, result

    def _build_step(
        self, call: protocol.Call, result: _CallResult, first_new_goal: int, is_over_budget: bool
    ) -> Step:
        arguments = {
            name: value for name in _RECORDED_ARGUMENTS if (value := getattr(call, name, None))
        }
        if len(self._goal_paths) > first_new_goal:
            arguments["opened"] = first_new_goal
        agent_id, config_key, task_id = self.key
        return Step(
            agent_id,
            config_key,
            task_id,
            number=len(self.steps),
            call=str(call.__struct_config__.tag),
            place=call.place,
            sent=result.sent,
            arguments=arguments,
            error="budget" if is_over_budget else result.error,
            answer=result.answer,
            heartbeats=CALL_CHARGE + result.heartbeats,
            tokens=result.tokens,
        )

    async def _handle_batch(self, call: protocol.Batch) -> tuple[bool, Any]:
        """Each tactic is a `run` step of its own, with the same cost."""
        if not call.tactics:
            raise create_protocol_error("it sent a batch without tactics")
        replies = []
        for tactics in call.tactics:
            run = protocol.Run(call.goal, tactics, call.limit, place=call.place)
            is_over_budget, reply = await self.handle_call(run)
            if is_over_budget:
                return True, None
            replies.append(reply)
            closes_goal = not reply["error"] and not reply["goals"]
            if closes_goal or self.remaining_budget["heartbeats"] <= call.reserve:
                break
        return False, replies

    async def _serve_call(self, call: protocol.Call) -> _CallResult:
        if isinstance(call, protocol.AnalysisCall):
            analysis = await self._analyzer.analyze_goal(call, self._goal_paths[call.goal])
            return _CallResult(
                analysis.value, analysis.sent, analysis.answer, heartbeats=analysis.heartbeats
            )
        match call:
            case protocol.Check() | protocol.Sketch() | protocol.Run():
                return await self._serve_lean_call(call)
            case protocol.Explain(step=number) if number in self._lean_calls:
                result = await self._send_lean_call(self._lean_calls[number], full_messages=True)
                return _CallResult(result.messages)
            case protocol.Show(goal=goal_id):
                return _CallResult(msgspec.Raw(await self._describe_goal(goal_id)))
            case protocol.State(goal=goal_id):
                lemma = await self._query_goal("lemma", goal_id)
                return _CallResult(msgspec.Raw(lemma), heartbeats=SEARCH_CHARGE)
            case protocol.Premises() | protocol.Search():
                return await self._serve_retrieval(call)
            case protocol.Lookup(name=name):
                declaration = await self.verifier.query_worker(self.problem, "lookup", name=name)
                answer = "not found" if declaration == b"null" else "found"
                return _CallResult(msgspec.Raw(declaration), name, answer)
            case protocol.Context():
                outline = await self.verifier.query_worker(self.problem, "outline")
                return _CallResult(msgspec.Raw(outline))
            case protocol.Ask() if not self.remaining_budget["tokens"]:
                return _CallResult(None, answer="The attempt's tokens are spent", error="tokens")
            case protocol.Ask():
                return _convert_reply(call, await self.ask_model(call))
        raise create_protocol_error(
            f"`solve` cannot make this `{type(call).__name__.lower()}` call"
        )

    async def _send_lean_call(self, call: protocol.LeanCall, full_messages: bool = False) -> Result:
        path = self._goal_paths[getattr(call, "goal", 0)]
        budget = self.meter.heartbeat_budget
        return await send_lean_request(
            self.verifier, self.problem, call, path, budget, full_messages
        )

    async def _serve_lean_call(self, call: protocol.LeanCall) -> _CallResult:
        if isinstance(call, protocol.Run) and len(self._goal_paths[call.goal]) >= MAX_GOAL_DEPTH:
            raise create_protocol_error(f"it went over {MAX_GOAL_DEPTH} steps deep")
        if isinstance(call, protocol.Run) and self._batch and self._batch.contains_step(call):
            result = await self._batch.fetch_result(call.tactics)
        else:
            result = await self._send_lean_call(call)
        step_number = len(self.steps)
        self._lean_calls[step_number] = call
        if isinstance(call, protocol.Check) and result.reason != "heartbeats":
            self.verdicts[_get_submission(call)] = result
        sent = call.tactics if isinstance(call, protocol.Run) else call.proof
        value = {
            "step": step_number,
            "sent": sent,
            "error": result.reason,
            "headline": result.headline,
            "span": (result.messages[0].start, result.messages[0].end) if result.messages else None,
            "heartbeats": result.heartbeats,
            "goals": self._add_subgoals(call, result) if isinstance(call, protocol.Run) else [],
            "holes": result.holes,
        }
        summary = "solved" if isinstance(call, protocol.Check) else f"{result.goals} goals"
        return _CallResult(
            value, sent, result.headline or summary, result.reason, result.heartbeats
        )

    def _add_subgoals(self, call: protocol.Run, result: Result) -> list[int]:
        """The ids of the goals that `call` leaves."""
        parent_path = self._goal_paths[call.goal]
        step_key = (call.tactics, min(call.limit, self.meter.heartbeat_budget))
        first_id = len(self._goal_paths)
        self._goal_paths += [(*parent_path, (step_key, index)) for index in range(result.goals)]
        return list(range(first_id, len(self._goal_paths)))

    async def _query_goal(self, query: str, goal_id: int) -> bytes:
        path = self._goal_paths[goal_id][::-1]
        return await self.verifier.query_worker(self.problem, query, path=path)

    async def _describe_goal(self, goal_id: int) -> bytes:
        description = await self._query_goal("goal", goal_id)
        return _EMPTY_GOAL if description == b"null" else description

    async def _serve_retrieval(self, call: protocol.Premises | protocol.Search) -> _CallResult:
        if isinstance(call, protocol.Search):
            sent, query, not_in_simp = call.words, split_name_words(call.words), False
        else:
            goal = msgspec.json.decode(await self._describe_goal(call.goal), type=_GoalConstants)
            sent, query, not_in_simp = "", extract_terms(goal.constants), call.not_in_simp
        by_name = isinstance(call, protocol.Search)
        names = await self.premises.find_premises(
            self.problem, query, call.count, by_name, not_in_simp
        )
        return _CallResult(names, sent, ", ".join(names), heartbeats=SEARCH_CHARGE)


def _get_submission(call: protocol.Check) -> Submission:
    return Submission(call.proof, call.lemmas, call.statement)


def _convert_reply(call: protocol.Ask, reply: Reply) -> _CallResult:
    prompt = "\n\n".join(f"[{message.role}]\n{message.content}" for message in call.messages)
    value = {"text": reply.text, "problem": reply.problem}
    return _CallResult(value, prompt, reply.text, reply.problem, tokens=reply.tokens)
