"""The FastAPI application: its routes, the guard in front of them, and how a refusal looks."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kinecue.errors import KinecueError
from kinecue.protocol import MAX_REQUEST_BYTES, Error, ErrorCode
from kinecue_service.access import Access
from kinecue_service.errors import ServiceError, noted, refusal
from kinecue_service.replica import open_replica
from kinecue_service.routes import (
    console,
    history,
    lessons,
    models,
    operations,
    sessions,
    starter,
    streams,
    teaching,
    tracker,
)
from kinecue_service.settings import Settings

ROUTERS = [
    each.router
    for each in (streams, models, sessions, history, teaching, lessons, starter, operations, console, tracker)
]

_SAFE_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
_HTTP_CODES: dict[int, ErrorCode] = {404: "not_found", 413: "too_large"}
_ADVICE = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def create_app(settings: Settings | None = None) -> FastAPI:
    """For any ASGI server that runs a lifespan. By default the settings are the `KINECUE_*` variables."""
    chosen = settings or Settings()
    access = Access(chosen)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with open_replica(chosen) as app.state.replica:
            yield

    # Its page /docs loads its scripts from this server. ReDoc is left out, since it fetches a logo from its makers.
    app = FastAPIOffline(
        title="Kinecue",
        version=version("kinecue"),
        responses={"default": {"model": Error}},
        lifespan=lifespan,
        redoc_url=None,
    )
    app.state.fetching = asyncio.Lock()
    for router in ROUTERS:
        app.include_router(router)
    app.mount("/client", StaticFiles(packages=[("kinecue_js", "")]))
    app.mount("/console", console.Assets(directory=console.FOLDER))
    for kind in (KinecueError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _answer)
    app.add_middleware(CORSMiddleware, allow_origins=access.origins, allow_methods=["*"], allow_headers=["*"])
    app.add_middleware(_Guard, access=access)
    return app


async def _answer(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        body = Error(code=_HTTP_CODES.get(error.status_code, "bad_request"), message=f"{error.detail}.")
        return JSONResponse(body.model_dump(), error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        field = ".".join(str(part)[:64] for part in problem["loc"])
        error = ServiceError("bad_request", f"{field}: {problem['msg']}.")
    refused = noted(refusal(error if isinstance(error, KinecueError) else KinecueError("The request was cut short.")))
    return JSONResponse(refused.error.model_dump(), refused.status, _ADVICE.get(refused.status))


class _Guard:
    """Keeps other sites' pages out of HTTP, and bounds every body. FastAPI reads one before it checks the token."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, received = Headers(scope=scope), 0

        def check_size(size: int) -> None:
            limit = scope.get("state", {}).get("body_limit", MAX_REQUEST_BYTES)
            if size > limit:
                raise HTTPException(413, f"The body is over the limit of {limit:,} bytes")

        async def bounded_receive() -> Message:
            nonlocal received
            check_size(int(headers.get("content-length", 0)))
            message = await receive()
            received += len(message.get("body", b""))
            check_size(received)
            return message

        async def safe_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_SAFE_HEADERS]
            await send(message)

        try:
            self._access.check_site(Request(scope))
        except ServiceError as error:
            return await (await _answer(Request(scope), error))(scope, receive, safe_send)
        return await self._app(scope, bounded_receive, safe_send)
