"""A session's state machine, driven at random against a store in memory that fails in every way."""

import json
from functools import cache
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.service.wire import links, performance

from kinecue.errors import FrameError
from kinecue_service.models.catalog import NO_MODEL, Version
from kinecue_service.sessions.committer import Committer
from kinecue_service.sessions.ledger import Ledger, ending
from kinecue_service.sessions.saved import SavedSession
from kinecue_service.sessions.state import Choice, Phase, Session
from kinecue_service.settings import Settings
from kinecue_service.store import Outcome, Record
from kinecue_service.store.records import read_actions, unseal
from kinecue_service.wire.frames import Parsed

FRAMES = len(performance().t)


@pytest.fixture(scope="module")
def versions(model_path):
    usual = Version.of(model_path().read_bytes())
    cooled = Version.of(usual.model.adjusted({"cooldown": 0.01}).to_bytes())
    return {"usual": usual, "adjusted": cooled, "other": Version.of(model_path("weighted-covariance").read_bytes())}


@cache
def frame(seq):
    return Parsed(seq, float(performance().t[seq]), {"0": performance().joints[seq].astype(float)})


class World:
    """One session's record and log, a producer that follows the protocol, and the replica that serves it."""

    def __init__(self, versions):
        self.versions, self.record, self.closed = versions, Record("hall", 0, 0, 0, b""), False
        self.log, self.told, self.now, self.saved_seq = [], [], 1000.0, -1
        self.session = self.zombie = None
        self.connect(resume=False)

    def write(self, commit):
        if commit.record.fence < self.record.fence:
            return Outcome.TAKEN
        if self.closed:
            return Outcome.LAPSED
        if commit.record.number > self.record.number:
            assert commit.record.logged == len(self.log) + len(commit.events)
            self.record, self.closed = commit.record, commit.kind == "close"
            self.log += [json.loads(unseal(data)) for _, data in commit.events]
        return Outcome.SAVED

    def hear(self, texts):
        for message in map(json.loads, texts):
            self.told.append(message)
            if message["type"] == "saved":
                self.saved_seq = message["seq"]
                assert SavedSession.from_bytes("hall", self.record.state).snapshot.chain.seq >= message["seq"]

    def connect(self, resume):
        """The session that was there is left as a crash or a freeze leaves it."""
        self.zombie, self.closed = self.session, False
        self.record = self.record._replace(fence=self.record.fence + 1, number=0)
        earlier = SavedSession.from_bytes("hall", self.record.state)
        kept = [each for each in self.versions.values() if earlier and each.model.digest == earlier.snapshot.model]
        choice = Choice("moves", "moves", kept[0] if kept else self.versions["usual"])
        self.session = Session("hall", "kinect_v1", choice, Ledger(self.record), Settings(max_waiting=2))
        self.session.begin(earlier, resume, self.now, 0)
        self.commit()
        self.hear(self.session.welcome())
        self.seq = self.told[-1]["next_seq"]
        assert self.seq > self.saved_seq or not resume
        self.saved_seq = self.seq - 1

    def frames(self, count, in_a_thread=False):
        for seq in range(self.seq, min(self.seq + count, FRAMES)):
            if self.session.held_back:
                return
            self.now += 1 / 30
            if in_a_thread:
                answer = self.session.lend().advance(seq, frame(seq).t, frame(seq).bodies)
                if seq % 7 == 0:
                    self.commit()
                self.hear(self.session.take_back(frame(seq), answer, self.now, False))
            else:
                self.hear(self.session.receive(frame(seq), self.now, False))
            self.seq = seq + 1

    def bad_frame(self):
        with pytest.raises(FrameError):
            self.session.receive(Parsed(self.seq - 1, 0.0, {}), self.now, False)

    def tick(self, seconds):
        self.now += seconds
        self.hear(self.session.tick(seconds, self.now))

    def commit(self):
        self.hear(self.session.settle(self.write(self.session.commit())))

    def failed_commit(self, written):
        commit = self.session.commit()
        if written:
            self.write(commit)
        assert self.session.commit() == commit

    def zombie_commits(self):
        if self.zombie:
            self.zombie.settle(self.write(self.zombie.commit()))
            assert (self.zombie.closing[0], self.zombie.settled, self.zombie.phase) == (4409, True, Phase.DETACHED)

    def lapse(self):
        if self.record.open:
            self.write(ending(self.record, SavedSession.from_bytes("hall", self.record.state)))
            self.commit()
            assert self.session.closing[0] == 1012
            self.session = None
            self.connect(resume=True)

    def follow(self, name):
        self.session.follow(self.versions[name])

    def play(self, steps):
        for name, *arguments in steps:
            getattr(self, name)(*arguments)
            assert read_actions("hall", self.record.open).keys() == self.open_in_log()
        while self.seq < FRAMES:
            self.frames(FRAMES)
            self.commit()
        self.hear(self.session.leave())
        while self.session.due:
            self.commit()
        assert (self.session.closing[0], self.saved_seq, self.open_in_log()) == (1000, FRAMES - 1, set())

    def open_in_log(self):
        """Also checks that the log is a chain."""
        action = None
        for transition in self.log:
            assert transition["from"] == action
            action = transition["to"]
        return {"0"} if action else set()


def step(name, *arguments):
    return st.tuples(st.just(name), *arguments)


HARMLESS = [
    step("frames", st.integers(1, 60), st.booleans()),
    step("frames", st.integers(20, 40)),
    step("bad_frame"),
    step("commit"),
    step("failed_commit", st.booleans()),
    step("connect", st.just(True)),
    step("zombie_commits"),
    step("tick", st.just(0.25)),
    step("follow", st.sampled_from(["usual", "adjusted"])),
]
UPSETTING = [
    step("connect", st.just(False)),
    step("tick", st.sampled_from([1.5, 11.0, 31.0])),
    step("follow", st.just("other")),
    step("lapse"),
]


@settings(max_examples=150)
@given(steps=st.lists(st.one_of(HARMLESS), min_size=10, max_size=35))
def test_crashes_failed_commits_and_dials_change_nothing_in_the_log(versions, expected, steps):
    world = World(versions)
    world.play(steps)
    assert links(world.log) == expected


@settings(max_examples=100)
@given(steps=st.lists(st.one_of(HARMLESS + UPSETTING), min_size=10, max_size=35))
def test_the_log_stays_a_chain_through_takeovers_silences_and_new_models(versions, steps):
    World(versions).play(steps)


def test_a_new_model_waits_for_rest_but_not_for_ever(versions, expected):
    world = World(versions)
    world.frames(expected[0][0] + 1)
    world.follow("other")
    for _ in range(29):
        world.tick(1)
        world.hear(world.session.receive(Parsed(world.seq, frame(world.seq).t, {}), world.now + 0.5, False))
        world.seq += 1
    assert world.session.choice.version is versions["usual"]
    world.tick(1.5)
    assert world.session.choice.version is versions["other"]
    assert world.told[-1]["reason"] == "reset"


def test_a_session_that_is_given_no_model_goes_on_with_null_labels(versions):
    world = World(versions)
    world.session.choose(None)
    world.session.follow(NO_MODEL)
    world.play([])
    assert (world.log, world.session.report().model) == ([], None)


def test_new_frames_are_saved_within_two_seconds_and_an_idle_session_is_left_alone(versions):
    world = World(versions)
    world.frames(3)
    world.tick(0.5)
    assert not world.session.due
    world.tick(1.4)
    assert world.session.due
    world.commit()
    assert world.saved_seq == 2
    world.tick(1.9)
    assert not world.session.due


def test_a_new_model_waits_while_an_action_is_labelled_but_has_not_triggered(versions):
    world = World(versions)
    while not any(message.get("label") for message in world.told):
        world.frames(1)
    assert not world.session.recognizer.chain.open
    world.follow("other")
    world.tick(0.01)
    assert world.session.choice.version is versions["usual"]


def test_a_lapse_keeps_the_recent_transitions_for_a_producer_that_comes_back(versions, expected):
    world = World(versions)
    world.frames(expected[0][0] + 1)
    world.commit()
    world.write(ending(world.record, SavedSession.from_bytes("hall", world.record.state)))
    recent = [json.loads(text) for text in SavedSession.from_bytes("hall", world.record.state).recent]
    assert recent == world.log
    assert [transition["to"] is None for transition in recent] == [False, True]


@pytest.mark.parametrize(("actions", "gap"), [(b"damaged", 1), (b"", 0)])
def test_open_actions_that_cannot_be_read_leave_a_gap_in_the_log(actions, gap):
    commit = ending(Record("hall", 1, 4, 7, b"")._replace(open=actions), None)
    assert (commit.events, commit.record.logged, commit.record.open) == ((), 7 + gap, b"")


def test_a_transition_passes_a_queue_of_routine_saves_which_moves_on_all_the_same():
    committer = Committer(Mock(), Mock(), Mock(), Mock())
    routine, urgent = ([Mock(**{"session.ledger.waiting": waiting}) for _ in range(100)] for waiting in ([], [b"x"]))
    for connection in routine + urgent:
        committer.commit_soon(connection)
    assert committer.next_batch() == urgent[:32] + routine[:16]
