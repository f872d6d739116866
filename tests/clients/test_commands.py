import json
import os
import socket
import subprocess
import sys
from contextlib import closing

import pytest
from pythonosc.osc_message import OscMessage
from tests.clients.drivers import plain
from tests.servers import free_port

from kinecue import Model
from kinecue.formats import read_recordings, write_recordings
from kinecue.messages import Performance, Transition
from kinecue.recognizer import recognize
from kinecue.synthetic import Person, at_a_desk
from kinecue_client import Client
from kinecue_client.osc import OscSender


@pytest.fixture
def env(server):
    return os.environ | {"KINECUE_URL": server.url, "KINECUE_TOKEN": server.token}


@pytest.fixture
def listener():
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.settimeout(60)
        yield udp


def osc(listener, count):
    """The next messages that are no heartbeats."""
    messages = []
    while len(messages) < count:
        message = OscMessage(listener.recv(2**16))
        if message.address not in ("/kinecue/alive", "/kinecue/session"):
            messages.append((message.address.removeprefix("/kinecue/"), *message.params[:3]))
    return messages


def test_replay_prints_what_recognize_would_and_watch_shows_it(run, env, listener, model_path, tmp_path):
    (tmp_path / "day 1").mkdir()
    write_recordings(tmp_path / "day 1" / "hall.npz", [Person(13).perform(["wave", "kick"])])
    expected = plain(recognize(Model.load(model_path()), read_recordings(tmp_path)))
    options = ["day 1/hall", "--jsonl", "--max-age=600", f"--osc=localhost:{listener.getsockname()[1]}"]
    command = [sys.executable, "-m", "kinecue_cli", "watch", *options]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watch:
        try:
            assert watch.stderr.readline().startswith("Watching day 1/hall")
            replayed = run("replay", tmp_path, "--model=moves", "--fast", "--jsonl", env=env)
            assert [json.loads(line) for line in replayed.stdout.splitlines()] == expected
            assert [json.loads(watch.stdout.readline())["to"] for _ in range(4)] == ["wave", None, "kick", None]
            assert [message for message in osc(listener, 10) if len(message) > 2] == [
                (edge, "day 1/hall", "0", name) for name in ("wave", "kick") for edge in ("start", "performance", "end")
            ]
        finally:
            watch.terminate()


def test_each_osc_start_gets_one_end_and_names_stay_text(listener):
    name = "a/b *\0"
    with closing(OscSender(f"127.0.0.1:{listener.getsockname()[1]}")) as sender:
        for before, after in [("skipped", None), (None, name), (name, name)]:
            fields = {"session": "s", "body": "7", "seq": 0, "t": 0, "confidence": 1, "position": None}
            sender.send(Transition(from_=before, to=after, **fields))
    who = "s", "7", "a/b *\ufffd"
    assert osc(listener, 8) == [("start", *who), ("action/a_b___", 1), ("end", *who), ("action/a_b___", 0)] * 2


def test_osc_addresses_are_ascii_and_can_carry_everything_without_strings(listener):
    fields = {"session": "höhle 1", "body": "7", "seq": 0, "t": 0, "confidence": 1, "position": None}
    with closing(OscSender(f"127.0.0.1:{listener.getsockname()[1]}/numbers")) as sender:
        sender.send(Transition(from_=None, to="挥", place=(0.25, 0.5), **fields))
    messages = [OscMessage(listener.recv(2**16)) for _ in range(6)]
    body, action = "/kinecue/body/h%C3%B6hle_1/7", "action/%E6%8C%A5"
    assert [(message.address, *message.params) for message in messages] == [
        *((f"{body}/place/x", 0.25), (f"{body}/place/y", 0.5)),
        *((f"{start}/{action}", value) for value in (1, 0) for start in (body, "/kinecue")),
    ]


def test_watch_gives_measures_as_osc_and_as_lines(env, server, listener):
    options = ["steering", "--measures", "--jsonl", "--max-age=600", f"--osc=localhost:{listener.getsockname()[1]}"]
    command = [sys.executable, "-m", "kinecue_cli", "watch", *options]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watch:
        try:
            assert watch.stderr.readline().startswith("Watching steering")
            with Client(server.url, server.token).produce("steering", layout="kinect_v1") as producer:
                producer.send(at_a_desk(Person(1).perform(["wave"])).joints[55], 0)
            measures = json.loads(watch.stdout.readline())
            sent = {address: value for address, _, _, value in osc(listener, 4)}
        finally:
            watch.terminate()
    names = "right_hand/right", "right_hand/up", "right_hand/forward", "right_elbow"
    values = *measures["right_hand"], measures["angles"]["right_elbow"]
    assert sent == pytest.approx({f"measure/{name}": value for name, value in zip(names, values, strict=True)})


def test_osc_gives_a_performance_as_similarity_length_and_age(listener):
    fields = {"session": "s", "body": "7", "seq": 0, "t": 1e9 + 3, "confidence": 1, "position": None}
    done = Performance(began=1e9 + 0.5, ended=1e9 + 2.75, similarity=0.5)
    with closing(OscSender(f"127.0.0.1:{listener.getsockname()[1]}")) as sender:
        sender.send(Transition(from_=None, to="squat", **fields))
        sender.send(Transition(from_="squat", to="squat", performance=done, **fields))
    osc(listener, 2)
    assert OscMessage(listener.recv(2**16)).params == ["s", "7", "squat", 0.5, 2.25, 0.25]


def test_models_go_up_and_come_down_whole_and_overwrite_no_file(run, env, model_path, tmp_path):
    copy = tmp_path / "copy"
    assert "wave" in run("models", "upload", model_path(), "--name=[red]mine", env=env).stdout
    assert "[red]mine" in run("models", "list", env=env).stdout
    run("models", "download", "[red]mine", "-o", copy, env=env)
    assert "--force" in run("models", "download", "moves", "-o", copy, env=env).stderr
    assert copy.read_bytes() == model_path().read_bytes()
    assert run("models", "delete", "[red]mine", env=env).returncode == 0


def test_what_a_user_can_put_right_gets_one_line(run, env, tmp_path):
    write_recordings(tmp_path / "hall.npz", [Person(13).perform([])])
    for arguments, advice in [
        (["replay", tmp_path, "--model=absent"], "absent"),
        (["replay", tmp_path, f"--server=127.0.0.1:{free_port()}"], "kinecue serve"),
        (["watch", "--osc=9000"], "HOST:PORT"),
    ]:
        done = run(*arguments, env=env)
        assert (done.returncode, done.stderr.count("\n"), advice in done.stderr) == (1, 1, True), done.stderr
