"""The store in a folder, for one process. Blobs have a file of their own, so an upload never holds up a commit."""

import asyncio
import secrets
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from kinecue_service.errors import StartError, StoreError
from kinecue_service.settings import Settings
from kinecue_service.store import CLAIM_LEASE_S, PAGE, Commit, Cursor, Entry, Outcome, Page, Record

Result = TypeVar("Result")

_LOG_TABLES = """
CREATE TABLE IF NOT EXISTS epochs (epoch TEXT PRIMARY KEY, last INTEGER);
CREATE TABLE IF NOT EXISTS log (position INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT, captured REAL, data BLOB,
    written REAL);
CREATE INDEX IF NOT EXISTS gaps ON log (position) WHERE captured IS NULL;
CREATE TABLE IF NOT EXISTS sessions (session TEXT PRIMARY KEY, fence INTEGER, number INTEGER, logged INTEGER,
    closed INTEGER, deadline REAL, open BLOB, state BLOB);
CREATE INDEX IF NOT EXISTS leases ON sessions (deadline) WHERE open != x'';
"""
_BLOB_TABLES = "CREATE TABLE IF NOT EXISTS blobs (space TEXT, name TEXT, meta BLOB, data BLOB, UNIQUE (space, name));"
_LAST = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'log'), 0)"
_RECORD = "session, fence, number, logged, state"


class _Database:
    """One file, used from one thread, a transaction at a time."""

    def __init__(self, path: Path, tables: str) -> None:
        self._thread = ThreadPoolExecutor(1, path.stem)
        self._connection = sqlite3.connect(path, timeout=1, check_same_thread=False)
        self.execute = self._connection.execute
        self.open_blob = self._connection.blobopen
        """Unlike a query's values, a blob's are copied without the interpreter's lock."""
        try:
            self._connection.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                f"PRAGMA journal_size_limit = {2**23}; BEGIN EXCLUSIVE; {tables} COMMIT;"
            )
        except sqlite3.Error:
            self._connection.close()
            raise

    def value(self, query: str, *arguments: object) -> Any:
        row = self.execute(query, arguments).fetchone()
        return None if row is None else row[0]

    def transact(self, work: Callable[[], Result]) -> Result:
        with self._connection:
            return work()

    async def run(self, work: Callable[[], Result]) -> Result:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, self.transact, work)
        except sqlite3.Error as error:
            raise StoreError(error) from error

    def close(self) -> None:
        self._thread.shutdown()
        self._connection.close()


class SqliteStore:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._epoch = secrets.token_hex(6)
        folder = settings.data_dir
        folder.mkdir(0o700, parents=True, exist_ok=True)
        try:
            self._log = _Database(folder / "sessions.sqlite", _LOG_TABLES)
            self._blobs = _Database(folder / "blobs.sqlite", _BLOB_TABLES)
            self._log.transact(self._begin_epoch)
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise StartError(
                    f"Another server is using {folder}. Give this one its own --data-dir, or let them share --redis."
                ) from None
            raise StartError(f"The store in {folder} cannot be opened: {error}. Choose another --data-dir.") from None

    async def head(self) -> tuple[Cursor, dict[str, bytes]]:
        log, query = self._log, "SELECT session, open FROM sessions WHERE open != x''"
        return await log.run(lambda: (Cursor(self._epoch, log.value(_LAST)), dict(log.execute(query))))

    async def read(self, after: Cursor) -> Page:
        return await self._log.run(lambda: self._page(after))

    async def commit(self, epoch: str, commits: Sequence[Commit], after: Cursor) -> tuple[list[Outcome], Page]:
        valid = commits if epoch == self._epoch else ()
        return await self._log.run(lambda: ([self._write(commit) for commit in valid], self._page(after)))

    async def claim(self, session: str) -> Record:
        now = time.time()
        query = f"""INSERT INTO sessions VALUES (?1, ?2, 0, 0, 0, ?3, x'', x'') ON CONFLICT DO UPDATE
            SET fence = max(fence + 1, ?2), number = 0, closed = 0, deadline = ?3 RETURNING {_RECORD}"""
        arguments = session, int(now * 1000), now + CLAIM_LEASE_S
        return await self._log.run(lambda: Record(*self._log.execute(query, arguments).fetchall()[0]))

    async def state(self, session: str) -> bytes:
        query = "SELECT state FROM sessions WHERE session = ?"
        return await self._log.run(lambda: self._log.value(query, session) or b"")

    async def lapsed(self) -> list[Record]:
        query = f"SELECT {_RECORD} FROM sessions WHERE deadline <= ? AND open != x'' LIMIT {PAGE}"
        return await self._log.run(lambda: [Record(*row) for row in self._log.execute(query, (time.time(),))])

    async def expire(self) -> None:
        await self._log.run(self._expire)

    async def put_blob(
        self, space: str, name: str, meta: bytes, data: bytes | None = None, expected: bytes | None = None
    ) -> bool:
        query = """INSERT INTO blobs VALUES (?1, ?2, ?3, zeroblob(?4))
            ON CONFLICT DO UPDATE SET meta = ?3, data = iif(?4 IS NULL, data, zeroblob(?4))"""

        def put() -> bool:
            changed = self._change(expected, query, space, name, meta, None if data is None else len(data))
            if changed and data:
                with self._blobs.open_blob("blobs", "data", self._row(space, name)) as blob:
                    blob.write(data)
            return changed

        return await self._blobs.run(put)

    async def blob(self, space: str, name: str) -> bytes | None:
        def get() -> bytes | None:
            if (row := self._row(space, name)) is None:
                return None
            with self._blobs.open_blob("blobs", "data", row, readonly=True) as blob:
                return blob.read()

        return await self._blobs.run(get)

    async def meta(self, space: str, name: str) -> bytes | None:
        return await self._blobs.run(lambda: self._meta(space, name))

    async def blobs(self, space: str) -> dict[str, bytes]:
        query = "SELECT name, meta FROM blobs WHERE space = ?"
        return await self._blobs.run(lambda: dict(self._blobs.execute(query, (space,))))

    async def delete_blob(self, space: str, name: str, expected: bytes | None = None) -> bool:
        query = "DELETE FROM blobs WHERE space = ? AND name = ?"
        return await self._blobs.run(lambda: self._change(expected, query, space, name))

    async def publish(self, messages: Sequence[tuple[str, bytes]]) -> None:
        """No other process can share the folder, so nobody is listening."""

    async def listen(self, channels: Sequence[str]) -> AsyncIterator[bytes]:
        yield await asyncio.Future[bytes]()

    async def aclose(self) -> None:
        self._log.close()
        self._blobs.close()

    def _begin_epoch(self) -> None:
        self._log.execute(f"UPDATE epochs SET last = ({_LAST}) WHERE last IS NULL")
        self._log.execute("INSERT INTO epochs VALUES (?, NULL)", (self._epoch,))

    def _page(self, after: Cursor) -> Page:
        log = self._log
        query = f"""SELECT ({_LAST}), (SELECT coalesce(last, ({_LAST})) FROM epochs WHERE epoch = ?),
            (SELECT max(position) FROM log WHERE captured IS NULL)"""
        last, end, last_gap = log.execute(query, (after.epoch,)).fetchone()
        query = f"SELECT position, session, captured, data FROM log WHERE position > ? ORDER BY position LIMIT {PAGE}"
        entries = [Entry(*row) for row in log.execute(query, (after.position,))] if last > after.position else []
        return Page(self._epoch, -1 if end is None else end, last, last_gap or 0, entries)

    def _write(self, commit: Commit) -> Outcome:
        log, now = self._log, time.time()
        session, fence, number, logged, state = commit.record
        query = "SELECT fence, number, logged, closed FROM sessions WHERE session = ?"
        old_fence, old_number, old_logged, closed = log.execute(query, (session,)).fetchone() or (0, 0, 0, False)
        if old_fence > fence:
            return Outcome.TAKEN
        if closed if old_fence == fence else commit.kind != "restore":
            return Outcome.LAPSED
        if old_fence == fence and old_number >= number:
            return Outcome.SAVED
        log.execute(
            """INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
            SET (fence, number, logged, closed, deadline, open, state) = (?2, ?3, ?4, ?5, ?6, ?7, ?8)""",
            (session, fence, number, logged, commit.kind == "close", now + commit.lease_s, commit.open, state),
        )
        gap = [] if old_logged + len(commit.events) == logged else [(None, commit.open)]
        for captured, data in (*commit.events, *gap):
            log.execute("INSERT INTO log VALUES (NULL, ?, ?, ?, ?)", (session, captured, data, now))
        return Outcome.SAVED

    def _expire(self) -> None:
        log, settings, now = self._log, self._settings, time.time()
        log.execute("DELETE FROM sessions WHERE deadline < ? AND open = x''", (now - settings.keep_sessions_s,))
        last = log.value(_LAST)
        query = "SELECT position FROM log WHERE position > ? AND written >= ? ORDER BY position LIMIT 1"
        first = log.value(query, last - settings.max_events, now - settings.keep_events_s) or last + 1
        log.execute("DELETE FROM log WHERE position < ?", (first,))
        log.execute("DELETE FROM epochs WHERE last < ?", (first - 1,))

    def _row(self, space: str, name: str) -> Any:
        return self._blobs.value("SELECT rowid FROM blobs WHERE space = ? AND name = ?", space, name)

    def _meta(self, space: str, name: str) -> bytes | None:
        meta: bytes | None = self._blobs.value("SELECT meta FROM blobs WHERE space = ? AND name = ?", space, name)
        return meta

    def _change(self, expected: bytes | None, query: str, space: str, name: str, *values: object) -> bool:
        if expected is not None and expected != (self._meta(space, name) or b""):
            return False
        return self._blobs.execute(query, (space, name, *values)).rowcount > 0
