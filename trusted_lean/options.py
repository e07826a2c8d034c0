"""The configuration of a verifier."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_CGROUP_DIRECTORY = Path("/sys/fs/cgroup")
_MAX_DEFAULT_WORKERS = 64
_RESERVED_BYTES = 2 * 2**30
"""For the engine, the first judge and the system."""
_BYTES_PER_WORKER = 3 * 2**29
_BYTES_PER_PROJECT_WORKER = 5 * 2**30
"""With Mathlib and the index of `exact?`. Both figures include a share of a judge."""


def _count_usable_cores() -> int:
    """Return the cores in the affinity mask, or a container's CPU quota if that is lower."""
    core_count = os.process_cpu_count() or 1
    with suppress(OSError, ValueError):  # The quota is `max` if there is none.
        quota, period = map(int, (_CGROUP_DIRECTORY / "cpu.max").read_text().split())
        return min(core_count, math.ceil(quota / period))
    return core_count


def _measure_usable_memory() -> int:
    """Return the bytes of physical memory, or a container's limit if that is lower."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        return min(memory, int((_CGROUP_DIRECTORY / "memory.max").read_text()))
    return memory


def choose_worker_count(has_project: bool) -> int:
    """Return the default number of workers: one for each core, as far as memory allows."""
    bytes_per_worker = _BYTES_PER_PROJECT_WORKER if has_project else _BYTES_PER_WORKER
    memory_count = (_measure_usable_memory() - _RESERVED_BYTES) // bytes_per_worker
    return max(1, min(_count_usable_cores(), memory_count, _MAX_DEFAULT_WORKERS))


@dataclass(frozen=True)
class VerifierOptions:
    workers: int = 2
    cache: bool = True
    cache_journal_mode: str = "WAL"
    """The SQLite journal mode that the file system of the cache supports."""
    sandbox: bool = True
    memory_gb: float = 4.0
    """The memory limit of one Lean process."""
    seconds: float = 60.0
    """The timeout of one check. Its heartbeat limit normally ends it first."""
    project: str | None = None
    """A Lake project's directory, whose built libraries tasks may import."""
    options_file: str | None = None
    """A file of the project, whose Lean options apply instead of its largest library's."""
