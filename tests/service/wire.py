"""Bare clients, which show exactly what a server sends."""

import json
import secrets
import time
from contextlib import suppress
from functools import cache

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from kinecue.synthetic import Person

PATIENCE_S = 60


@cache
def performance():
    """A person who does three gestures, with rest between them."""
    return Person(20).perform(["wave", "bow", "kick"], rest=1.5)


def frame(seq, **changes):
    person = performance()
    bodies = [{"id": "0", "joints": person.joints[seq].tolist()}]
    return {"type": "frame", "seq": seq, "t": float(person.t[seq]), "bodies": bodies} | changes


def links(messages):
    """What tells transitions apart, from messages or from `Transition`s."""
    fields = [message if isinstance(message, dict) else message.model_dump() for message in messages]
    return [(each["seq"], each["from"], each["to"]) for each in fields if each["type"] == "transition"]


def new_name():
    return secrets.token_hex(6)


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


class Wire:
    """One WebSocket. `seen` keeps every message that was read."""

    def __init__(self, server, path, greeting, **options):
        defaults = {"proxy": None, "max_queue": None, "ping_interval": None, "close_timeout": 0.2, "max_size": None}
        self.socket = connect(server.ws + path, **defaults | options).__enter__()
        self.seen = []
        if greeting:
            self.send(greeting)
            self.greeting = self.next()

    def send(self, message):
        self.socket.send(json.dumps(message) if isinstance(message, dict) else message)

    def next(self):
        self.seen.append(json.loads(self.socket.recv(PATIENCE_S)))
        return self.seen[-1]

    def until(self, kind, **fields):
        deadline = time.monotonic() + PATIENCE_S
        while (message := self.next())["type"] != kind or any(message[key] != fields[key] for key in fields):
            assert time.monotonic() < deadline, self.seen[-5:]
        return message

    def arrived(self):
        """The messages that can be read without waiting."""
        start = len(self.seen)
        with suppress(TimeoutError):
            while True:
                self.seen.append(json.loads(self.socket.recv(0)))
        return self.seen[start:]

    def of(self, kind):
        return [message for message in self.seen if message["type"] == kind]

    def stream(self, start, stop):
        """Send these frames, and read up to the last one's label."""
        for seq in range(start, stop):
            self.send(frame(seq))
        return self.until("label", seq=stop - 1)

    def close_code(self):
        """Read to the end."""
        try:
            while True:
                self.next()
        except ConnectionClosed as closed:
            return closed.rcvd and closed.rcvd.code

    def leave(self):
        self.send({"type": "bye"})
        assert self.close_code() == 1000

    def refusal(self):
        code = self.close_code()
        return self.of("error")[-1]["code"], code


class Wires:
    """Opens the sockets of one test, about one session and one model of its own."""

    def __init__(self):
        self.session, self.model = new_name(), new_name()
        self.opened = []

    def open(self, server, path, greeting=None, **options):
        self.opened.append(Wire(server, path, greeting, **options))
        return self.opened[-1]

    def produce(self, server, session=None, options=None, **fields):
        hello = {"type": "hello", "model": self.model, "layout": "kinect_v1", "token": server.token} | fields
        return self.open(server, f"/v1/sessions/{session or self.session}/frames", hello, **options or {})

    def subscribe(self, server, options=None, **fields):
        request = {"type": "subscribe", "sessions": [self.session], "token": server.token} | fields
        return self.open(server, "/v1/events", request, **options or {})

    def watch(self, server, **fields):
        return self.open(server, f"/v1/sessions/{self.session}/watch", {"type": "watch"} | fields)


def last_cursor(subscriber):
    return [message["cursor"] for message in subscriber.seen if "cursor" in message][-1]
