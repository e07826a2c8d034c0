"""A timeout that is cheap to restart for every request."""

import asyncio
from collections.abc import Callable


class Watchdog:
    """Calls `on_expiry` if it is not disarmed in time.

    Unlike `asyncio.timeout`, it keeps one timer across requests, and moves it only when it fires.
    """

    def __init__(self, on_expiry: Callable[[], None]) -> None:
        self._on_expiry = on_expiry
        self._loop = asyncio.get_running_loop()
        self._deadline: float | None = None
        self._timer: asyncio.TimerHandle | None = None
        self.has_expired = False

    def start_timer(self, timeout_seconds: float) -> None:
        self._deadline = self._loop.time() + timeout_seconds
        if self._timer is None or self._deadline < self._timer.when():
            self._start_timer(self._deadline)

    def cancel_timer(self) -> None:
        self._deadline = None

    def _start_timer(self, deadline: float) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer = self._loop.call_at(deadline, self._check_deadline)

    def _check_deadline(self) -> None:
        self._timer = None
        if self._deadline is None:
            return
        if self._loop.time() < self._deadline:
            self._start_timer(self._deadline)
        else:
            self.has_expired = True
            self._on_expiry()

    def close(self) -> None:
        self.cancel_timer()
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None
