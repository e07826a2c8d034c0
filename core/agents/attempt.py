"""Runs one agent on one task, and has the judge verify its answer."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec

from ...sessions.records import Attempt, Step, ToolUse
from ...trusted_lean.errors import InfrastructureError, InvalidTaskError
from ...trusted_lean.problem import Problem, Submission
from ...trusted_lean.proof_context import validate_proof_context
from ...trusted_lean.results import LOAD_DEPENDENT_REASONS, Outcome, Result
from ...trusted_lean.verifier import Verifier
from ..config.attempt import AttemptConfig
from ..tasks.task import Task
from . import protocol
from .isolation import IsolatingObserver, LoadDependentStepError, MachineLock
from .launcher import AgentLauncher, AgentStoppedError, convert_failure, create_protocol_error
from .meter import BudgetMeter
from .premises import PremiseFinder
from .solve_handler import AskModel, SolveHandler, StepObserver
from .workspace import Workspace

_FAULT_RETRY_LIMIT = 3
_EXIT_RETRY_LIMIT = 3
_RETRY_BACKOFF_SECONDS = 0.05
"""Multiplied by the fault count. It allows a killed fork server to be reaped."""
_SMOKE_STATEMENT = "theorem leanevo_smoke (a b : Nat) (h : a = b) : b = a"


@dataclass(frozen=True)
class AttemptRunner:
    launcher: AgentLauncher
    verifier: Verifier
    premises: PremiseFinder
    _machine_lock: MachineLock = field(default_factory=MachineLock)

    async def run_attempt(
        self,
        workspace: Workspace,
        task: Task,
        config: AttemptConfig,
        ask_model: AskModel,
        observer: StepObserver,
        smoke: bool = False,
    ) -> Attempt:
        """Return the attempt's record, after a retry of any failure that may not be the agent's.

        An attempt that reaches a time or memory limit runs once more, with no other attempt
        running. A process exit counts as a crash only if it repeats, since another process may
        have killed the agent. `smoke` tells the agent that this is its smoke test.

        Raises `InfrastructureError` if that error persists through the retries.
        """
        settings = config.settings
        attempt_key = (workspace.id, config.key, task.id)
        fault_count = exit_count = 0
        exclusive = False
        while True:
            meter = BudgetMeter(
                settings.task_heartbeats, settings.task_tokens, settings.attempt_seconds
            )
            isolating_observer = IsolatingObserver(observer, self._machine_lock, exclusive)
            handler = SolveHandler(
                self.verifier,
                self.premises,
                ask_model,
                task.problem,
                meter,
                isolating_observer,
                attempt_key,
                settings.context_proofs,
            )
            try:
                await self._machine_lock.acquire_for(isolating_observer, exclusive)
                attempt = await self._run_once(workspace, handler, config, smoke)
            except LoadDependentStepError:
                exclusive = True
            except InfrastructureError:
                fault_count += 1
                if fault_count > _FAULT_RETRY_LIMIT:
                    raise
                await asyncio.sleep(_RETRY_BACKOFF_SECONDS * fault_count)
            else:
                if attempt.reason in LOAD_DEPENDENT_REASONS and not exclusive:
                    exclusive = True
                elif attempt.reason == "exit" and exit_count < _EXIT_RETRY_LIMIT:
                    exit_count += 1
                else:
                    return attempt
            finally:
                self._machine_lock.release_for(isolating_observer)

    async def _run_once(
        self, workspace: Workspace, handler: SolveHandler, config: AttemptConfig, smoke: bool
    ) -> Attempt:
        start_time = time.monotonic()
        start_message = {
            "entry": "solve",
            "statement": handler.problem.statement,
            "smoke": smoke,
            "seed": config.sample,
        }
        final_message = protocol.FinalMessage()
        try:
            final_message = await self.launcher.run_agent(workspace, start_message, handler)
            if isinstance(final_message, protocol.Failure):
                raise convert_failure(final_message)
            if not isinstance(final_message, protocol.Answer):
                raise create_protocol_error("`solve` did not end with an answer")
            attempt = await _verify_answer(handler, final_message.answer)
        except AgentStoppedError as error:
            attempt = Attempt(*handler.key, error.outcome, error.reason, str(error).strip(), 0)
        except InvalidTaskError as error:
            attempt = Attempt(*handler.key, Outcome.REJECTED, "invalid_task", str(error), 0)
        return msgspec.structs.replace(
            attempt,
            heartbeats=handler.meter.heartbeats,
            tokens=handler.meter.tokens,
            seconds=round(time.monotonic() - start_time, 4),
            errors=sorted({step.error for step in handler.steps if step.error}),
            tools=_summarise_tool_use(final_message, handler.steps, attempt),
            verifier=self.verifier.fingerprint.value[:12],
        )


async def _verify_answer(handler: SolveHandler, answer: protocol.SolveResult) -> Attempt:
    """Return the verdict on the proof and its proof context, without the attempt's costs."""

    def apply_rewrite(submission: Submission) -> Submission:
        proof = handler.edited_proofs.get(submission.proof, submission.proof)
        return msgspec.structs.replace(submission, proof=proof)

    async def check_submission(submission: Submission) -> Result:
        """The check is charged to the attempt, unless the agent has already made it."""
        if apply_rewrite(submission) not in handler.verdicts and not handler.meter.is_exhausted:
            call = protocol.Check(submission.proof, submission.lemmas, submission.statement)
            await handler.handle_call(call)
        if verdict := handler.verdicts.get(apply_rewrite(submission)):
            return verdict
        message = "The attempt's heartbeats did not suffice to check it"
        return Result.from_failure(0, "heartbeats", message)

    submission = Submission(answer.proof_body or "", answer.lemmas)
    if submission.proof.strip():
        result = await check_submission(submission)
    else:
        result = Result.from_failure(0, "no_proof", "The agent offered no proof")
    is_solved = result.outcome is Outcome.SOLVED
    report = await validate_proof_context(answer.proof_context, is_solved, check_submission)
    return Attempt(
        *handler.key,
        outcome=result.outcome,
        reason=result.reason,
        message=result.headline,
        heartbeats=0,
        lemmas=submission.lemmas,
        proof=apply_rewrite(submission).proof,
        theorem=result.theorem,
        axioms=list(result.axioms or ()),
        lemmas_used=result.lemmas,
        depth=result.depth,
        proof_context=msgspec.to_builtins(report),
    )


def _find_contributing_functions(steps: Sequence[Step], proof_text: str) -> set[str]:
    """Return the functions that sent Lean a part of `proof_text` and got no error."""
    function_names = set()
    for step in steps:
        if step.call in ("run", "check") and not step.error and step.sent in proof_text:
            function_names.add(step.place.rpartition(":")[2])
    return function_names


def _summarise_tool_use(
    final_message: protocol.FinalMessage, steps: Sequence[Step], attempt: Attempt
) -> dict[str, ToolUse]:
    """Return usage by function name. The agent reports it, so no score may depend on it."""
    contributors: set[str] = set()
    if attempt.solved and isinstance(final_message, protocol.Answer):
        contributors = set(final_message.answer.tools)
        if not contributors:
            proof_text = f"{attempt.lemmas}\n{attempt.proof}"
            contributors = _find_contributing_functions(steps, proof_text)
    return {
        name: ToolUse(run_count, final_message.spent.get(name, 0), name in contributors)
        for name, run_count in final_message.runs.items()
    }


def create_smoke_task(template: Task) -> Task:
    """Return a trivial task with the imports of `template`, so that they share a Lean process."""
    header = "\n".join(template.problem.source.imports)
    return Task("smoke", Problem.from_header(header, _SMOKE_STATEMENT), "train", 1, "smoke")


def get_smoke_failure(attempt: Attempt) -> str:
    """Return why `attempt` fails the smoke test, or "". It must answer, but need not solve."""
    has_failed = attempt.outcome == Outcome.AGENT_CRASHED or attempt.reason in ("time", "memory")
    return attempt.message if has_failed else ""
