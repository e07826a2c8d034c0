"""Publishes what the engine is doing, for the workbench and the progress bars."""

import time
from contextlib import suppress
from functools import lru_cache

import psutil

from ...sessions.activity import Activity, Evaluation
from ...sessions.recorder import Recorder
from ...trusted_lean.verifier import Verifier

_MEMORY_INTERVAL_SECONDS = 5


@lru_cache(maxsize=1)
def _measure_child_memory(_interval_index: int) -> int:
    """Return the bytes that Lean and the agents use on this machine, without shared libraries."""
    children = psutil.Process().children(recursive=True)
    with suppress(psutil.Error):  # A child has just exited. The next interval measures again.
        usages = [child.memory_info() for child in children]
        return sum(usage.rss - getattr(usage, "shared", 0) for usage in usages)
    return 0


class ActivityPublisher:
    def __init__(self, verifier: Verifier, recorder: Recorder) -> None:
        self._verifier = verifier
        self._recorder = recorder
        self._published: Activity | None = None

    def publish_activity(self, evaluations: list[Evaluation]) -> None:
        """Write the activity if it has changed since the last call."""
        workers = self._verifier.workers
        activity = Activity(
            evaluations=evaluations,
            workers=[problem.id[:16] for problem in workers.active_problems],
            width=workers.worker_count,
            memory=_measure_child_memory(int(time.monotonic() / _MEMORY_INTERVAL_SECONDS)),
            cache=dict(self._verifier.counts),
        )
        if activity != self._published:
            self._published = activity
            self._recorder.set_activity(activity)
