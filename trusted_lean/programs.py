"""Compiles the Lean programs of `lean/` once for a toolchain, into the user's cache.

A module that uses Lean's internals has a slower namesake in `lean/fallback/`, which uses only the
public API. That is compiled instead if the module does not compile with the toolchain.
"""

import hashlib
import json
import os
import re
import subprocess
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

from .cache_directory import MARKER, Notify, hold_lock, locate_directory, reset_directory
from .errors import SetupError
from .project import Project
from .toolchain import PINNED_VERSION, Toolchain

PACKAGE = "Leanevo"
SOURCES = Path(__file__).with_name("lean") / PACKAGE
FALLBACK_SOURCES = SOURCES.parent / "fallback" / PACKAGE
_FALLBACK_SUFFIX = ".fallback"


@dataclass(frozen=True)
class Programs:
    toolchain: Toolchain
    directory: Path
    project: Project = field(default_factory=Project)

    def build_command(self, program: str) -> list[str]:
        """Return the command line: one thread, and a stack that infinite recursion soon fills."""
        entry = self.directory / f"Run{program}.lean"
        return [str(self.toolchain.lean), "-j1", "--tstack=65536", "--run", str(entry)]

    @property
    def fallback_modules(self) -> list[str]:
        """The modules that were built from their fallbacks."""
        return sorted(path.stem for path in self.directory.glob(f"*{_FALLBACK_SUFFIX}"))

    @property
    def libraries(self) -> list[Path]:
        """leanevo's modules come first, so that no module of a project can shadow one."""
        return [self.directory, *self.project.libraries]

    @property
    def readable_paths(self) -> list[Path]:
        return [self.toolchain.prefix / "lib", *self.libraries]

    @property
    def environment(self) -> dict[str, str]:
        return {
            "LEAN_PATH": os.pathsep.join(map(str, self.libraries)),
            "LEAN_STACK_SIZE_KB": "65536",
            "LEANEVO_OPTIONS": json.dumps(self.project.options),
            "TZ": "UTC",
            **self.toolchain.allocator_environment,
        }


class _CompileError(SetupError):
    """Lean reported an error in a module's source."""


@dataclass
class _Builder:
    """Compiles each module once, on its own thread, after the modules that it imports."""

    toolchain: Toolchain
    directory: Path
    force_fallbacks: bool
    executor: ThreadPoolExecutor
    _jobs: dict[str, Future[None]] = field(default_factory=dict)
    _lock: Lock = field(default_factory=Lock)

    def build_modules(self, modules: Sequence[str]) -> None:
        with self._lock:
            for module in modules:
                if module not in self._jobs:
                    self._jobs[module] = self.executor.submit(self._build_module, module)
            jobs = [self._jobs[module] for module in modules]
        for job in jobs:
            job.result()

    def _build_module(self, module: str) -> None:
        fallback = FALLBACK_SOURCES / f"{module}.lean"
        if not (self.force_fallbacks and fallback.exists()):
            try:
                self._compile_source(SOURCES / f"{module}.lean")
                return
            except _CompileError:
                if not fallback.exists():
                    raise
        self._compile_source(fallback)
        (self.directory / f"{module}{_FALLBACK_SUFFIX}").touch()

    def _compile_source(self, source: Path) -> None:
        imports = re.findall(rf"^import {PACKAGE}\.(\w+)$", source.read_text("utf-8"), re.M)
        self.build_modules(imports)
        output = self.directory / PACKAGE / f"{source.stem}.olean"
        environment = {**os.environ, **self.toolchain.allocator_environment}
        process = subprocess.run(
            [self.toolchain.lean, "-o", output, f"{PACKAGE}/{source.name}"],
            cwd=source.parents[1],
            env={**environment, "LEAN_PATH": str(self.directory)},
            capture_output=True,
            text=True,
        )
        if process.returncode == 0:
            return
        # A compiler that was killed says nothing about the source, so it selects no fallback.
        error = re.search(r"^\S+:\d+:\d+: error.*", process.stdout, re.M)
        cause = error[0] if error else f"status {process.returncode} {process.stderr[:200]}".strip()
        raise (_CompileError if error else SetupError)(
            f"leanevo's Lean programs do not build with {self.toolchain}: {cause}. "
            f"Use Lean {PINNED_VERSION}."
        )


def _build_programs(
    toolchain: Toolchain, entry_points: tuple[str, ...], directory: Path, force_fallbacks: bool
) -> None:
    reset_directory(directory)
    (directory / PACKAGE).mkdir()
    # A thread waits for its module's imports, so there must be one for each module.
    with ThreadPoolExecutor(max_workers=len(list(SOURCES.glob("*.lean")))) as executor:
        _Builder(toolchain, directory, force_fallbacks, executor).build_modules(entry_points)
    for name in entry_points:
        (directory / f"Run{name}.lean").write_text(f"import {PACKAGE}.{name}\n#keep_imports\n")
    (directory / MARKER).write_bytes(_compute_checksum(directory))


def _compute_checksum(directory: Path) -> bytes:
    checksum = hashlib.sha256()
    for path in sorted(directory.rglob("*.*lean")):
        checksum.update(path.name.encode() + path.read_bytes())
    return checksum.hexdigest().encode()


def _is_intact(directory: Path) -> bool:
    """Whether a build finished there, and no file has changed since."""
    try:
        return (directory / MARKER).read_bytes() == _compute_checksum(directory)
    except OSError:
        return False


def ensure_programs(
    toolchain: Toolchain,
    notify: Notify,
    entry_points: tuple[str, ...] = ("Worker", "Judge"),
    force_fallbacks: bool = False,
) -> Programs:
    """Return the built programs. Build them first if they are absent or corrupt.

    With `force_fallbacks`, every module that has a fallback is built from it.
    """
    texts = [path.read_bytes() for path in sorted(SOURCES.parent.rglob("*.lean"))]
    identity = (str(toolchain), entry_points, force_fallbacks, texts)
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    directory = locate_directory(f"programs/{digest}")
    if not _is_intact(directory):
        with hold_lock(f"programs-{digest}", notify, "building its Lean programs"):
            if not _is_intact(directory):
                notify(f"Building leanevo's programs for {toolchain}. This happens once.")
                _build_programs(toolchain, entry_points, directory, force_fallbacks)
    return Programs(toolchain, directory)
