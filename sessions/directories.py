"""Locates session directories, and locks each for at most one engine."""

import fcntl
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_data_path

from .errors import SessionError

DATABASE_NAME = "session.db"
_LOCK_NAME = "engine.lock"
EDITS_DIRECTORY = "hand-edits"
LOG_NAME = "engine.log"
RESERVED_FILE_NAMES = (
    DATABASE_NAME,
    f"{DATABASE_NAME}-wal",
    f"{DATABASE_NAME}-shm",
    f"{DATABASE_NAME}-journal",
    _LOCK_NAME,
    LOG_NAME,
)
USER_DIRECTORY_MARKER = ".leanevo-keep-directory"
"""Marks a directory that existed before its session, and so is not deleted with it."""
NAME_PATTERN = re.compile(r"\w[\w.-]{0,63}")
_LOCK_RETRY_COUNT = 20
_LOCK_RETRY_SECONDS = 0.01
_locked_directories: set[Path] = set()


def get_sessions_directory() -> Path:
    directory = os.environ.get("LEANEVO_HOME") or user_data_path("leanevo") / "sessions"
    return Path(directory).absolute()


def locate_session(session: str) -> Path:
    """Return the directory for a session name or path. Raises `SessionError` if it is neither.

    A name refers to the sessions directory, unless the working directory has such a session.
    """
    if "/" in session or session in (".", "..") or (Path(session) / DATABASE_NAME).is_file():
        return Path(session).expanduser().resolve()
    if not NAME_PATTERN.fullmatch(session):
        raise SessionError(
            f"{session!r} is not a session name. Use up to 64 letters, digits, '.', '-' and '_', "
            "or a path with a '/'."
        )
    return get_sessions_directory() / session


def list_session_directories() -> list[Path]:
    """Return the sessions in the sessions directory, the most recently modified first."""
    databases = list(get_sessions_directory().glob(f"*/{DATABASE_NAME}"))
    databases.sort(key=lambda path: path.stat().st_mtime, reverse=True)
    return [path.parent for path in databases]


def has_engine(directory: Path) -> bool:
    try:
        with (directory / _LOCK_NAME).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError, NotADirectoryError:
        return False
    except BlockingIOError:
        return True
    return False


def has_other_engine(directory: Path) -> bool:
    """Whether a process other than this one holds the engine lock."""
    return directory.resolve() not in _locked_directories and has_engine(directory)


def _create_lock_error(directory: Path) -> SessionError:
    return SessionError(
        f"An engine is already running {directory.name}. "
        "Watch it with `leanevo tui`, or end it with `leanevo stop`."
    )


def require_no_engine(directory: Path) -> None:
    if has_engine(directory):
        raise _create_lock_error(directory)


@contextmanager
def hold_engine_lock(directory: Path) -> Iterator[None]:
    """Raises `SessionError` if another engine holds it. The kernel releases it on process exit."""
    with (directory / _LOCK_NAME).open("a") as lock:
        for _ in range(_LOCK_RETRY_COUNT):  # `has_engine` also takes the lock, briefly.
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                time.sleep(_LOCK_RETRY_SECONDS)
        else:
            raise _create_lock_error(directory)
        resolved_directory = directory.resolve()
        _locked_directories.add(resolved_directory)
        try:
            yield
        finally:
            _locked_directories.discard(resolved_directory)
