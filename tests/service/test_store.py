"""One suite for both stores."""

import asyncio
import shutil
import time
from contextlib import nullcontext
from functools import partial

import pytest
from tests.servers import Redis
from tests.support import program

from kinecue_service.errors import StartError, StoreError
from kinecue_service.settings import Settings
from kinecue_service.store import PAGE, Change, Commit, Cursor, Outcome
from kinecue_service.store.redis import RedisStore
from kinecue_service.store.sqlite import SqliteStore


class Bench:
    """A store with blocking methods, which can be restarted."""

    def __init__(self, runner, folder, redis):
        self._runner, self._folder, self._redis = runner, folder, redis
        self._open()

    def _open(self):
        limits = {"max_events": 300, "keep_sessions_s": 1, "keep_events_s": 1}
        settings = Settings(data_dir=self._folder / "data", redis=self._redis and self._redis.url, **limits)
        self.store = (RedisStore if self._redis else SqliteStore)(settings)

    def __getattr__(self, name):
        return lambda *arguments, **options: self._runner.run(getattr(self.store, name)(*arguments, **options))

    def back_up(self):
        if self._redis:
            self.store._clients.blocking.save()
        else:
            shutil.copytree(self._folder / "data", self._folder / "backup")

    def restart_from_backup(self):
        self.aclose()
        if self._redis:
            self._redis.restart()
        else:
            shutil.rmtree(self._folder / "data")
            shutil.copytree(self._folder / "backup", self._folder / "data")
        self._open()

    def state(self, session):
        return self.record(session).state

    def write(self, *commits):
        cursor, _ = self.head()
        return self.commit(cursor.epoch, commits, cursor)[0]

    def log(self, after):
        page = self.read(after)
        return [entry.data for entry in page.entries] if page.follows(after) else None


def following(record, *events, actions=b"", lease_s=0, kind="save"):
    """The commit that comes after a record."""
    number = record.number + 1
    record = record._replace(number=number, logged=record.logged + len(events), state=b"\xff\0%d" % number)
    return Commit(record._replace(open=actions), [(1.5, event) for event in events], lease_s, kind)


@pytest.fixture(params=["sqlite", "redis"])
def store(request, tmp_path):
    redis = Redis(program("redis-server"), durable=False) if request.param == "redis" else None
    with redis or nullcontext(), asyncio.Runner() as runner:
        bench = Bench(runner, tmp_path, redis)
        yield bench
        bench.aclose()


def test_a_commit_that_is_sent_again_is_written_once(store):
    start, _ = store.head()
    first = following(store.claim("hall/é"), b"a", b"b", actions=b"[1]")
    second = following(first.record, b"c", actions=b"[2]")
    assert store.write(first, first, second, first) == [Outcome.SAVED] * 4
    assert store.log(start) == [b"a", b"b", b"c"]
    assert store.read(start).entries[0] == (1, "hall/é", 1.5, b"a")
    assert store.state("hall/é") == second.record.state
    assert store.head() == (Cursor(start.epoch, 3), {"hall/é": b"[2]"})


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_commit_that_fails_halfway_leaves_nothing(store):
    start, _ = store.head()
    with pytest.raises(StoreError):
        store.write(following(store.claim("s"), b"a", object()))
    assert (store.log(start), store.state("s")) == ([], b"")


def test_a_claim_keeps_the_state_and_fences_off_the_earlier_one(store):
    start, _ = store.head()
    old = following(store.claim("s"), b"a")
    store.write(old)
    new = store.claim("s")
    assert (new.state, new.logged) == (old.record.state, 1)
    late = partial(following, old.record, b"late")
    assert store.write(late(), late(kind="restore"), following(new, b"b")) == [Outcome.TAKEN] * 2 + [Outcome.SAVED]
    assert store.log(start) == [b"a", b"b"]


def test_a_lapsed_session_is_closed_once_and_then_takes_nothing_from_its_owner(store):
    start, _ = store.head()
    owner = following(store.claim("lapsed"), b"start", actions=b"[1]")
    store.write(owner, following(store.claim("leased"), actions=b"[1]", lease_s=60), following(store.claim("at rest")))
    assert store.lapsed() == [owner.record]
    ending = following(owner.record, b"end", kind="close")
    assert store.write(ending, ending, following(owner.record, b"late")) == [Outcome.SAVED] + [Outcome.LAPSED] * 2
    assert (store.log(start), store.lapsed()) == ([b"start", b"end"], [])


def test_an_ending_that_the_owner_has_overtaken_changes_nothing(store):
    start, _ = store.head()
    owner = following(store.claim("s"), b"start", actions=b"[1]")
    renewal = following(owner.record, actions=b"[1]", lease_s=60)
    store.write(owner, renewal, following(owner.record, b"end", kind="close"))
    assert store.write(following(renewal.record, b"finished")) == [Outcome.SAVED]
    assert store.log(start) == [b"start", b"finished"]


def test_a_store_that_comes_back_older_knows_which_cursors_it_can_serve(store):
    kept = following(store.claim("s"), b"a")
    store.write(kept)
    store.back_up()
    before, _ = store.head()
    lost = following(kept.record, b"lost", actions=b"[1]")
    store.write(lost)
    ahead, _ = store.head()
    store.restart_from_backup()
    assert store.commit(ahead.epoch, [following(kept.record, b"stale")], before)[0] == []
    store.write(following(store.claim("other"), b"b", b"c"))
    assert (store.log(before), store.log(ahead)) == ([b"b", b"c"], None)

    assert store.write(lost._replace(events=(), kind="restore")) == [Outcome.SAVED]
    page = store.read(before)
    assert page.entries[-1] == (page.last_gap, "s", None, b"[1]")


def test_old_events_and_idle_sessions_expire_but_open_actions_do_not(store):
    start, _ = store.head()
    idle = following(store.claim("idle"), *[b"x"] * 400)
    store.write(idle, following(store.claim("acting"), actions=b"[1]"))
    assert len(store.log(start)) == PAGE
    store.expire()
    assert store.log(start._replace(position=99)) is None
    time.sleep(1.1)
    store.expire()
    assert (store.log(start._replace(position=399)), store.log(start._replace(position=400))) == (None, [])
    assert (store.state("idle"), bool(store.state("acting"))) == (b"", True)
    assert store.write(following(idle.record)) == [Outcome.LAPSED]
    assert store.claim("idle").fence > idle.record.fence


def test_blobs_are_changed_only_from_the_expected_meta(store):
    assert store.put_blob("space", "a:b", b"1", b"\0data", expected=b"")
    assert not store.put_blob("space", "a:b", b"2", b"other", expected=b"")
    assert store.put_blob("space", "a:b", b"2", expected=b"1")
    assert (store.blob("space", "a:b"), store.meta("space", "a:b")) == (b"\0data", b"2")
    assert (store.blobs("space"), store.blobs("space:a")) == ({"a:b": b"2"}, {})
    assert not store.delete_blob("space", "a:b", expected=b"1")
    assert store.delete_blob("space", "a:b")
    assert (store.delete_blob("space", "a:b"), store.blob("space", "a:b")) == (False, None)


def test_a_sqlite_folder_that_is_in_use_is_refused(on_sqlite):
    with pytest.raises(StartError, match="Another server is using"):
        SqliteStore(Settings(data_dir=on_sqlite.options["data_dir"]))


def test_several_blobs_are_changed_together_or_not_at_all(store):
    changes = [Change("one", "a", b"1", b"data"), Change("two", "b", b"2", expected=b"other")]
    assert not store.change_blobs(changes)
    assert store.blobs("one") == store.blobs("two") == {}
    assert store.change_blobs([changes[0], changes[1]._replace(expected=b"")])
    assert (store.blob("one", "a"), store.blobs("two")) == (b"data", {"b": b"2"})


def test_a_proof_claims_a_session_only_until_another_producer_has_had_it(store):
    first = store.claim("s").fence
    assert store.claim("s", first).owner == store.record("s").owner == first
    second = store.claim("s").fence
    assert store.claim("s", first) is None
    assert store.record("s")[1] == store.record("s").owner == second
