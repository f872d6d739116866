"""The WebSockets: frames in, transitions out, and live skeletons for those who watch."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import TypeVar

from fastapi import APIRouter, WebSocket
from pydantic import TypeAdapter, ValidationError

from kinecue.errors import KinecueError, first_problem
from kinecue.protocol import MAX_REQUEST_BYTES, CloseCode, Hello, Ping, Pong, SessionName, Subscribe, Watch, Watching
from kinecue_service.access import Scope
from kinecue_service.broadcast.feed import Subscriber
from kinecue_service.broadcast.views import ALL_LABELS, ALL_MEASURES, label_channel, measures_channel, view_channel
from kinecue_service.errors import ServiceError, StoreError, noted, refusal
from kinecue_service.replica import Replica
from kinecue_service.routes import TheReplica
from kinecue_service.telemetry import log
from kinecue_service.transport import Socket
from kinecue_service.transport.asgi import AsgiSocket
from kinecue_service.transport.direct import DirectSocket, can_take_over
from kinecue_service.wire.messages import clock, encode

Greeting = TypeVar("Greeting", Hello, Subscribe, Watch)

router = APIRouter(prefix="/v1")

_SESSION_NAME = TypeAdapter(SessionName)
_LONGEST_PING = 256
_SPARE_SOCKETS = 1000  # For those that have not said hello yet, or are closing.


@router.websocket("/sessions/{name:path}/frames")
async def frames(websocket: WebSocket, name: str, replica: TheReplica) -> None:
    async with _accepted(websocket, replica) as socket:
        hello = await _greeting(websocket, socket, replica, Hello, "send")
        _check_name(name)
        if not replica.committer.healthy:
            raise StoreError
        connection = await replica.sessions.open(name, hello)
        session = connection.session
        log("Session began", session=name, model=session.choice.name, resumed=session.resumed)
        try:
            await connection.run(socket, hello.heartbeat, lambda: replica.presence.report([session.report()]))
        finally:
            log("Session ended", session=name)


@router.websocket("/events")
async def events(websocket: WebSocket, replica: TheReplica) -> None:
    async with _accepted(websocket, replica) as socket:
        request = await _greeting(websocket, socket, replica, Subscribe, "subscribe")
        _admit_listener(socket, replica)
        subscriber = Subscriber(socket, None if request.sessions is None else frozenset(request.sessions))
        await replica.feed.catch_up(subscriber, request.after)
        with replica.feed.following(subscriber):
            names, channels = subscriber.sessions, list[str]()
            if request.labels:
                channels += [ALL_LABELS] if names is None else map(label_channel, names)
            if request.measures:
                channels += [ALL_MEASURES] if names is None else map(measures_channel, names)
            await _relay(socket, replica, channels)


@router.websocket("/sessions/{name:path}/watch")
async def watch(websocket: WebSocket, name: str, replica: TheReplica) -> None:
    async with _accepted(websocket, replica) as socket:
        await _greeting(websocket, socket, replica, Watch, "watch")
        _check_name(name)
        _admit_listener(socket, replica)
        socket.send(encode(Watching()))
        await _relay(socket, replica, [view_channel(name)])


@asynccontextmanager
async def _accepted(websocket: WebSocket, replica: Replica) -> AsyncIterator[Socket]:
    """Even a connection that will be refused is accepted first, or a browser could not be told why."""
    await websocket.accept()
    socket = (DirectSocket if can_take_over(websocket) else AsgiSocket)(websocket, replica.settings.stall_s)
    replica.sockets.add(socket)
    try:
        yield socket
    except KinecueError as error:
        refused = noted(refusal(error))
        log("Connection refused", code=refused.error.code, client=websocket.client and websocket.client.host)
        socket.refuse(refused)
    finally:
        replica.listeners.discard(socket)
        socket.close(CloseCode.RESTARTING)
        await socket.finish()
        replica.sockets.remove(socket)


async def _greeting(
    websocket: WebSocket, socket: Socket, replica: Replica, kind: type[Greeting], scope: Scope
) -> Greeting:
    replica.access.check_site(websocket)
    if len(replica.sockets) > replica.settings.max_sessions + replica.settings.max_subscribers + _SPARE_SOCKETS:
        raise ServiceError("busy", "This server has too many connections. Try again.")
    name, seconds = kind.__name__.lower(), replica.settings.hello_s
    try:
        text = await asyncio.wait_for(socket.receive(), seconds) or b""
        if len(text) > MAX_REQUEST_BYTES:
            raise ServiceError("too_large", f"The first message is over the limit of {MAX_REQUEST_BYTES:,} bytes.")
        greeting = kind.model_validate_json(text)
    except TimeoutError:
        raise ServiceError("timeout", f"The first message must be {name}, within {seconds:g} s.") from None
    except ValidationError as error:
        raise ServiceError("bad_request", f"The first message must be {name}: {first_problem(error)}.") from None
    header = websocket.headers.get("authorization", "").partition(" ")[2]
    replica.access.check_token(greeting.token or header, scope)
    if isinstance(greeting, Subscribe) and greeting.measures:  # They tell as much about a person as a skeleton does.
        replica.access.check_token(greeting.token or header, "watch")
    if replica.stopping:
        raise ServiceError("busy", "The server is stopping. Try again.")
    return greeting


def _check_name(name: str) -> None:
    try:
        _SESSION_NAME.validate_python(name)
    except ValidationError as error:
        raise ServiceError("bad_request", f"The session's name is not valid: {first_problem(error)}.") from None


def _admit_listener(socket: Socket, replica: Replica) -> None:
    limit = replica.settings.max_subscribers
    if len(replica.listeners) >= limit:
        raise ServiceError("busy", f"This server has its limit of {limit} subscribers. Try again, or add a replica.")
    replica.listeners.add(socket)


async def _relay(socket: Socket, replica: Replica, channels: Iterable[str]) -> None:
    """Pass on what the channels carry, as far as the client keeps up, until it closes."""
    with ExitStack() as stack:
        for channel in channels:
            stack.enter_context(replica.bus.listening(channel, socket.offer))
        while (text := await socket.receive()) is not None:
            with suppress(ValidationError):  # Other messages are ignored.
                socket.offer(encode(Pong(echo=Ping.model_validate_json(text[:_LONGEST_PING]).echo, clock=clock())))
