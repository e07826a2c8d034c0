"""Ensures that a verdict is about a project's sources as they are now, by Lake's own rules."""

import asyncio
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .errors import TrustError
from .lake import MANIFEST, Lake
from .project import Project, read_input_hash

_CONFIGURATION_FILES = ("lakefile.toml", "lakefile.lean", "lean-toolchain", MANIFEST)
_MAX_POLLING_SHARE = 0.02
"""Of the elapsed time, for reading file timestamps. It matters only with thousands of modules."""


def _read_timestamps(files: Sequence[Path]) -> list[int]:
    timestamps = []
    for file in files:
        try:
            timestamps.append(file.stat().st_ctime_ns)
        except OSError:
            timestamps.append(0)
    return timestamps


@dataclass
class _ImportClosure:
    """The workspace's modules that one list of imports reaches, as Lake last confirmed them."""

    input_hashes: dict[str, str]
    files: list[Path]
    timestamps: list[int]
    next_poll: float = 0.0

    def is_unchanged(self) -> bool:
        start = time.monotonic()
        if start < self.next_poll:
            return True
        if _read_timestamps(self.files) != self.timestamps:
            return False
        self.next_poll = start + (time.monotonic() - start) / _MAX_POLLING_SHARE
        return True


@dataclass
class FreshnessGuard:
    project: Project
    _closures: dict[tuple[str, ...], _ImportClosure] = field(default_factory=dict)
    _lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def require_fresh(self, header_items: tuple[str, ...]) -> None:
        """Raise `ProjectError` if a module that `header_items` import is out of date, and
        `TrustError` if one was rebuilt since this guard first saw it."""
        if self.project.lake is None:
            return
        async with self._lock:
            previous = self._closures.get(header_items)
            if previous and previous.is_unchanged():
                return
            current = await asyncio.to_thread(self._query_lake, self.project.lake, header_items)
            if previous and previous.input_hashes != current.input_hashes:
                raise TrustError(
                    "The project's libraries were rebuilt while in use. Start again to load them."
                )
            self._closures[header_items] = current

    def _query_lake(self, lake: Lake, header_items: Sequence[str]) -> _ImportClosure:
        # Lean itself reports a module that was never built, as an error of that task alone.
        modules = [item.split()[-1] for item in header_items]
        modules = [module for module in modules if self.project.find_trace(module)]
        closure = lake.set_up_file(Path(os.devnull), modules).import_arts if modules else {}
        input_hashes, files = {}, [lake.directory / name for name in _CONFIGURATION_FILES]
        for module in closure:
            trace, source = self.project.find_trace(module), self.project.find_source(module)
            input_hashes[module] = read_input_hash(trace) if trace else ""
            files += filter(None, (trace, source))
        return _ImportClosure(input_hashes, files, _read_timestamps(files))
