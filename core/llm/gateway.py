"""Routes every model call: a stored reply if there is one, or else a budgeted, stored request."""

import asyncio
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import msgspec

from ...sessions import retraction
from ...sessions.recorder import Recorder
from ...sessions.records import Event, Record, Reply
from ...sessions.session import Session
from ...trusted_lean.problem import compute_digest
from ..agents.protocol import Ask, ChatMessage
from ..budget import Account, Spend
from ..errors import InputError, ServiceError
from . import service
from .faults import REFUSAL_PREFIX, FaultError
from .model import Model
from .pricing import Overruns, Usage, estimate_input_tokens
from .retry import RetryBackoff, require_probe_retry
from .service import Completion
from .truncation import RUN_DETECTED, TruncationDetector, TruncationRun

NO_MODEL = Reply("", "", "", "no_model", 0, 0.0)


async def reply_without_model(_: Ask) -> Reply:
    return NO_MODEL


@dataclass(frozen=True)
class Payer:
    """The account that a call is reserved against, and the labels of its charge."""

    account: Account
    branch: str
    purpose: str


@dataclass
class _ServiceState:
    """Of one model on one server."""

    overruns: Overruns
    backoff: RetryBackoff = field(default_factory=RetryBackoff)
    accepts_temperature: bool = True
    recorded_parameters: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By branch."""


def compute_reply_key(model: Model, ask: Ask, sample: str) -> str:
    """Stored sessions depend on this encoding. Append a new parameter only where it is set."""
    fields = model.name, model.temperature, model.reply_tokens_key, ask.messages, ask.sample, sample
    return compute_digest(msgspec.json.encode(fields).decode())[:32]


class Gateway:
    def __init__(self, replies: Session, recorder: Recorder, offline: bool = False) -> None:
        """Stored replies are read from `replies`. If `offline`, a missing one is an error."""
        self._session = replies
        self._recorder = recorder
        self._offline = offline
        self._states: dict[tuple[str, str | None], _ServiceState] = {}
        self._detectors: dict[str, dict[tuple[Model, bool], TruncationDetector]] = {}
        self._truncation_runs: dict[str, TruncationRun] = {}
        """By branch, as the detectors are."""
        self._calls: dict[str, asyncio.Task[Reply]] = {}
        self._closing = False

    async def request_reply(
        self, model: Model | None, ask: Ask, sample: str, payer: Payer
    ) -> Reply:
        """Identical calls share one reply. A call outlives its caller, so its reply is kept."""
        if model is None:
            return NO_MODEL
        key = compute_reply_key(model, ask, sample)
        if stored := self._session.find_last(Reply, key=key):
            return stored
        if self._offline:
            raise ServiceError("The replay made a model call that the session never made.")
        if key not in self._calls:
            call = asyncio.create_task(self._fetch_reply(model, key, ask.messages, payer))
            call.add_done_callback(partial(self._remove_call, key))
            self._calls[key] = call
        return await asyncio.shield(self._calls[key])

    def _remove_call(self, key: str, call: asyncio.Task[Reply]) -> None:
        del self._calls[key]
        if not call.cancelled():
            call.exception()  # Marks it as retrieved, since every caller may have been cancelled.

    async def probe_model(self, model: Model, payer: Payer) -> None:
        """One small request, so that a wrong key or name is found before a run begins."""
        self._get_state(model).backoff = RetryBackoff()
        self._detectors.pop(payer.branch, None)
        self._truncation_runs.pop(payer.branch, None)
        turns = [ChatMessage("user", service.PROBE_PROMPT)]
        await self._call_with_retry(model.for_probing(), "", turns, payer)

    async def require_complete_replies(self, branch: str) -> None:
        """Raises `ServiceError` if a score of `branch` would rest on a truncation run."""
        for detector in list(self._detectors.get(branch, {}).values()):
            await self._record_truncation_run(branch, detector.find_total_failure())
        self._require_no_truncation_run(branch)

    async def wait_for_calls(self) -> None:
        if calls := list(self._calls.values()):
            await asyncio.wait(calls)

    async def drain_calls(self, seconds: float) -> None:
        """Start no more calls, and cancel those that are still in flight after `seconds`."""
        self._closing = True
        if calls := list(self._calls.values()):
            await asyncio.wait(calls, timeout=seconds)
            for call in calls:
                call.cancel()
            await asyncio.wait(calls)

    def _get_state(self, model: Model) -> _ServiceState:
        if (state := self._states.get((model.name, model.api_base))) is None:
            state = self._states[model.name, model.api_base] = _ServiceState(Overruns())
            for event in self._session.list_records(Event, kind="reservation_exceeded"):
                if event.data["model"] == model.name:
                    state.overruns.record_excess(event.data["tokens"], event.data["usd"])
        return state

    async def _fetch_reply(
        self, model: Model, key: str, turns: list[ChatMessage], payer: Payer
    ) -> Reply:
        detectors = self._detectors.setdefault(payer.branch, {})
        is_draft = payer.purpose == "draft"
        detector = detectors.setdefault((model, is_draft), TruncationDetector(self._session, model))
        index = detector.allocate_index()
        start = retraction.read_checkpoint(self._session)
        reply = await self._call_with_retry(model, key, turns, payer)
        run = detector.record_reply(index, reply.problem, start)
        await self._record_truncation_run(payer.branch, run)
        self._require_no_truncation_run(payer.branch)
        return reply

    async def _record_truncation_run(self, branch: str, run: TruncationRun | None) -> None:
        if run and branch not in self._truncation_runs:
            self._truncation_runs[branch] = run
            await self._recorder.commit_records(
                Event(branch, RUN_DETECTED, msgspec.to_builtins(run))
            )

    def _require_no_truncation_run(self, branch: str) -> None:
        if run := self._truncation_runs.get(branch):
            raise ServiceError(run.format_message())

    def _require_available(self, model: Model, branch: str) -> None:
        if self._closing:
            raise asyncio.CancelledError
        self._require_no_truncation_run(branch)
        if fault := self._get_state(model).backoff.fatal_fault:
            raise ServiceError(
                f"{model.name} keeps failing: {fault}. Nothing was scored for it. "
                f"{fault.suggested_fix} Then run or resume the session."
            )

    async def _call_with_retry(
        self, model: Model, key: str, turns: list[ChatMessage], payer: Payer
    ) -> Reply:
        """Retry with backoff until a reply or a fatal fault. An empty `key` marks a probe."""
        state = self._get_state(model)
        while True:
            await state.backoff.wait_until_ready()
            result = await self._call_once(model, key, turns, payer)
            if isinstance(result, Reply):
                return result
            if not key and result.kind == "rate":
                return NO_MODEL  # Only a valid key is rate-limited.
            if not key:
                require_probe_retry(result, model.name)

    async def _call_once(
        self, model: Model, key: str, turns: list[ChatMessage], payer: Payer
    ) -> Reply | FaultError:
        self._require_available(model, payer.branch)
        state = self._get_state(model)
        input_tokens = estimate_input_tokens(turn.content for turn in turns)
        estimate = model.compute_max_cost(input_tokens, model.reply_limit)

        def compute_reservation() -> tuple[Spend, Spend]:
            reserved = state.overruns.add_margin(estimate)
            if state.overruns.is_bounded:
                return reserved, reserved
            worst_case = model.compute_max_cost(input_tokens, model.max_output_tokens)
            return reserved, state.overruns.add_margin(worst_case)

        async with payer.account.reserve_model_cost(
            payer.branch, payer.purpose, compute_reservation
        ) as build_correction:
            try:
                await state.backoff.wait_until_ready()
                self._require_available(model, payer.branch)
                round_index = state.backoff.round_index
                send_temperature = state.accepts_temperature
                model.resolve_route()
            except InputError, ServiceError, asyncio.CancelledError:
                await self._recorder.commit_records(build_correction(Spend()))
                raise
            try:
                messages = msgspec.to_builtins(turns)
                completion = await service.request_completion(model, messages, send_temperature)
            except FaultError as fault:
                if fault.kind == "prompt" and key:
                    refusal = Reply(key, model.name, f"{REFUSAL_PREFIX}{fault}", "refused", 0, 0.0)
                    await self._recorder.commit_records(build_correction(Spend()), refusal)
                    return refusal
                if fault.kind == "temperature" and send_temperature:
                    state.accepts_temperature = False
                else:
                    self._record_fault(model, fault, round_index, payer.branch)
                if fault.kind != "unanswered":
                    await self._recorder.commit_records(build_correction(Spend()))
                return fault
            usage = completion.usage or _estimate_usage(completion, input_tokens, model)
            cost = model.compute_cost(usage)
            self._record_overrun(model, estimate, cost, payer.branch)
            if completion.fault:
                self._record_fault(model, completion.fault, round_index, payer.branch)
                await self._recorder.commit_records(build_correction(cost))
                return completion.fault
            state.backoff.record_success()
            text, problem = completion.text, completion.problem
            reply = Reply(key, model.name, text, problem, cost.tokens, cost.usd)
            records: list[Record] = [build_correction(cost)]
            if key:
                records.append(reply)
                state.overruns.record_call(usage)
                self._record_parameters(model, completion.parameters, payer.branch)
            await self._recorder.commit_records(*records)
            return reply

    def _record_fault(self, model: Model, fault: FaultError, round_index: int, branch: str) -> None:
        if self._get_state(model).backoff.record_fault(fault, round_index, model.timeout_seconds):
            data = {"model": model.name, "kind": fault.kind, "text": str(fault)}
            self._recorder.enqueue_records(Event(branch, "model_fault", data))

    def _record_overrun(self, model: Model, estimate: Spend, cost: Spend, branch: str) -> None:
        tokens, usd = cost.tokens - estimate.tokens, cost.usd - estimate.usd
        if self._get_state(model).overruns.record_excess(tokens, usd):
            data = {"model": model.name, "tokens": tokens, "usd": usd}
            self._recorder.enqueue_records(Event(branch, "reservation_exceeded", data))

    def _record_parameters(
        self, model: Model, parameters: dict[str, Any] | None, branch: str
    ) -> None:
        recorded = self._get_state(model).recorded_parameters
        if parameters is not None and parameters != recorded.get(branch):
            recorded[branch] = parameters
            data = {
                "model": model.name,
                "temperature": parameters.get("temperature"),
                "reply_tokens": model.reply_limit,
                "parameters": parameters,
            }
            self._recorder.enqueue_records(Event(branch, "model_request", data))


def _estimate_usage(completion: Completion, input_tokens: int, model: Model) -> Usage:
    """For a service that reports no usage: the most that the call can have taken."""
    if completion.problem or model.is_reasoning:
        return Usage(input_tokens, model.reply_limit)
    return Usage(input_tokens, min(len(completion.text.encode()), model.reply_limit))
