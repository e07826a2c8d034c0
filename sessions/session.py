"""Opens a session's database, reads its records, and makes small writes."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self
lazy from tempfile import TemporaryDirectory

from . import connections
from .directories import (
    DATABASE_NAME,
    EDITS_DIRECTORY,
    RESERVED_FILE_NAMES,
    USER_DIRECTORY_MARKER,
    has_engine,
    hold_engine_lock,
)
from .errors import SessionError, explain_storage_error
from .journal import choose_journal_mode
from .manual_edits import is_unmodified, remove_files
from .migrations import FORMAT
from .records import Agent, Record
from .rows import build_inserts, decode_row


def _write_database(path: Path, records: Iterable[Record]) -> None:
    with closing(sqlite3.connect(path)) as db:
        db.executescript(
            f"PRAGMA application_id = {connections.APPLICATION_ID};"
            + f"PRAGMA user_version = {FORMAT}; BEGIN;"
            + Path(__file__).with_name("schema.sql").read_text("utf-8")
        )
        for statement, rows in build_inserts(records):
            db.executemany(statement, rows)
        db.commit()
        db.execute(f"PRAGMA journal_mode = {choose_journal_mode(path)}")


def _require_unused_names(directory: Path) -> None:
    """A session overwrites and deletes `RESERVED_FILE_NAMES`, so none may hold the user's data."""
    for path in (directory / name for name in RESERVED_FILE_NAMES):
        if path.is_symlink() or (path.exists() and path.stat().st_size):
            raise SessionError(
                f"{path} exists, and a session needs that name. Move it, or use another directory."
            )


def _build_condition(columns: Iterable[str]) -> str:
    """Return an SQL condition that compares each of `columns` with a positional parameter."""
    return " AND ".join(f'"{column}" = ?' for column in columns) or "true"


class Session:
    """Opening and reading change no file. The first write migrates an earlier format."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.path = directory / DATABASE_NAME
        if not self.path.is_file():
            raise SessionError(
                f"There is no session in {directory}. `leanevo list` shows those that exist, "
                "and `leanevo run` starts one."
            )
        self._connection = self._open_reader()
        self._reconnect_count = 0

    @classmethod
    def create_new(cls, directory: Path, records: Iterable[Record]) -> Self:
        """Create a session with all of `records`, atomically. An existing session is opened."""
        path = directory / DATABASE_NAME
        directory_existed = directory.exists()
        try:
            directory.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(prefix=".leanevo-partial-", dir=directory) as staging_directory:
                staged_path = Path(staging_directory) / path.name
                _write_database(staged_path, records)
                with hold_engine_lock(directory):
                    if not path.exists():
                        _require_unused_names(directory)
                        staged_path.rename(path)
                        if directory_existed:
                            (directory / USER_DIRECTORY_MARKER).touch()
        except (OSError, sqlite3.OperationalError) as error:
            raise SessionError(
                f"Cannot create a session in {directory} ({error}). Name another directory."
            ) from error
        return cls(directory)

    def _open_reader(self) -> connections.Connection:
        try:
            return connections.open_reader(self.path)
        except sqlite3.DatabaseError as error:
            raise SessionError(
                f"{self.path} cannot be read. {explain_storage_error(error)}"
            ) from error

    def _replace_connection(self, connection: connections.Connection) -> None:
        previous, self._connection = self._connection, connection
        self._reconnect_count += 1
        previous.db.close()

    @property
    def _db(self) -> sqlite3.Connection:
        """A connection that does not see later writes is replaced once there has been one."""
        file_versions = self._connection.file_versions
        is_replaceable = file_versions and not self._connection.db.in_transaction
        if is_replaceable and file_versions != connections.get_file_versions(self.path):
            self._replace_connection(self._open_reader())
        return self._connection.db

    def _has_invalid_reads(self) -> bool:
        """Whether the database file was written while it was open without a lock."""
        file_versions = self._connection.file_versions
        if not (self._connection.is_unlocked and file_versions):
            return False
        return file_versions[0] != connections.get_file_versions(self.path)[0]

    def enable_writes(self) -> None:
        """Migrate the file if necessary. Raises `SessionError` if the session is read-only."""
        if not self._connection.is_writable:
            self._replace_connection(connections.open_writer(self.path))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.db.close()

    def _list_hand_edits(self) -> Iterator[tuple[Path, Agent | None]]:
        """Each entry of `hand-edits/`, with the agent of which it is an unmodified copy."""
        for path in sorted((self.directory / EDITS_DIRECTORY).glob("*")):
            agent = self.find_last(Agent, id=path.name.partition("-")[0])
            yield path, agent if agent and is_unmodified(path, agent.files) else None

    def list_unsaved_edits(self) -> list[Path]:
        """The entries of `hand-edits/` that hold something that the session does not store."""
        return [path for path, agent in self._list_hand_edits() if agent is None]

    def delete_files(self) -> None:
        """Removes only what leanevo created. Unsaved edits and the user's own files stay."""
        marker = self.directory / USER_DIRECTORY_MARKER
        is_user_directory = marker.exists()
        with hold_engine_lock(self.directory):
            for path, agent in list(self._list_hand_edits()):
                if agent:
                    remove_files(path, agent.files)
            self.close()
            for name in (*RESERVED_FILE_NAMES, marker.name):
                (self.directory / name).unlink(missing_ok=True)
        with suppress(OSError):  # `rmdir` removes only an empty directory.
            (self.directory / EDITS_DIRECTORY).rmdir()
        if not is_user_directory:
            with suppress(OSError):
                self.directory.rmdir()

    @property
    def name(self) -> str:
        return self.directory.name

    @property
    def has_engine(self) -> bool:
        return has_engine(self.directory)

    def check_integrity(self) -> None:
        """Reads the whole file, since writing to a damaged one could spread the damage."""
        if (check_result := self.fetch_value("PRAGMA quick_check(1)")) != "ok":
            cause = check_result.splitlines()[-1]
            raise SessionError(f"{self.path} is damaged ({cause}). Restore a copy.")

    def fetch_rows(self, sql: str, *arguments: object) -> list[Any]:
        """Execute `sql`, with a retry if a concurrent write invalidated the read."""
        rows = self._db.execute(sql, arguments).fetchall()
        if self._has_invalid_reads() and not self._connection.db.in_transaction:
            return self.fetch_rows(sql, *arguments)
        return rows

    def fetch_value(self, sql: str, *arguments: object) -> Any:
        """Return the first column of the first row, or None if there is no row."""
        rows = self.fetch_rows(sql, *arguments)
        return rows[0][0] if rows else None

    def _select_records[R: Record](
        self, record_type: type[R], filters: dict[str, object], order_clause: str
    ) -> list[R]:
        query = f"SELECT * FROM {record_type.TABLE} WHERE {_build_condition(filters)}"
        rows = self.fetch_rows(f"{query} {order_clause}", *filters.values())
        return [decode_row(record_type, row) for row in rows]

    def list_records[R: Record](self, record_type: type[R], /, **filters: object) -> list[R]:
        """Return the records whose fields equal `filters`, oldest first."""
        return self._select_records(record_type, filters, "ORDER BY rowid")

    def iter_records[R: Record](self, record_type: type[R]) -> Iterator[R]:
        """Iterate over a whole table, with one record in memory at a time."""
        rows = self._db.execute(f"SELECT * FROM {record_type.TABLE} ORDER BY rowid")
        return (decode_row(record_type, row) for row in rows)

    def find_last[R: Record](self, record_type: type[R], /, **filters: object) -> R | None:
        """Return the newest record whose fields equal `filters`, or None."""
        records = self._select_records(record_type, filters, "ORDER BY rowid DESC LIMIT 1")
        return records[0] if records else None

    def get_last[R: Record](self, record_type: type[R], /, **filters: object) -> R:
        """Like `find_last`, for a record that must exist. Raises `SessionError` if it does not."""
        record = self.find_last(record_type, **filters)
        if record is None:
            raise SessionError(f"{self.path} lacks a row of {record_type.TABLE}. Restore a copy.")
        return record

    def list_since[R: Record](
        self, record_type: type[R], row_id: int, /, **filters: object
    ) -> tuple[list[R], int]:
        """Return the matching records after `row_id`, and the row id to pass to the next call."""
        query = f"""SELECT *, rowid FROM {record_type.TABLE} NOT INDEXED
            WHERE rowid > ? AND {_build_condition(filters)} ORDER BY rowid"""
        rows = self.fetch_rows(query, row_id, *filters.values())
        records = [decode_row(record_type, row[:-1]) for row in rows]
        last_row_id = rows[-1][-1] if rows else row_id
        return records, last_row_id

    @contextmanager
    def read_transaction(self) -> Iterator[None]:
        """Within the block, all reads see one snapshot."""
        if (db := self._db).in_transaction:
            yield
            return
        db.execute("BEGIN")
        try:
            yield
        finally:
            db.rollback()
        if self._has_invalid_reads():
            raise SessionError(f"{self.path} changed while it was being read. Try again.")

    @contextmanager
    def write_transaction(self) -> Iterator[None]:
        """Holds the write lock, so the block's reads and appends are one atomic step."""
        self.enable_writes()
        if (db := self._db).in_transaction:
            yield
            return
        with db:
            db.execute("BEGIN IMMEDIATE")
            yield

    def append_records(self, *records: Record) -> int:
        """Write all of `records` or none. Returns the id of the last row written."""
        with self.write_transaction():
            for statement, rows in build_inserts(records):
                self._db.executemany(statement, rows)
            return int(self.fetch_value("SELECT last_insert_rowid()"))

    def interrupt_query(self) -> None:
        """Abort a query that another thread is running."""
        self._connection.db.interrupt()

    def get_revision(self) -> int:
        """Return a value that changes whenever another connection has written."""
        data_version = int(self.fetch_value("PRAGMA data_version"))
        return self._reconnect_count << 32 | data_version
