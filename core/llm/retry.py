"""The retry policy for model calls: shared exponential backoff, and when to stop retrying.

`Gateway._call_with_retry` applies it. litellm's own retry is disabled.
"""

import asyncio
import time
from dataclasses import dataclass
from fractions import Fraction

from ..errors import InputError, ServiceError
from .faults import FaultError

MAX_FAILURES = 3
"""Consecutive failures after which the session pauses."""
INITIAL_BACKOFF_SECONDS = 1.0
_MAX_BACKOFF_SECONDS = 60.0
_ROUNDS_PER_FAILURE = {"rate": 8, "service": 2, "unreachable": 2}


def require_probe_retry(fault: FaultError, model_name: str) -> None:
    """A probe gets a retry only after a server error or a rejected temperature.

    Raises `InputError` if the settings caused `fault`, and `ServiceError` for any other kind.
    """
    if fault.kind in ("setup", "prompt"):
        raise InputError(fault.format_advice(model_name))
    if fault.kind not in ("service", "temperature"):
        raise ServiceError(fault.format_advice(model_name))


@dataclass
class RetryBackoff:
    """Requests that are sent between two counted faults form a round, which counts once."""

    round_index: int = 0
    consecutive_rounds: int = 0
    failures: Fraction = Fraction(0)
    retry_time: float = 0.0
    fatal_fault: FaultError | None = None
    """Set once retrying has stopped."""

    async def wait_until_ready(self) -> None:
        while not self.fatal_fault and (delay := self.retry_time - time.monotonic()) > 0:
            await asyncio.sleep(delay)

    def record_success(self) -> None:
        self.consecutive_rounds, self.failures = 0, Fraction(0)

    def record_fault(self, fault: FaultError, round_index: int, timeout: float) -> bool:
        """Whether the fault of a request sent in `round_index` counts. A `Retry-After` above
        `timeout` seconds stops the retries."""
        delay = fault.retry_after or 0.0
        is_counted = round_index == self.round_index
        if is_counted:
            backoff = INITIAL_BACKOFF_SECONDS * 2 ** min(self.consecutive_rounds, 10)
            if not (delay and fault.kind == "rate"):
                delay = max(delay, min(backoff, _MAX_BACKOFF_SECONDS))
            self.round_index += 1
            self.consecutive_rounds += 1
            self.failures += Fraction(1, _ROUNDS_PER_FAILURE.get(fault.kind, 1))
        if self.failures >= MAX_FAILURES or (fault.retry_after or 0) > timeout:
            self.fatal_fault = self.fatal_fault or fault
        self.retry_time = max(self.retry_time, time.monotonic() + delay)
        return is_counted
