"""The HTTP and WebSocket routes, and what they share."""

import asyncio
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.requests import HTTPConnection

from kinecue_service.access import Scope
from kinecue_service.errors import ServiceError
from kinecue_service.replica import Replica

_BODY_S = 120.0
_BEARER = HTTPBearer(auto_error=False)


async def _replica(connection: HTTPConnection) -> Replica:
    replica: Replica = connection.app.state.replica
    return replica


async def _token(credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]) -> str | None:
    return credentials.credentials if credentials else None


TheReplica = Annotated[Replica, Depends(_replica)]
Token = Annotated[str | None, Depends(_token)]


def needs(*scopes: Scope) -> Any:
    """A dependency: the request's token must have one of these scopes."""

    async def check(replica: TheReplica, token: Token) -> None:
        replica.access.check_token(token, *scopes)

    return Depends(check)


async def read_body(request: Request, limit: int) -> bytes:
    """A body of up to `limit` bytes. Every other way to read one stops at MAX_REQUEST_BYTES."""
    request.state.body_limit = limit
    try:
        async with asyncio.timeout(_BODY_S):
            chunks = [chunk async for chunk in request.stream()]
    except TimeoutError:
        raise ServiceError("timeout", f"The body did not arrive within {_BODY_S:g} s.") from None
    return await asyncio.to_thread(b"".join, chunks)
