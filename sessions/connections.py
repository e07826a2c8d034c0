"""Opens a session's database for reading, which changes no file, or for writing."""

import os
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from .directories import has_engine, has_other_engine
from .errors import SessionError
from .journal import choose_journal_mode
from .migrations import FORMAT, migrate_database

APPLICATION_ID = int.from_bytes(b"LEVO")
_BUSY_TIMEOUT_SECONDS = 60

type FileVersion = tuple[int, int, int] | None


@dataclass(frozen=True)
class Connection:
    db: sqlite3.Connection
    is_writable: bool = False
    file_versions: tuple[FileVersion, FileVersion] | None = None
    """Set if `db` does not see later writes: the versions of the database and its WAL file."""
    is_unlocked: bool = False
    """Whether it reads the database file without a lock, so that a write invalidates a read."""


def _get_file_version(path: Path) -> FileVersion:
    """None for a missing or empty file."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns) if status.st_size else None


def get_file_versions(path: Path) -> tuple[FileVersion, FileVersion]:
    return _get_file_version(path), _get_file_version(Path(f"{path}-wal"))


def _connect_to_file(path: Path, parameters: str) -> sqlite3.Connection:
    uri = f"file://{quote(os.fsencode(path.absolute()))}?{parameters}"
    return sqlite3.connect(uri, uri=True, timeout=_BUSY_TIMEOUT_SECONDS, check_same_thread=False)


def _is_writable(path: Path) -> bool:
    return all(os.access(target, os.W_OK, effective_ids=True) for target in (path, path.parent))


def _is_in_wal_mode(path: Path) -> bool:
    """With `nolock`, SQLite refuses a WAL database before it creates any file.

    Reading the header with `open` would release this process's POSIX locks on the file.
    """
    with closing(_connect_to_file(path, "mode=ro&nolock=1")) as db:
        try:
            db.execute("PRAGMA user_version")
        except sqlite3.OperationalError as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_CANTOPEN
    return False


def _read_format(db: sqlite3.Connection, path: Path) -> int:
    application_id = db.execute("PRAGMA application_id").fetchone()[0]
    stored_format: int = db.execute("PRAGMA user_version").fetchone()[0]
    if application_id != APPLICATION_ID or stored_format < 1:
        raise SessionError(f"{path} is not a leanevo session. Name another directory.")
    if stored_format > FORMAT:
        raise SessionError(
            f"{path.parent.name} is from a newer leanevo (format {stored_format}). "
            "Upgrade to open it."
        )
    return stored_format


def _open_stored_file(path: Path) -> Connection:
    file_versions = get_file_versions(path)
    has_wal_frames = file_versions[1] is not None
    supports_wal = choose_journal_mode(path) == "WAL"
    if _is_writable(path) and (supports_wal or not _is_in_wal_mode(path)):
        # Only a read-write connection removes the -wal and -shm files that it creates.
        db = _connect_to_file(path, "mode=rw")
        if has_wal_frames and not has_engine(path.parent):
            db.setconfig(sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE)  # The next writer does that.
        return Connection(db)
    has_wal_index = supports_wal and has_wal_frames and Path(f"{path}-shm").exists()
    if has_wal_index or not _is_in_wal_mode(path):
        return Connection(_connect_to_file(path, "mode=ro"))
    if has_wal_frames:
        db = _connect_to_file(path, "mode=ro&vfs=unix-none")
        db.execute("PRAGMA locking_mode = EXCLUSIVE")  # Keeps the WAL index in process memory.
    else:
        db = _connect_to_file(path, "immutable=1")
    return Connection(db, file_versions=file_versions, is_unlocked=True)


def open_reader(path: Path) -> Connection:
    """A session of an earlier format is read through a migrated temporary copy."""
    file_versions = get_file_versions(path)
    stored = _open_stored_file(path)
    try:
        if _read_format(stored.db, path) == FORMAT:
            stored.db.execute("PRAGMA query_only = ON")
            return stored
        copy = sqlite3.connect("", check_same_thread=False)
        stored.db.backup(copy)
    except BaseException:
        stored.db.close()
        raise
    stored.db.close()
    migrate_database(copy)
    copy.execute("PRAGMA query_only = ON")
    return Connection(copy, file_versions=file_versions)


def open_writer(path: Path) -> Connection:
    """Sets the journal mode that the file system supports, and migrates an earlier format."""
    directory = path.parent
    if not _is_writable(path):
        raise SessionError(f"{directory} is read-only. Make it writable, or use a copy of it.")
    journal_mode = choose_journal_mode(path)
    is_in_use = has_other_engine(directory)
    leaves_wal_mode = journal_mode != "WAL" and _is_in_wal_mode(path)
    if leaves_wal_mode and is_in_use:
        raise SessionError(
            f"An engine is running {directory.name} in WAL mode, which SQLite does not support "
            "on a network file system. Stop it on the machine where it runs."
        )
    db = _connect_to_file(path, "mode=rw")
    try:
        if leaves_wal_mode:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")  # So that no -shm file is mapped.
        is_outdated = _read_format(db, path) < FORMAT
        if is_outdated and is_in_use:
            raise SessionError(f"An earlier leanevo is running {directory.name}. Stop it first.")
        if not is_in_use:
            db.execute(f"PRAGMA journal_mode = {journal_mode}")
        db.execute("PRAGMA locking_mode = NORMAL")
        if is_outdated:
            migrate_database(db)
        db.execute("PRAGMA user_version")  # A read releases the exclusive lock.
    except BaseException:
        db.close()
        raise
    return Connection(db, is_writable=True)
