"""Bindings, players and held keys, with a list in the place of the desktop."""

import queue
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from benchmarks.conventions import converted
from tests.servers import free_port
from typer.testing import CliRunner

import kinecue
from kinecue.messages import ANGLES, Measures, Transition
from kinecue.protocol import Event
from kinecue.synthetic import Person
from kinecue_cli.following import SessionKeys
from kinecue_cli.main import app
from kinecue_cli.playing import Play
from kinecue_client.capture import Frame
from kinecue_client.keys import Binding, Controls, Keyboard, KeysError, desktop, load_setup, parse_binding
from kinecue_client.keys.bindings import Threshold
from kinecue_client.keys.players import Players

CLASSES = ("jump", "duck", "lean_back", "left.hook")
UPRIGHT = Measures("s", "a", 0, 0.0, 0.0, 0.0, 0.0, None, (0.2, -0.5, None), dict.fromkeys(ANGLES))


class Log(list):
    def __call__(self, key, down):
        self.append(f"+{key}" if down else f"-{key}")


def transition(body, to, **more):
    fields = {"session": "s", "seq": 0, "t": 0, "from_": None, "confidence": 1, "position": None}
    return Transition(body=body, to=to, **fields | more)


def bindings(*texts):
    return [parse_binding(text) for text in texts]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("jump=space", (None, "jump", ("space",), False)),
        ("right.duck = hold:Shift+S", ("right", "duck", ("shift", "s"), True)),
        ("jump=+", (None, "jump", ("+",), False)),
        ("jump=:", (None, "jump", (":",), False)),
        ("lean_back=s", (None, "lean_back", ("s",), False)),
        ("left.hook=x", (None, "left.hook", ("x",), False)),
        ("left.lean_left=a", ("left", Threshold("lean_side", False, -10), ("a",), True)),
        ("left_hand.up>=0.3=tap:escape", (None, Threshold("left_hand.up", True, 0.3), ("esc",), False)),
    ],
)
def test_a_binding_reads_as_it_is_written(text, expected):
    assert parse_binding(text, CLASSES) == Binding(*expected)


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("jump", "Write GESTURE=KEY"),
        ("jump=", "Write GESTURE=KEY"),
        ("jupm=x", "Did you mean jump"),
        ("jump=spcae", "Did you mean space"),
        ("jump=hold:", "no key"),
        ("crouch=x", "needs a threshold"),
        ("crouch>nan=x", "a number"),
        ("tilt>3=x", "no measure"),
    ],
)
def test_a_wrong_binding_gets_a_sentence(text, sentence):
    with pytest.raises(KeysError, match=sentence):
        parse_binding(text, CLASSES)


@pytest.mark.parametrize("text", ['jump = "space"', "[keys]\njump = true", "[keys", "people = 0", "#" * 70_000])
def test_a_wrong_set_up_is_refused_by_name(text, tmp_path):
    (tmp_path / "game.toml").write_text(text)
    with pytest.raises(KeysError, match=r"game\.toml is"):
        load_setup(tmp_path / "game.toml")


def test_a_shared_key_is_down_until_its_last_owner_lets_go_and_each_tap_is_a_press():
    with Keyboard(log := Log()) as keyboard:
        keyboard.hold("a", ("x",), 99)
        keyboard.hold("b", ("shift", "x"), 99)
        keyboard.release("a")
        keyboard.release("b")
        keyboard.tap(("y",))
        keyboard.tap(("y",))
    assert log == ["+x", "+shift", "-x", "-shift", "+y", "-y", "+y", "-y"]


def test_a_key_comes_up_while_the_caller_is_stuck_and_is_not_pressed_again():
    sent = queue.Queue()
    with Keyboard(lambda key, down: sent.put(down)) as keyboard:
        keyboard.hold("a", ("x",), 0.2)
        assert [sent.get(timeout=30), sent.get(timeout=30)] == [True, False]
        keyboard.extend("a", 99)
    assert sent.empty()


def test_a_hold_can_be_given_another_deadline():
    sent = queue.Queue()
    with Keyboard(lambda key, down: sent.put(down)) as keyboard:
        keyboard.hold("a", ("x",), 99)
        keyboard.extend("a", 0.01)
        assert [sent.get(timeout=30), sent.get(timeout=30)] == [True, False]


def test_a_key_that_fails_is_reported_and_the_others_come_up():
    log = Log()
    keyboard = Keyboard(lambda key, down: log(key, down) if key == "x" else 1 / 0)
    with pytest.raises(KeysError, match="could not be pressed"), keyboard:
        keyboard.hold("a", ("x", "é"), 99)
    assert log == ["+x", "-x"]


def test_a_posture_holds_its_key_through_jitter_and_lets_go_when_it_cannot_be_told():
    with Keyboard(log := Log()) as keyboard:
        controls = Controls(bindings("lean_right=d", "lean_side>10=tap:t", "right_hand.forward<1=f"), keyboard)
        for lean in 9, 11, 9, 11, 8, 6, 9, 11, None:
            controls.measures(replace(UPRIGHT, lean_side=lean))
        keyboard.tap(("z",))
    assert [key for key in log if key[1] in "df" or key[0] == "+"] == ["+d", "+t", "-d", "+d", "+t", "-d", "+z"]


def test_players_keep_their_keys_when_they_cross_and_an_onlooker_has_none():
    with Keyboard(log := Log()) as keyboard:
        controls = Controls(bindings("left.jump=hold:l", "right.jump=hold:r", "duck=hold:d"), keyboard)
        controls.see(0, {"a": 1, "b": -1})
        controls.transition(transition("a", "jump"))
        controls.see(1, {"a": -1, "b": 1, "c": 3})
        for body, label in ("c", "duck"), ("a", "jump"), ("a", "duck"), ("a", None), ("b", "jump"):
            controls.transition(transition(body, label))
    assert log == ["+r", "-r", "+r", "-r", "+d", "-d", "+l", "-l"]


def test_sides_follow_places_until_the_game_begins_and_then_outlast_hiding_and_new_ids():
    players = Players()

    def sides(t, **bodies):
        players.see(t, bodies)
        return [players.side(body) for body in bodies]

    assert sides(0, a=0.3) == ["right"]
    assert sides(1, a=-0.3, b=-0.9) == ["right", "left"]
    assert sides(2, a=-0.3, b=0.3) == ["left", "right"]
    players.settle()
    assert sides(3, a=0.3, b=-0.3, onlooker=0.9) == ["left", "right", None]
    assert sides(4, b=-0.3, onlooker=0.9) == ["right", None]
    assert sides(4.5, b=-0.3, renamed=0.3) == ["right", "left"]
    assert sides(9, c=0.3, d=-0.3) == ["right", "left"]


@pytest.mark.parametrize("layout", ["azure_kinect", "mediapipe", "mediapipe_image", "coco17"])
def test_the_right_player_is_the_same_person_for_every_tracker(layout, model_path):
    one = Person(3).perform([], rest=0.2)
    people = {body: replace(one, joints=one.joints + np.array([x, 0, 0])) for body, x in (("a", 0.6), ("b", -0.6))}
    bodies = {body: converted(person, layout).joints[0] for body, person in people.items()}
    hips = {body: tuple(converted(person, "mediapipe_image").joints[0, 23, :2]) for body, person in people.items()}
    with Keyboard(Log()) as keyboard:
        play = Play(kinecue.Model.load("starter"), converted(one, layout).layout, bindings("left.jump=w"), keyboard)
        play.step(Frame(0, bodies, hips if layout == "mediapipe" else None))
    assert play.in_view == {"a": "right", "b": "left"}


def test_watch_presses_nothing_for_a_stale_or_replayed_start():
    events = SimpleNamespace(status=None, connected=True)
    with Keyboard(log := Log()) as keyboard:
        keys = SessionKeys(["s"], bindings("old=o", "replayed=r", "fresh=hold:f"), keyboard, max_age=0.5)
        for label, age in ("fresh", 0.1), ("old", 0.6), ("replayed", 0.1):
            start = dict(transition("a", label))
            keys.event(Event(**start, cursor="1", replayed=label == "replayed", age=age), events)
    assert log == ["+f", "-f"]


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        (["watch", "--key", "jump=space"], "Name the sessions"),
        (["watch", "hall", "--key", "jump=f8"], "pauses the keys"),
        (["play"], "The model knows .*jump"),
    ],
)
def test_the_commands_refuse_what_cannot_work(arguments, sentence, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with pytest.raises(kinecue.errors.KinecueError, match=sentence):
        CliRunner().invoke(
            app, arguments, env={"KINECUE_URL": f"http://127.0.0.1:{free_port()}"}, catch_exceptions=False
        )


def test_macos_without_its_permission_gets_a_sentence(monkeypatch):
    monkeypatch.setattr(desktop, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setitem(sys.modules, "pynput.keyboard", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "HIServices", SimpleNamespace(AXIsProcessTrusted=lambda: False))
    with pytest.raises(KeysError, match="Accessibility"), desktop.desktop_keyboard(("f8",), print):
        pass
