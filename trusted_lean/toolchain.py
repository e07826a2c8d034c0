"""Finds a Lean toolchain that is not known to be unsound, or installs the pinned one."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .cache_directory import Notify as Notify
from .cache_directory import (
    create_scratch_directory,
    get_cache_directory,
    hold_lock,
    locate_directory,
    reset_directory,
)
from .errors import SetupError
from .installation import install_packages

PINNED_VERSION = "4.33.0"
_REQUIRED_DISK_BYTES = 3_200_000_000
_COMPLETION_MARKER = ".complete"
_ALLOCATOR = "lib/libjemalloc.so.2"
_ALLOCATOR_ATTEMPT_MARKER = ".allocator-attempt"
_ALLOCATOR_RETRY_SECONDS = 7 * 24 * 3600
_FIRST_SOUND_GMP = (6, 3, 0)
_FIRST_RELEASE_WITH_SOUND_GMP = (4, 33, 1)
_LATER_RELEASES_WITH_UNSOUND_GMP = ("4.34.0-rc1",)
"""Released before 4.33.1."""


def parse_version(text: str) -> tuple[int, ...]:
    """Return the first three numbers in `text`."""
    return tuple(int(number) for number in re.findall(r"\d+", text)[:3])


def _build_preload_environment(library: Path) -> dict[str, str]:
    """LD_PRELOAD splits at spaces and colons. `lean` also finds `library` through its RPATH."""
    has_separator = re.search("[ :]", str(library))
    return {"LD_PRELOAD": library.name if has_separator else str(library)}


@dataclass(frozen=True)
class Toolchain:
    prefix: Path
    version: str
    commit: str

    @property
    def lean(self) -> Path:
        return self.prefix / "bin" / "lean"

    @property
    def lake(self) -> Path:
        return self.prefix / "bin" / "lake"

    @property
    def library_source(self) -> Path:
        return self.prefix / "src" / "lean"

    @property
    def allocator(self) -> Path:
        """jemalloc, which may be absent. conda's Lean otherwise uses the slower one of glibc."""
        return self.prefix / _ALLOCATOR

    @property
    def allocator_environment(self) -> dict[str, str]:
        """The environment variables that make `lean` use `allocator`."""
        return _build_preload_environment(self.allocator) if self.allocator.exists() else {}

    @property
    def has_sound_arithmetic(self) -> bool:
        """Whether it uses GMP 6.3 or later. With an earlier one the kernel can accept a false
        equation. Official builds before 4.33.1 contain 6.1.2; conda's link a separate package."""
        is_recent = parse_version(self.version) >= _FIRST_RELEASE_WITH_SOUND_GMP
        if is_recent and self.version not in _LATER_RELEASES_WITH_UNSOUND_GMP:
            return True
        packages = self.prefix.glob("conda-meta/gmp-[0-9]*.json")
        return any(parse_version(package.name) >= _FIRST_SOUND_GMP for package in packages)

    def __str__(self) -> str:
        return f"Lean {self.version} ({self.commit[:10]})"


def identify_toolchain(lean: Path) -> Toolchain | None:
    """Return the toolchain that the binary `lean` belongs to, or None if it does not run."""
    try:
        process = subprocess.run([lean, "--version"], capture_output=True, text=True, timeout=30)
    except OSError, subprocess.TimeoutExpired:
        return None
    match = re.search(r"version (\S+?),(?:.*commit (\w+))?", process.stdout)
    return match and Toolchain(lean.resolve().parents[1], match[1], match[2] or "")


def _locate_embedded_prefix() -> Path:
    return locate_directory(f"lean-{PINNED_VERSION}", _COMPLETION_MARKER)


def _list_candidates(version: str) -> Iterator[Path]:
    embedded_prefix = _locate_embedded_prefix()
    if version == PINNED_VERSION and (embedded_prefix / _COMPLETION_MARKER).exists():
        yield embedded_prefix / "bin" / "lean"
    # elan's proxy is never run, since it would download whatever toolchain it is set to.
    if (on_path := shutil.which("lean")) and not Path(on_path).with_name("elan").exists():
        yield Path(on_path)
    elan_home = Path(os.environ.get("ELAN_HOME") or Path.home() / ".elan")
    yield elan_home / "toolchains" / f"leanprover--lean4---v{version}" / "bin" / "lean"


def find_toolchain(version: str = PINNED_VERSION) -> Toolchain | None:
    """Return the first sound build of `version` in the cache, on `PATH` or in elan."""
    for lean in _list_candidates(version):
        toolchain = identify_toolchain(lean)
        if toolchain is None or toolchain.version != version:
            continue
        if toolchain.library_source.is_dir() and toolchain.has_sound_arithmetic:
            return toolchain
    return None


def _install_toolchain(notify: Notify) -> None:
    prefix = _locate_embedded_prefix()
    reset_directory(prefix)
    if shutil.disk_usage(prefix).free < _REQUIRED_DISK_BYTES:
        raise SetupError(
            f"Lean needs 2.9 GB in {get_cache_directory()}, which has less free. "
            "Free some space, or set LEANEVO_CACHE to another directory."
        )
    try:
        install_packages([f"lean4=={PINNED_VERSION}", "gmp>=6.3"], prefix, notify)
    except Exception as error:  # rattler's errors share no other base.
        cause = str(error).partition("\n")[0]
        raise SetupError(
            f"Could not install Lean {PINNED_VERSION} from conda-forge: {cause}. Check the "
            "network and try again, or put the `lean` of that conda-forge package on PATH."
        ) from error
    (prefix / _COMPLETION_MARKER).touch()


def _is_allocator_due(toolchain: Toolchain) -> bool:
    """Whether `toolchain` is the embedded one, lacks jemalloc and had no recent failed attempt."""
    if sys.platform != "linux" or toolchain.allocator.exists():
        return False
    if toolchain.prefix != _locate_embedded_prefix().resolve():
        return False
    marker = toolchain.prefix / _ALLOCATOR_ATTEMPT_MARKER
    if marker.exists() and time.time() - marker.stat().st_mtime < _ALLOCATOR_RETRY_SECONDS:
        return False
    return os.access(toolchain.prefix, os.W_OK)


def _install_allocator(toolchain: Toolchain, notify: Notify) -> None:
    """Add jemalloc to `toolchain` if it can be fetched and Lean starts with it."""
    (toolchain.prefix / _ALLOCATOR_ATTEMPT_MARKER).touch()
    candidate = toolchain.allocator.with_suffix(".new")
    try:
        with create_scratch_directory("allocator") as prefix:
            notify("Installing jemalloc, which makes Lean faster. This happens once.")
            install_packages(["libjemalloc>=5.3,<6"], prefix, lambda _: None)
            shutil.copyfile(prefix / _ALLOCATOR, candidate)
        environment = _build_preload_environment(candidate)
        probe = subprocess.run([toolchain.lean, "--version"], env=environment, capture_output=True)
        if probe.returncode or probe.stderr:
            raise SetupError("Lean does not start with it")
        candidate.replace(toolchain.allocator)
    except Exception as error:  # rattler's errors share no other base.
        candidate.unlink(missing_ok=True)
        notify(f"Continuing without jemalloc: {str(error).partition('\n')[0]}")


def ensure_toolchain(notify: Notify) -> Toolchain:
    """Return the pinned toolchain. Install it first if this machine has no working, sound one."""
    toolchain = find_toolchain()
    if toolchain and not _is_allocator_due(toolchain):
        return toolchain
    with hold_lock("install", notify, "installing Lean"):
        if not (toolchain := find_toolchain()):
            _install_toolchain(notify)
            toolchain = find_toolchain()
        if toolchain is None:
            prefix = _locate_embedded_prefix()
            raise SetupError(f"The Lean installed in {prefix} does not run here.")
        if _is_allocator_due(toolchain):
            _install_allocator(toolchain, notify)
    return toolchain
