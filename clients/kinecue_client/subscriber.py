"""Follows sessions' transitions: each once and in order, or with word of a gap."""

import asyncio
import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError
from websockets.asyncio.client import ClientConnection

from kinecue.errors import first_problem
from kinecue.messages import Label, Measures, Transition
from kinecue.protocol import STATUS_EVERY_S, Event, Ping, Status, Subscribe, Subscribed
from kinecue_client.address import Address
from kinecue_client.clocks import LowerBound, now
from kinecue_client.errors import ClientError
from kinecue_client.link import Message, log
from kinecue_client.statuses import Statuses
from kinecue_client.stream import Awaiting, Blocking, Stream

MOST_WAITING = 10_000
MOST_WAITING_LABELS = 1000

_PING_EVERY_S = 2.0
_as_label = TypeAdapter(Label).validate_python
_as_measures = TypeAdapter(Measures).validate_python


class Gap(NamedTuple):
    """Transitions may have been missed, and cannot be replayed."""

    open: list[Transition]
    """The starts of the actions that are in progress after the gap."""


def _warn_of(gap: Gap) -> None:
    log.warning("Some transitions may have been missed, and the server cannot replay them.")


class _Subscriber(Stream[Event]):
    """Follows the named sessions or all, from now or from the cursor `after`.

    Starts and measures that are over `max_age` seconds old are skipped. The callbacks run within `poll`, `receive` or
    iteration.
    """

    _greeted_by = "subscribed"
    _patience = 3.0

    def __init__(
        self,
        address: Address,
        sessions: str | Iterable[str] | None = None,
        *,
        max_age: float | None = None,
        after: str | None = None,
        on_gap: Callable[[Gap], object] = _warn_of,
        on_label: Callable[[Label], object] | None = None,
        on_measures: Callable[[Measures], object] | None = None,
        require_server: bool = False,
    ) -> None:
        super().__init__(address, "/v1/events", require_server, None)
        names = [sessions] if isinstance(sessions, str) else None if sessions is None else list(sessions)
        try:
            self._request = Subscribe(
                token=address.token, sessions=names, after=after, labels=bool(on_label), measures=bool(on_measures)
            )
        except ValidationError as error:
            raise ClientError(f"The subscription cannot start: {first_problem(error)}.") from None
        self.status: Status | None = None
        """The server's latest word on its store and the followed sessions."""
        self.actions: dict[tuple[str, str], Transition] = {}
        """By session and body, the start of each action in progress, as of the last event handed over."""
        self._max_age = math.inf if max_age is None else max_age
        self._on_gap, self._on_label, self._on_measures = on_gap, on_label, on_measures
        self._cursor = after
        self._statuses = Statuses()
        self._left: LowerBound | None = None  # From the server's clock to ours, on this connection.
        self._greeted = self._sent = self._status_sent = now()
        self._full = asyncio.Event()

    @property
    def cursor(self) -> str | None:
        """What to give as `after` to continue behind the last event handed over, in this process or another."""
        received = self._request.after
        return self._cursor if self._inbox else received

    def silence(self, session: str) -> float:
        """Seconds for which the session is not known to have streamed: up to 0.5 while all is well.

        It grows when the sensor, the network or the server fails, and is infinite while no transition could arrive.
        """
        status = self.status
        if not (self.connected and status and status.store_healthy):
            return math.inf
        idle = next((each.idle for each in status.sessions if each.session == session), math.inf)
        return idle + now() - self._status_sent

    def _greeting(self) -> Subscribe:
        self._left = None
        self._greeted = self._sent = now()
        return self._request

    async def _speak(self, socket: ClientConnection) -> None:
        # While the user's code takes nothing, the server's log is a better place for events than our memory.
        while not self._full.is_set():
            await socket.send(Ping(echo=now()).model_dump_json())
            with suppress(TimeoutError):
                await asyncio.wait_for(self._full.wait(), _PING_EVERY_S)

    async def _again(self, code: int | None) -> bool:
        while len(self._inbox) > MOST_WAITING // 2:  # noqa: ASYNC110 - Another thread empties the inbox.
            await asyncio.sleep(0.05)
        self._full.clear()
        return True

    def _hear(self, message: Message) -> None:
        clock = message.get("clock")
        if clock is not None:
            self._left = self._left or LowerBound(clock, self._greeted)
            if message["type"] == "pong":
                self._left.note(clock, message["echo"])
            self._sent = min(self._left.at(clock), now())
        match message["type"]:
            case "transition":
                self._put((Event.model_validate(message), self._sent))
                self._request.after = message["cursor"]
                if len(self._inbox) >= MOST_WAITING:
                    self._full.set()
            case "label" if len(self._inbox) < MOST_WAITING_LABELS:
                self._put(_as_label(message))
            case "measures" if len(self._inbox) < MOST_WAITING_LABELS:
                # They carry no clock, but they left before the next status was due.
                self._put((_as_measures(message), min(self._sent + STATUS_EVERY_S, now())))
            case "status":
                self.status = self._statuses.completed(Status.model_validate(message), self._sent)
                self._status_sent = self._sent
                self._request.after = message["cursor"]
            case "subscribed":
                self.status = None
                subscribed = Subscribed.model_validate(message)
                if not subscribed.recovered:
                    self._put(subscribed)
                self._request.after = subscribed.cursor

    def _deliver(self, waiting: tuple[Event | Measures, float] | Subscribed | Label) -> Event | None:
        if isinstance(waiting, tuple):
            message, sent = waiting
            if isinstance(message, Event):
                return self._hand_over(message, sent)
            if self._on_measures and now() - sent <= self._max_age:
                self._on_measures(message)
        elif isinstance(waiting, Subscribed):
            self._start_from(waiting)
        elif self._on_label:
            self._on_label(waiting)
        return None

    def _hand_over(self, event: Event, sent: float) -> Event | None:
        age, key = event.age + now() - sent, (event.session, event.body)
        self._cursor = event.cursor
        if event.to is None:
            # An end made up for a gap may come when the body is already in another action.
            start = self.actions.get(key)
            if start and start.to == event.from_:
                del self.actions[key]
        elif age <= self._max_age:
            self.actions[key] = event
        elif event.from_ in (None, event.to):
            return None
        else:  # A switch is also an end, and ends are never too old.
            self.actions.pop(key, None)
            return event.model_copy(update={"age": age, "to": None, "reason": "finished"})
        return event.model_copy(update={"age": age})

    def _start_from(self, subscribed: Subscribed) -> None:
        """Take the server's word for what is open, and end the actions whose own ends fell into the gap."""
        missed, self._cursor = self._cursor is not None, subscribed.cursor
        before, self.actions = self.actions, {(start.session, start.body): start for start in subscribed.open or ()}
        for key, start in reversed(before.items()):
            if key not in self.actions or self.actions[key].to != start.to:
                end = {
                    "from_": start.to,
                    "to": None,
                    "reason": "stream_lost",
                    "performance": None,
                    "replayed": True,
                    "age": 0.0,
                }
                event = Event(**dict(start) | end | {"cursor": subscribed.cursor})
                self._inbox.appendleft((event, now()))
        if missed:
            self._on_gap(Gap(subscribed.open or []))


class AsyncSubscriber(_Subscriber, Awaiting[Event]):
    pass


class Subscriber(_Subscriber, Blocking[Event]):
    pass
