"""Shares results between identical requests: those that ran before, and those that are running."""

import asyncio
import hashlib
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable

import msgspec

from .cache import ResultCache

_FLUSH_DELAY_SECONDS = 1.0

type Compute = Callable[[], Awaitable[tuple[bytes, bool]]]
"""Returns a value, and whether it may be cached."""


class SharedResults:
    """With `cache` None, every request is computed."""

    def __init__(self, cache: ResultCache | None, fingerprint: str) -> None:
        self._cache = cache
        self._key_prefix = fingerprint.encode()
        self._running: dict[bytes, asyncio.Event | None] = {}
        """The keys being computed. An event is created only when a second request waits."""
        self._flush_timer: asyncio.TimerHandle | None = None
        self.counts: Counter[str] = Counter()

    def compute_key(self, *parts: object) -> bytes:
        return hashlib.sha256(self._key_prefix + msgspec.json.encode(parts)).digest()[:20]

    def find_value(self, key: bytes) -> bytes | None:
        return self._cache.get(key) if self._cache else None

    def is_running(self, key: bytes) -> bool:
        return key in self._running

    async def wait_for_value(self, key: bytes) -> bytes | None:
        """Return the cached value after any running computation of `key` has ended, or None."""
        while key in self._running:
            event = self._running[key] = self._running[key] or asyncio.Event()
            await event.wait()
        value = self.find_value(key)
        if value is not None:
            self.counts["hits"] += 1
        return value

    def mark_running(self, keys: Iterable[bytes]) -> None:
        if self._cache:
            self._running.update(dict.fromkeys(keys))

    def mark_finished(self, keys: Iterable[bytes]) -> None:
        for key in keys:
            if event := self._running.pop(key, None):
                event.set()

    def add_value(self, key: bytes, value: bytes, is_cacheable: bool) -> None:
        """Count a miss, and cache its `value` if it `is_cacheable`."""
        if self._cache is None:
            return
        self.counts["misses"] += 1
        if is_cacheable:
            self._cache.store_result(key, value)
            if self._flush_timer is None:
                loop = asyncio.get_running_loop()
                self._flush_timer = loop.call_later(_FLUSH_DELAY_SECONDS, self._flush_cache)

    async def get_or_compute(self, key: bytes, compute: Compute) -> bytes:
        value = await self.wait_for_value(key)
        if value is None:
            self.mark_running([key])
            try:
                value, is_cacheable = await compute()
                self.add_value(key, value, is_cacheable)
            finally:
                self.mark_finished([key])
        return value

    def _flush_cache(self) -> None:
        self._flush_timer = None
        if self._cache:
            self._cache.try_flush()

    def close(self) -> None:
        if self._flush_timer:
            self._flush_timer.cancel()
            self._flush_timer = None
        if self._cache:
            self._cache.close()
