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
from kinecue_service.store import CLAIM_LEASE_S, PAGE, Change, Commit, Cursor, Entry, Outcome, Page, Record, Store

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
# A column can hold a value of any type, so each is cast to the one that is expected.
_RECORD = """CAST(session AS TEXT), CAST(coalesce(fence, 0) AS INTEGER), CAST(coalesce(number, 0) AS INTEGER),
    CAST(coalesce(logged, 0) AS INTEGER), CAST(coalesce(state, '') AS BLOB), CAST(coalesce(open, '') AS BLOB),
    CAST(coalesce(owner, 0) AS INTEGER)"""
_ENTRY = "position, CAST(coalesce(session, '') AS TEXT), CAST(captured AS REAL), CAST(coalesce(data, '') AS BLOB)"
_META = "CAST(coalesce(meta, '') AS BLOB)"
_OLDEST = (3, 8, 0)  # For partial indexes.
_VERSION = 2


class _Database:
    """One file, used from one thread, a transaction at a time."""

    def __init__(self, path: Path, tables: str) -> None:
        self._thread = ThreadPoolExecutor(1, path.stem)
        self._connection = sqlite3.connect(path, timeout=1, check_same_thread=False)
        self._connection.text_factory = lambda data: data.decode(errors="replace")
        self.execute = self._connection.execute
        self.open_blob = self._connection.blobopen
        """Unlike a query's values, a blob's are copied without the interpreter's lock."""
        try:
            self._connection.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                "PRAGMA fullfsync = ON;"  # Without it, macOS only hands the data to the disk's cache.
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
            raise StoreError(error, getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL) from error

    def close(self) -> None:
        self._thread.shutdown()
        self._connection.close()


class SqliteStore(Store):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._epoch = secrets.token_hex(6)
        folder = settings.data_dir
        if sqlite3.sqlite_version_info < _OLDEST:
            raise StartError(f"This Python has SQLite {sqlite3.sqlite_version}, and 3.8 is needed. Use --redis.")
        folder.mkdir(0o700, parents=True, exist_ok=True)
        try:
            self._log = _Database(folder / "sessions.sqlite", _LOG_TABLES)
            self._blobs = _Database(folder / "blobs.sqlite", _BLOB_TABLES)
            self._log.transact(self._upgrade)
            self._log.transact(self._begin_epoch)
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY:
                raise StartError(
                    f"Another server is using {folder}. Give this one its own --data-dir, or let them share --redis."
                ) from None
            raise StartError(f"The store in {folder} cannot be opened: {error}. Choose another --data-dir.") from None

    async def check(self) -> None:
        """Opening it has written to it."""

    async def head(self) -> tuple[Cursor, dict[str, bytes]]:
        log, query = self._log, "SELECT CAST(session AS TEXT), CAST(open AS BLOB) FROM sessions WHERE open != x''"
        return await log.run(lambda: (Cursor(self._epoch, log.value(_LAST)), dict(log.execute(query))))

    async def read(self, after: Cursor) -> Page:
        return await self._log.run(lambda: self._page(after))

    async def commit(self, epoch: str, commits: Sequence[Commit], after: Cursor) -> tuple[list[Outcome], Page]:
        valid = commits if epoch == self._epoch else ()
        return await self._log.run(lambda: ([self._write(commit) for commit in valid], self._page(after)))

    async def claim(self, session: str, proof: int | None = None) -> Record | None:
        def take() -> Record | None:
            old, now = self._record(session), time.time()
            if proof and old.owner > proof:
                return None
            claimed = old._replace(fence=max(old.fence + 1, int(now * 1000)), number=0)
            self._put(claimed._replace(owner=proof or claimed.fence), False, now + CLAIM_LEASE_S)
            return claimed

        return await self._log.run(take)

    async def record(self, session: str) -> Record:
        return await self._log.run(lambda: self._record(session))

    async def lapsed(self) -> list[Record]:
        query = f"SELECT {_RECORD} FROM sessions WHERE deadline <= ? AND open != x'' LIMIT {PAGE}"
        return await self._log.run(lambda: [Record(*row) for row in self._log.execute(query, (time.time(),))])

    async def expire(self) -> None:
        await self._log.run(self._expire)

    async def change_blobs(self, changes: Sequence[Change]) -> bool:
        def change_all() -> bool:
            for change in changes:
                if change.expected not in (None, self._meta(change.space, change.name) or b""):
                    return False
            return sum(map(self._change, changes)) > 0

        return await self._blobs.run(change_all)

    async def blob(self, space: str, name: str) -> bytes | None:
        def get() -> bytes | None:
            query = "SELECT rowid FROM blobs WHERE space = ? AND name = ? AND typeof(data) IN ('blob', 'text')"
            row = self._blobs.value(query, space, name)
            if row is None:
                return None
            with self._blobs.open_blob("blobs", "data", row, readonly=True) as blob:
                return blob.read()

        return await self._blobs.run(get)

    async def meta(self, space: str, name: str) -> bytes | None:
        return await self._blobs.run(lambda: self._meta(space, name))

    async def blobs(self, space: str) -> dict[str, bytes]:
        query = f"SELECT CAST(name AS TEXT), {_META} FROM blobs WHERE space = ?"
        return await self._blobs.run(lambda: dict(self._blobs.execute(query, (space,))))

    async def publish(self, messages: Sequence[tuple[str, bytes]]) -> None:
        """No other process can share the folder, so nobody is listening."""

    async def listen(self, channels: Sequence[str]) -> AsyncIterator[bytes]:
        yield await asyncio.Future[bytes]()

    async def follow_primary(self) -> None:
        """A folder stays where it is."""

    async def aclose(self) -> None:
        self._log.close()
        self._blobs.close()

    def _upgrade(self) -> None:
        version = self._log.value("PRAGMA user_version")
        if version > _VERSION:
            raise sqlite3.DatabaseError("a later Kinecue has written it")
        if version < _VERSION:  # The first form had no version, and no owners.
            self._log.execute("BEGIN")
            self._log.execute("ALTER TABLE sessions ADD COLUMN owner INTEGER")
            self._log.execute(f"PRAGMA user_version = {_VERSION}")

    def _begin_epoch(self) -> None:
        self._log.execute(f"UPDATE epochs SET last = ({_LAST}) WHERE last IS NULL")
        self._log.execute("INSERT INTO epochs VALUES (?, NULL)", (self._epoch,))

    def _page(self, after: Cursor) -> Page:
        log = self._log
        query = f"""SELECT ({_LAST}), (SELECT CAST(coalesce(last, ({_LAST})) AS INTEGER) FROM epochs WHERE epoch = ?),
            (SELECT max(position) FROM log WHERE captured IS NULL)"""
        last, end, last_gap = log.execute(query, (after.epoch,)).fetchone()
        query = f"SELECT {_ENTRY} FROM log WHERE position > ? ORDER BY position LIMIT {PAGE}"
        entries = [Entry(*row) for row in log.execute(query, (after.position,))] if last > after.position else []
        return Page(self._epoch, -1 if end is None else end, last, last_gap or 0, entries)

    def _record(self, session: str) -> Record:
        row = self._log.execute(f"SELECT {_RECORD} FROM sessions WHERE session = ?", (session,)).fetchone()
        return Record(*row) if row else Record(session, 0, 0, 0, b"")

    def _put(self, record: Record, closed: bool, deadline: float) -> None:
        columns = "session, fence, number, logged, state, open, owner, closed, deadline"
        query = f"INSERT OR REPLACE INTO sessions ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        self._log.execute(query, (*record, closed, deadline))

    def _write(self, commit: Commit) -> Outcome:
        log, now, record = self._log, time.time(), commit.record
        query = """SELECT CAST(coalesce(fence, 0) AS INTEGER), CAST(coalesce(number, 0) AS INTEGER), logged, closed
            FROM sessions WHERE session = ?"""
        fence, number, logged, closed = log.execute(query, (record.session,)).fetchone() or (0, 0, 0, False)
        if fence > record.fence:
            return Outcome.TAKEN
        if closed if fence == record.fence else commit.kind != "restore":
            return Outcome.LAPSED
        if fence == record.fence and number >= record.number:
            return Outcome.SAVED
        self._put(record, commit.kind == "close", now + commit.lease_s)
        gap = [] if logged == record.logged - len(commit.events) else [(None, record.open)]
        for captured, data in (*commit.events, *gap):
            log.execute("INSERT INTO log VALUES (NULL, ?, ?, ?, ?)", (record.session, captured, data, now))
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
        meta: bytes | None = self._blobs.value(f"SELECT {_META} FROM blobs WHERE space = ? AND name = ?", space, name)
        return meta

    def _change(self, change: Change) -> bool:
        space, name, meta, data, _ = change
        blobs, where = self._blobs, "WHERE space = ? AND name = ?"
        if not meta:
            return blobs.execute(f"DELETE FROM blobs {where}", (space, name)).rowcount > 0
        if data is None and blobs.execute(f"UPDATE blobs SET meta = ? {where}", (meta, space, name)).rowcount:
            return True
        query = "INSERT OR REPLACE INTO blobs VALUES (?, ?, ?, zeroblob(?))"
        blobs.execute(query, (space, name, meta, len(data or b"")))
        if data:
            with blobs.open_blob("blobs", "data", self._row(space, name)) as blob:
                blob.write(data)
        return True
