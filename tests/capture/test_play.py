"""`play` and `watch` as real processes, whose keys a real window receives."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest
from benchmarks.conventions import converted
from tests.desktop import Desktop
from tests.servers import Server, free_port
from tests.support import program

from kinecue.formats import write_recordings
from kinecue.recording import Recording
from kinecue.synthetic import Person
from kinecue_client import Client

pytestmark = pytest.mark.slow


@pytest.fixture
def desktop():
    with Desktop(program("Xvfb")) as desktop:
        yield desktop


@contextmanager
def started(desktop, *arguments):
    command = [sys.executable, "-m", "kinecue_cli", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=desktop.environment, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(process, words):
    assert any(words in line for line in process.stderr)


def player(body, x, gestures, rest, frames, hold=0.0):
    """Someone at `x`, who stays as they end until the recording has this many frames."""
    done = Person(11).perform(gestures, rest=rest, hold=hold)
    joints = done.joints[np.arange(frames).clip(max=len(done.t) - 1)]
    joints[..., 0] += x - joints[0, 0, 0]
    return Recording(joints, np.arange(frames) / 30, done.layout, body=body)


@pytest.fixture
def holding(model_path, tmp_path):
    """The arguments for two players, who raise their arms and keep them up for `frames`. One may leave early."""

    def arguments(frames, leaves_at=None):
        people = [player(body, x, ["raise_arms"], 0.5, frames, hold=60) for body, x in (("a", 0.7), ("b", -0.7))]
        if leaves_at:
            people[0].joints[leaves_at:] = np.nan
        write_recordings(tmp_path / "two.jsonl", people)
        keys = "left.raise_arms=hold:w", "right.right_hand.up>0.2=up"
        return "play", *keys, "--source", tmp_path / "two.jsonl", "--model", model_path()

    return arguments


def test_two_players_press_their_own_keys_from_a_set_up(desktop, model_path, tmp_path):
    people = [player("a", 0.7, ["clap"], 0.5, 130), player("b", -0.7, ["clap"], 1.8, 130)]
    write_recordings(tmp_path / "two.jsonl", [converted(person, "kinect_v2") for person in people])
    (tmp_path / "game.toml").write_text(
        f"source = 'two.jsonl'\nmodel = '{model_path()}'\n[left]\nclap = 'q'\n[right]\nclap = 'shift+up'\n"
    )
    with started(desktop, "play", tmp_path / "game.toml", "left.clap=w") as process:
        assert process.wait(120) == 0, process.stderr.read()
        assert "body a (right player), body b (left player)" in process.stderr.read()
    assert desktop.received() == ["+Shift_L", "+Up", "-Up", "-Shift_L", "+w", "-w"]


def test_keys_come_up_for_a_lost_body_and_at_the_end_of_the_stream(desktop, holding):
    with started(desktop, *holding(120, leaves_at=60)) as process:
        assert process.wait(120) == 0, process.stderr.read()
    keys = desktop.received()
    assert (sorted(keys[:2]), keys[2:]) == (["+Up", "+w"], ["-Up", "-w"])
    assert not desktop.any_down()


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_keys_come_up_on_a_signal(desktop, holding, ending):
    with started(desktop, *holding(600)) as process:
        assert {desktop.next_key(), desktop.next_key()} == {"+w", "+Up"}
        assert desktop.any_down()
        if ending == "SIGINT":  # The hot key, here to spare the start of another process.
            desktop.tap("F8")
            wait_for(process, "Paused")
            assert {desktop.next_key() for _ in range(4)} == {"+F8", "-F8", "-w", "-Up"}
            assert desktop.next_key(0.3) is None
            desktop.tap("F8")
            assert {desktop.next_key() for _ in range(3)} == {"+F8", "-F8", "+Up"}
        process.send_signal(getattr(signal, ending))
        assert process.wait(30) == 0, process.stderr.read()
    assert "-Up" in desktop.received()
    assert not desktop.any_down()


def test_watch_presses_for_its_session_but_not_for_a_replay_and_lets_go_of_a_lost_stream(desktop, model_path):
    arms = player("a", 0, ["raise_arms"], 0.5, 600, hold=60)

    def perform(producer, until):
        for t, joints in zip(arms.t, arms.joints, strict=True):
            producer.send(joints, t)
            time.sleep(1 / 30)
            if until():
                return
        pytest.fail("It never happened.")

    def produce(session):
        return Client(server.url).produce(session, layout=arms.layout, model="moves")

    with Server() as server:
        server.upload("moves", model_path())
        with Client(server.url).subscribe() as events, produce("hall") as hall:
            perform(hall, until=lambda: not events.poll() and events.cursor)
            cursor = events.cursor
            perform(hall, until=lambda: events.poll())
        keys = "--key", "raise_arms=hold:w", "--key", "right_hand.up>0.2=up"
        with started(
            desktop, "watch", "hall", *keys, "--server", server.url, "--after", cursor, "--max-age=99"
        ) as watch:
            assert "raise_arms starts" in watch.stdout.readline()
            with produce("yard") as yard:
                perform(yard, until=lambda: yard.poll())
            assert desktop.received() == []

            with produce("hall") as hall:
                seen = []
                perform(hall, until=lambda: seen.extend(desktop.received()) or {"+w", "+Up"} <= set(seen))
                server.freeze()
                assert {desktop.next_key(10), desktop.next_key(10)} == {"-w", "-Up"}
                server.thaw()
            assert watch.poll() is None
    assert not desktop.any_down()


@pytest.mark.parametrize(("session", "sentence"), [("tty", "no desktop"), ("wayland", "Wayland forbids")])
def test_a_system_that_takes_no_keys_says_so(run, session, sentence):
    environment = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    result = run(
        "watch",
        "hall",
        "--key",
        "jump=space",
        "--server",
        f"http://127.0.0.1:{free_port()}",
        env=environment | {"XDG_SESSION_TYPE": session},
    )
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert sentence in result.stderr
