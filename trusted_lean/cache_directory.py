"""The cache directory, which may also hold a user's own files and be shared between machines.

Invariant: leanevo deletes or replaces only entries that it created and marked, and decides whether
an entry is in use by a file lock, never by a process id.
"""

import fcntl
import itertools
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

type Notify = Callable[[str], None]

MARKER = ".leanevo"
"""The name of the ownership marker inside a directory, and the suffix of one beside a file."""
_RUNTIME_DIRECTORY = "leanevo-runtime"


def get_cache_directory() -> Path:
    return Path(os.environ.get("LEANEVO_CACHE") or user_cache_path("leanevo")).absolute()


def _list_alternatives(relative_path: str) -> Iterator[Path]:
    """Yield the preferred path, then the paths to use while a foreign entry occupies it."""
    preferred = get_cache_directory() / relative_path
    yield preferred
    for number in itertools.count(1):
        yield preferred.with_name(f"leanevo-{number}-{preferred.name}")


def locate_directory(relative_path: str, marker: str = MARKER) -> Path:
    """Return a directory for `relative_path` that is absent, empty or marked as leanevo's.

    `marker` names a second file that also proves ownership.
    """
    return next(
        path
        for path in _list_alternatives(relative_path)
        if not os.path.lexists(path)
        or (path / MARKER).exists()
        or (path / marker).exists()
        or (path.is_dir() and not any(path.iterdir()))
    )


def reset_directory(directory: Path) -> None:
    """Leave a result of `locate_directory` with nothing but its marker, which is never absent."""
    directory.mkdir(parents=True, exist_ok=True)
    (directory / MARKER).touch()
    for entry in directory.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        elif entry.name != MARKER:
            entry.unlink()


def locate_file(name: str) -> Path:
    """Return a path for the file `name` that is absent or marked as leanevo's."""
    return next(
        path
        for path in _list_alternatives(name)
        if not os.path.lexists(path) or path.with_name(path.name + MARKER).exists()
    )


def claim_file(name: str) -> Path:
    """Return the result of `locate_file`, marked as leanevo's."""
    path = locate_file(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_name(path.name + MARKER).touch()
    return path


def _create_runtime_directory() -> Path:
    directory = get_cache_directory() / _RUNTIME_DIRECTORY
    directory.mkdir(parents=True, exist_ok=True)
    return directory


@contextmanager
def hold_lock(name: str, notify: Notify, activity: str) -> Iterator[None]:
    """Hold the lock `name`, which the system releases if its holder dies.

    `activity` completes the message that `notify` gets if another process holds the lock.
    """
    lock = FileLock(_create_runtime_directory() / f"{name}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        notify(f"Waiting for another leanevo to finish {activity}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _remove_abandoned_directories(parent: Path) -> None:
    for marker in parent.glob(f"*/{MARKER}"):
        with suppress(OSError), marker.open("r+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(marker.parent)


@contextmanager
def create_scratch_directory(purpose: str) -> Iterator[Path]:
    """Yield an empty directory in the cache, and remove it afterwards.

    If this process is killed, the next call from any machine removes it.
    """
    parent = _create_runtime_directory()
    _remove_abandoned_directories(parent)
    directory = Path(tempfile.mkdtemp(prefix=f"{purpose}-", dir=parent)).resolve()
    # The marker gets its name only once it is locked, so it is never seen as abandoned.
    with (directory / "unlocked").open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        (directory / "unlocked").rename(directory / MARKER)
        (directory / "files").mkdir()
        try:
            yield directory / "files"
        finally:
            shutil.rmtree(directory, ignore_errors=True)
