"""Enforces a session's caps by cost reservation.

Work reserves its maximum cost before it starts, so concurrent work cannot exceed a cap.
"""

import math
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
lazy import asyncio
lazy import uuid

from ..sessions.queries.branch_totals import list_branch_totals
from ..sessions.records import Charge
from ..sessions.session import Session
from .errors import CapReachedError
lazy from ..sessions.recorder import Recorder

CAP_SETTINGS = ("max_heartbeats", "max_tokens", "max_usd")
"""The names of the settings that define caps."""


@dataclass(frozen=True)
class Spend:
    heartbeats: int = 0
    tokens: int = 0
    usd: float = 0.0


@dataclass(frozen=True)
class Caps:
    """Limits on spending. None means unlimited."""

    branches: Sequence[str]
    """The branches whose spending counts against the caps."""
    heartbeats: int | None
    tokens: int | None
    usd: float | None


def get_spend(session: Session, branches: Sequence[str]) -> Spend:
    """The total spending of `branches`. A model call in progress counts at its reserved cost."""
    totals = [total for total in list_branch_totals(session) if total.branch in branches]
    return Spend(
        heartbeats=sum(total.heartbeats for total in totals),
        tokens=sum(total.tokens for total in totals),
        usd=float(sum(total.usd for total in totals)),
    )


class _ReservationQueue[T]:
    """Admits reservations in FIFO order. One that does not fit waits until another is released."""

    def __init__(self) -> None:
        self.admission_lock = asyncio.Lock()
        self.reserved_amounts: list[T] = []
        self.release_event = asyncio.Event()

    def release_reservation(self, amount: T) -> None:
        self.reserved_amounts.remove(amount)
        self.release_event.set()


def _subtract_margins(caps: Caps, margins: Sequence[Spend]) -> tuple[float, float]:
    """The token and dollar limits that remain when `margins` are set aside from `caps`."""
    token_limit = math.inf if caps.tokens is None else caps.tokens
    usd_limit = math.inf if caps.usd is None else caps.usd
    token_limit -= sum(margin.tokens for margin in margins)
    usd_limit -= sum(margin.usd for margin in margins)
    return token_limit, usd_limit


class Account:
    """Reserves cost against one set of caps. A process has one account for each set.

    `caps` is called for every reservation, because the user can raise a cap at any time."""

    def __init__(self, session: Session, recorder: Recorder, caps: Callable[[], Caps]) -> None:
        self._session = session
        self._recorder = recorder
        self._get_caps = caps
        self._heartbeat_queue = _ReservationQueue[int]()
        self._model_queue = _ReservationQueue[Spend]()

    @asynccontextmanager
    async def reserve_heartbeats(self, max_heartbeats: int) -> AsyncIterator[None]:
        """Reserve `max_heartbeats` for the block, which must commit its charge before it ends.

        Raises `CapReachedError` if the reservation does not fit even when no other is held."""
        queue = self._heartbeat_queue
        async with queue.admission_lock:
            while (caps := self._get_caps()).heartbeats is not None:
                spent = get_spend(self._session, caps.branches).heartbeats
                if spent + sum(queue.reserved_amounts) + max_heartbeats <= caps.heartbeats:
                    break
                if not queue.reserved_amounts:
                    raise CapReachedError(
                        f"{spent:,} of {caps.heartbeats:,} heartbeats are spent, and the next "
                        f"piece of work may take {max_heartbeats:,}. "
                        "Raise --max-heartbeats to go on."
                    )
                queue.release_event.clear()
                await queue.release_event.wait()
            queue.reserved_amounts.append(max_heartbeats)
        try:
            yield
        finally:
            queue.release_reservation(max_heartbeats)

    @asynccontextmanager
    async def reserve_model_cost(
        self, branch: str, purpose: str, estimate: Callable[[], tuple[Spend, Spend]]
    ) -> AsyncIterator[Callable[[Spend], Charge]]:
        """Charge a model call's reservation, and yield a function that corrects it to the actual
        cost. If no correction is committed, as after a kill, the reservation stays charged.

        `estimate` returns the reservation and the worst-case cost, and is called again after each
        wait. Calls run concurrently only while all their worst cases fit the caps. Raises
        `CapReachedError` if the reservation does not fit even when no other is held."""
        queue = self._model_queue
        charge_key = uuid.uuid4().hex
        async with queue.admission_lock:
            while True:
                queue.release_event.clear()
                caps = self._get_caps()
                reserved, worst_case = estimate()
                margin = Spend(
                    tokens=max(0, worst_case.tokens - reserved.tokens),
                    usd=max(0.0, worst_case.usd - reserved.usd),
                )
                margins = [*queue.reserved_amounts, margin] if queue.reserved_amounts else []
                token_limit, usd_limit = _subtract_margins(caps, margins)
                charge = Charge(branch, charge_key, purpose, 0, reserved.tokens, reserved.usd)
                is_charged = await self._recorder.insert_charge_within_caps(
                    charge, caps.branches, token_limit, usd_limit
                )
                if is_charged:
                    break
                if not margins:
                    raise CapReachedError(self._describe_exceeded_cap(caps, reserved))
                await queue.release_event.wait()
            queue.reserved_amounts.append(margin)

        def build_correction(actual_cost: Spend) -> Charge:
            token_difference = actual_cost.tokens - reserved.tokens
            usd_difference = actual_cost.usd - reserved.usd
            correction_key = f"{charge_key}/real"
            return Charge(branch, correction_key, purpose, 0, token_difference, usd_difference)

        try:
            yield build_correction
        finally:
            queue.release_reservation(margin)

    def _describe_exceeded_cap(self, caps: Caps, reserved: Spend) -> str:
        spent = get_spend(self._session, caps.branches)
        if caps.tokens is not None and spent.tokens + reserved.tokens > caps.tokens:
            return (
                f"{spent.tokens:,} of {caps.tokens:,} tokens are spent, and the next call may take "
                f"{reserved.tokens:,}. Raise --max-tokens to go on."
            )
        return (
            f"${spent.usd:.4f} of ${caps.usd or 0:g} is spent, and the next call may cost "
            f"${reserved.usd:.4f}. Raise --max-usd to go on."
        )
