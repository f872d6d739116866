"""The WebSockets: frames in, transitions out, and live skeletons for those who watch."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack, asynccontextmanager
from typing import TypeVar

from fastapi import APIRouter, WebSocket
from pydantic import TypeAdapter, ValidationError

from kinecue.errors import KinecueError, first_problem
from kinecue.protocol import MAX_REQUEST_BYTES, CloseCode, Hello, SessionName, Subscribe, Watch, Watching
from kinecue_service.access import Scope
from kinecue_service.errors import ServiceError, StoreError, refusal
from kinecue_service.events import Subscriber
from kinecue_service.hub import Hub
from kinecue_service.routes import TheHub
from kinecue_service.sockets import Socket
from kinecue_service.telemetry import log
from kinecue_service.views import ALL_LABELS, ALL_MEASURES, label_channel, measures_channel, view_channel

Greeting = TypeVar("Greeting", Hello, Subscribe, Watch)

router = APIRouter(prefix="/v1")

_SESSION_NAME = TypeAdapter(SessionName)
_SPARE_SOCKETS = 1000  # For those that have not said hello yet, or are closing.


@router.websocket("/sessions/{name:path}/frames")
async def frames(websocket: WebSocket, name: str, hub: TheHub) -> None:
    async with _accepted(websocket, hub) as socket:
        hello = await _greeting(websocket, socket, hub, Hello, "send")
        _check_name(name)
        if not hub.persistence.healthy:
            raise StoreError
        session, welcome = await hub.sessions.open(name, hello)
        log("Session began", session=name, model=welcome.model, resumed=welcome.resumed)
        socket.tell(welcome)
        session.socket = socket
        hub.presence.report([session.report()])
        try:
            await session.run(socket)
        finally:
            session.detach()
            log("Session ended", session=name)


@router.websocket("/events")
async def events(websocket: WebSocket, hub: TheHub) -> None:
    async with _accepted(websocket, hub) as socket:
        request = await _greeting(websocket, socket, hub, Subscribe, "subscribe")
        _admit_listener(socket, hub)
        subscriber = Subscriber(socket, None if request.sessions is None else frozenset(request.sessions))
        await hub.feed.catch_up(subscriber, request.after)
        with hub.feed.following(subscriber):
            names, channels = subscriber.sessions, list[str]()
            if request.labels:
                channels += [ALL_LABELS] if names is None else map(label_channel, names)
            if request.measures:
                channels += [ALL_MEASURES] if names is None else map(measures_channel, names)
            await _relay(socket, hub, channels)


@router.websocket("/sessions/{name:path}/watch")
async def watch(websocket: WebSocket, name: str, hub: TheHub) -> None:
    async with _accepted(websocket, hub) as socket:
        await _greeting(websocket, socket, hub, Watch, "watch")
        _check_name(name)
        _admit_listener(socket, hub)
        socket.tell(Watching())
        await _relay(socket, hub, [view_channel(name)])


@asynccontextmanager
async def _accepted(websocket: WebSocket, hub: Hub) -> AsyncIterator[Socket]:
    """Even a connection that will be refused is accepted first, or a browser could not be told why."""
    await websocket.accept()
    socket = Socket(websocket, hub.settings.stall_s)
    hub.sockets.add(socket)
    try:
        yield socket
    except KinecueError as error:
        refused = refusal(error)
        log("Connection refused", code=refused.error.code, client=websocket.client and websocket.client.host)
        socket.refuse(refused)
    finally:
        hub.listeners.discard(socket)
        socket.close(CloseCode.RESTARTING)
        await socket.finish()
        hub.sockets.remove(socket)


async def _greeting(websocket: WebSocket, socket: Socket, hub: Hub, kind: type[Greeting], scope: Scope) -> Greeting:
    hub.access.check_site(websocket.headers)
    if len(hub.sockets) > hub.settings.max_sessions + hub.settings.max_subscribers + _SPARE_SOCKETS:
        raise ServiceError("busy", "This server has too many connections. Try again.")
    name, seconds = kind.__name__.lower(), hub.settings.hello_s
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
    hub.access.check_token(greeting.token or header, scope)
    if isinstance(greeting, Subscribe) and greeting.measures:  # They tell as much about a person as a skeleton does.
        hub.access.check_token(greeting.token or header, "watch")
    if hub.stopping:
        raise ServiceError("busy", "The server is stopping. Try again.")
    return greeting


def _check_name(name: str) -> None:
    try:
        _SESSION_NAME.validate_python(name)
    except ValidationError as error:
        raise ServiceError("bad_request", f"The session's name is not valid: {first_problem(error)}.") from None


def _admit_listener(socket: Socket, hub: Hub) -> None:
    if len(hub.listeners) >= (limit := hub.settings.max_subscribers):
        raise ServiceError("busy", f"This server has its limit of {limit} subscribers. Try again, or add a replica.")
    hub.listeners.add(socket)


async def _relay(socket: Socket, hub: Hub, channels: Iterable[str]) -> None:
    """Pass on what the channels carry, as far as the client keeps up, until it closes."""
    with ExitStack() as stack:
        for channel in channels:
            stack.enter_context(hub.bus.listening(channel, socket.offer))
        while await socket.receive() is not None:
            pass
