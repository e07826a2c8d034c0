"""Lean's results by content, shared by all sessions. The first result stored for a key stands.

New results are buffered and written in batches. A corrupt database is recreated, and a corrupt
value is a miss.
"""

import os
import sqlite3
import zlib
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from .cache_directory import claim_file, locate_file
from .errors import SetupError

_FILE_NAME = "results.db"
_SQLITE_SUFFIXES = ("", "-wal", "-shm", "-journal")
_DEFAULT_MEGABYTES = "1000"
_SIZE_CHECK_INTERVAL = 2**20
"""Bytes added between two checks of the size."""
_MAX_BUFFERED_BYTES = 2**18
_CORRUPTION_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
"""The statements are fixed, so the last means a wrong schema or file format."""


def get_database_path() -> Path:
    return locate_file(_FILE_NAME)


def get_size_limit() -> int:
    """Return the size in bytes beyond which the oldest results are evicted."""
    megabytes = os.environ.get("LEANEVO_CACHE_MB") or _DEFAULT_MEGABYTES
    if not megabytes.isdecimal():
        raise SetupError(
            f"LEANEVO_CACHE_MB is {megabytes!r}. Set it to a whole number of megabytes."
        )
    return int(megabytes) * 10**6


def _list_database_files(path: Path) -> list[Path]:
    return [path.with_name(path.name + suffix) for suffix in _SQLITE_SUFFIXES]


def measure_size() -> int:
    files = _list_database_files(get_database_path())
    return sum(file.stat().st_size for file in files if file.exists())


def clear_results(journal_mode: str) -> None:
    """Delete every result. Running engines continue with the emptied database."""
    with closing(ResultCache(journal_mode)) as cache:
        cache.clear()


class ResultCache:
    def __init__(self, journal_mode: str) -> None:
        self._path, self._journal_mode = claim_file(_FILE_NAME), journal_mode
        self._size_limit, self._bytes_added = get_size_limit(), _SIZE_CHECK_INTERVAL
        self._connection: sqlite3.Connection | None = None
        self._buffer: dict[bytes, bytes] = {}
        self._buffered_bytes = 0

    def _open_connection(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = sqlite3.connect(self._path, isolation_level=None, timeout=60)
            self._connection.executescript(
                f"""
                PRAGMA journal_mode = {self._journal_mode};
                PRAGMA synchronous = NORMAL;
                CREATE TABLE IF NOT EXISTS results (
                    key BLOB NOT NULL UNIQUE, value BLOB NOT NULL, checksum INTEGER NOT NULL);
                """
            )
        return self._connection

    def _run_operation[T](self, operation: Callable[[sqlite3.Connection], T]) -> T:
        try:
            try:
                return operation(self._open_connection())
            except sqlite3.DatabaseError as error:
                if getattr(error, "sqlite_errorcode", 1) & 0xFF not in _CORRUPTION_CODES:
                    raise
            self._close_connection()
            for file in _list_database_files(self._path):
                file.unlink(missing_ok=True)
            return operation(self._open_connection())
        except sqlite3.DatabaseError as error:
            raise SetupError(
                f"The cache {self._path} cannot be used: {error}. Check its disk's free space and "
                "permissions, or set LEANEVO_CACHE. No session is affected."
            ) from error

    def get(self, key: bytes) -> bytes | None:
        if key in self._buffer:
            return self._buffer[key]
        return self._run_operation(lambda connection: _read_value(connection, key))

    def store_result(self, key: bytes, value: bytes) -> None:
        """Buffer `value` until the next flush, which keeps a value that another process stored."""
        self._buffer.setdefault(key, value)
        self._buffered_bytes += len(key) + len(value)
        if self._buffered_bytes > _MAX_BUFFERED_BYTES:
            self.flush_results()

    def flush_results(self) -> None:
        """Write the buffer in one transaction."""
        if not self._buffer:
            return
        rows = [(key, value, zlib.crc32(key + value)) for key, value in self._buffer.items()]

        def insert_rows(connection: sqlite3.Connection) -> None:
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                if self._bytes_added > _SIZE_CHECK_INTERVAL:
                    self._bytes_added = 0
                    _evict_oldest(connection, self._size_limit)
                connection.executemany("INSERT OR IGNORE INTO results VALUES (?, ?, ?)", rows)

        self._bytes_added += self._buffered_bytes
        self._run_operation(insert_rows)
        self._buffer.clear()
        self._buffered_bytes = 0

    def try_flush(self) -> None:
        """Flush from a timer, which cannot raise. After a failure the next `store` raises it."""
        try:
            self.flush_results()
        except SetupError:
            self._buffered_bytes += _MAX_BUFFERED_BYTES

    def clear(self) -> None:
        self._buffer.clear()
        script = "DELETE FROM results; VACUUM; PRAGMA wal_checkpoint(TRUNCATE);"
        self._run_operation(lambda connection: connection.executescript(script))

    def close(self) -> None:
        try:
            self.flush_results()
        finally:
            self._close_connection()

    def _close_connection(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None


def _read_value(connection: sqlite3.Connection, key: bytes) -> bytes | None:
    query = "SELECT CAST(value AS BLOB), checksum FROM results WHERE key = ?"
    if (row := connection.execute(query, (key,)).fetchone()) is None:
        return None
    value: bytes = row[0] or b""
    if zlib.crc32(key + value) == row[1]:
        return value
    connection.execute("DELETE FROM results WHERE key = ?", (key,))
    return None


def _evict_oldest(connection: sqlite3.Connection, size_limit: int) -> None:
    select_size = """SELECT (page_count - freelist_count) * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    delete_oldest_tenth = """DELETE FROM results WHERE rowid <= (
        (SELECT min(rowid) FROM results) * 9 + (SELECT max(rowid) FROM results)) / 10"""
    while connection.execute(select_size).fetchone()[0] > size_limit:
        if not connection.execute(delete_oldest_tenth).rowcount:
            break
