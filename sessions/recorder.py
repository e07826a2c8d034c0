"""Writes the engine's records as they happen, in batches, off the event loop's thread."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, suppress
from typing import Any

import msgspec

from . import connections
from .errors import SessionError
from .records import Charge, Record
from .rows import build_inserts
from .session import Session

_FLUSH_INTERVAL_SECONDS = 0.05
_INSERT_CHARGE_WITHIN_CAPS = """
    INSERT INTO charges SELECT :branch, :key, :purpose, 0, :tokens, :usd, '' WHERE (
        SELECT total(tokens) + :tokens <= :max_tokens AND total(usd) + :usd <= :max_usd
        FROM spent WHERE branch IN (SELECT value FROM json_each(:branches)))"""


class Recorder:
    """Records become visible in the order in which they were added."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._db: sqlite3.Connection | None = None
        self._executor = ThreadPoolExecutor(1, "recorder")
        self._queue: list[Record] = []
        self._activity: Any = None
        self._has_pending_writes = asyncio.Event()
        self._write_lock = asyncio.Lock()

    def enqueue_records(self, *records: Record) -> None:
        """Queue records, which will be written together within `_FLUSH_INTERVAL_SECONDS`."""
        self._queue += records
        self._has_pending_writes.set()

    def set_activity(self, activity: Any) -> None:
        """Replace the row of `activity` with this JSON-serialisable value at the next flush."""
        self._activity = activity
        self._has_pending_writes.set()

    async def commit_records(self, *records: Record) -> None:
        """Return once these records, and all that were queued before them, are committed."""
        self._queue += records
        flush_task = asyncio.create_task(self._flush_queue())
        # Retrieves the exception of a cancelled caller. The next commit raises it again.
        flush_task.add_done_callback(lambda task: task.cancelled() or task.exception())
        await asyncio.shield(flush_task)

    async def insert_charge_within_caps(
        self, charge: Charge, branches: Sequence[str], tokens: float, usd: float
    ) -> bool:
        """Insert `charge` if the total of `branches` stays within `tokens` and `usd`.

        Returns whether it was inserted. The test and the insert are one statement, so the caps
        also hold against other processes.
        """
        parameters = msgspec.structs.asdict(charge) | {
            "max_tokens": tokens,
            "max_usd": usd,
            "branches": msgspec.json.encode(branches).decode(),
        }

        def insert_charge(db: sqlite3.Connection) -> bool:
            return db.execute(_INSERT_CHARGE_WITHIN_CAPS, parameters).rowcount > 0

        async with self._write_lock:
            return await self._run_transaction(insert_charge)

    async def _run_transaction[T](self, write: Callable[[sqlite3.Connection], T]) -> T:
        """The whole transaction is one call in the worker thread. If it held a lock across an
        `await`, a query on the event loop's thread could deadlock with it."""
        if self._db is None:
            self._session.enable_writes()
            self._db = connections.open_writer(self._session.path).db
            if self._db.execute("PRAGMA journal_mode").fetchone()[0] == "wal":
                self._db.execute("PRAGMA synchronous = NORMAL")
        db = self._db

        def run_in_thread() -> T:
            with db:
                db.execute("BEGIN IMMEDIATE")
                return write(db)

        return await asyncio.get_running_loop().run_in_executor(self._executor, run_in_thread)

    async def _flush_queue(self) -> None:
        async with self._write_lock:
            batch, activity = self._queue, self._activity
            if not batch and activity is None:
                return
            self._queue, self._activity = [], None
            statements = list(build_inserts(batch))
            if activity is not None:
                data = msgspec.json.encode(activity).decode()
                statements.append(("REPLACE INTO activity VALUES (0, ?)", [[data]]))

            def insert_rows(db: sqlite3.Connection) -> None:
                for statement, rows in statements:
                    db.executemany(statement, rows)

            try:
                await self._run_transaction(insert_rows)
            except sqlite3.Error, SessionError:
                self._queue = batch + self._queue
                raise

    def close(self) -> None:
        self._executor.shutdown()
        if self._db is not None:
            self._db.close()

    async def flush_periodically(self) -> None:
        while await self._has_pending_writes.wait():
            await asyncio.sleep(_FLUSH_INTERVAL_SECONDS)
            self._has_pending_writes.clear()
            # The next `commit_records` raises the error again, to a caller.
            with suppress(sqlite3.Error, SessionError):
                await self.commit_records()


@asynccontextmanager
async def open_recorder(session: Session) -> AsyncIterator[Recorder]:
    """The session is opened for writing at the first write, if there is one."""
    with closing(Recorder(session)) as recorder:
        flush_task = asyncio.create_task(recorder.flush_periodically())
        try:
            yield recorder
        finally:
            flush_task.cancel()
            await recorder.commit_records()
