"""Transitions and measures as Open Sound Control messages over UDP. docs/clients.md lists the addresses."""

import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import quote, urlsplit

from pythonosc.udp_client import SimpleUDPClient

from kinecue.messages import Measures, Transition
from kinecue_client.errors import ClientError
from kinecue_client.link import log


class OscSender:
    """Every start that it sends is followed by exactly one end."""

    def __init__(self, target: str) -> None:
        """`target` is HOST:PORT. With `/numbers` after it, names go into the addresses, and no string is sent."""
        self._numbers = target.strip().endswith("/numbers")
        host, port = _host_and_port(target)
        try:
            # `localhost` often names ::1 first, where few OSC programs listen.
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            address = socket.getaddrinfo(host, port, family, socket.SOCK_DGRAM)[0][4][0]
        except (OSError, UnicodeError):
            raise ClientError(f"The OSC host {host} cannot be found. Check its name, or give its address.") from None
        self._udp = SimpleUDPClient(str(address), port, allow_broadcast=True)
        self._actions: dict[tuple[str, str], str] = {}
        self._sessions: set[str] = set()
        self._failing = False

    def send(self, transition: Transition) -> None:
        session, body, label = transition.session, transition.body, transition.to
        if transition.performance and (session, body) in self._actions:
            # OSC's floats are too short for a clock's readings, so the times are a length and an age.
            done, closed = transition.performance, self._actions[session, body]
            self._send(
                "performance",
                session,
                body,
                closed,
                done.similarity,
                done.ended - done.began,
                transition.t - done.ended,
            )
            self._send_number(session, body, "similarity", done.similarity)
        self._end(session, body, transition.reason or "finished")
        if label is not None:
            self._actions[session, body] = label
            if transition.place:
                self._send("place", session, body, *transition.place)
            self._send("start", session, body, label, transition.confidence, *(transition.position or (0.0, 0.0, 0.0)))
            for name, values in (("position", transition.position), ("place", transition.place)):
                for axis, value in zip("xyz", values or (), strict=False):
                    self._send_number(session, body, f"{name}/{axis}", value)
            self._send_number(session, body, f"action/{_step(label)}", 1)
            self._count(label)

    def send_measures(self, measures: Measures) -> None:
        """Each at an address of its own. OSC has no null, so what the tracker cannot tell is not sent."""
        values = {"lean_side": measures.lean_side, "lean_forward": measures.lean_forward, "crouch": measures.crouch}
        for hand, place in (("left_hand", measures.left_hand), ("right_hand", measures.right_hand)):
            values |= zip((f"{hand}/right", f"{hand}/up", f"{hand}/forward"), place or (), strict=False)
        for name, value in (values | measures.angles).items():
            if value is not None:
                self._send(f"measure/{name}", measures.session, measures.body, float(value))
                self._send_number(measures.session, measures.body, name, float(value))

    def send_gap(self) -> None:
        self._send("gap")

    def send_alive(self, sessions: Iterable[str]) -> None:
        """Say which sessions are streaming, and that those of the last call that are not listed have stopped."""
        before, self._sessions = self._sessions, set(sessions)
        for session in sorted(before | self._sessions):
            self._send("session", session, int(session in self._sessions))
        self._send("alive", len(self._sessions))

    def close(self) -> None:
        for session, body in list(self._actions):
            self._end(session, body, "stream_ended")
        self.send_alive(())
        self._udp.close()

    def _end(self, session: str, body: str, reason: str) -> None:
        label = self._actions.pop((session, body), None)
        if label is not None:
            self._send("end", session, body, label, reason)
            self._send_number(session, body, f"action/{_step(label)}", 0)
            self._count(label)

    def _count(self, label: str) -> None:
        self._send(f"action/{_step(label)}", list(self._actions.values()).count(label))

    def _send_number(self, session: str, body: str, name: str, value: float) -> None:
        if self._numbers:
            self._send(f"body/{_step(session)}/{_step(body)}/{name}", value)

    def _send(self, address: str, *values: str | float) -> None:
        if self._numbers and any(isinstance(value, str) for value in values):
            return
        # OSC ends a string at its first zero byte, and would read the rest as the next value.
        safe = [value.replace("\0", "\ufffd") if isinstance(value, str) else value for value in values]
        try:
            self._udp.send_message(f"/kinecue/{address}", safe)
            self._failing = False
        except OSError as error:
            if not self._failing:
                log.warning("OSC messages are being lost: %s.", error.strerror)
            self._failing = True


def _step(name: str) -> str:
    """As one step of an address. That is ASCII, and a space, a slash and the like mean something in it."""
    return quote(re.sub(r"[^\w.\x80-\U0010ffff-]", "_", name, flags=re.ASCII), errors="replace")


def _host_and_port(target: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(f"//{target.strip()}")
        if parts.hostname and parts.port:
            return parts.hostname, parts.port
    raise ClientError(f"An OSC target is HOST:PORT, such as 127.0.0.1:9000, not {target[:64]!r}.")
