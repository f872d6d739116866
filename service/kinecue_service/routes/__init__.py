"""The HTTP and WebSocket routes, and what they share."""

from typing import Annotated, Any

from fastapi import Depends
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.requests import HTTPConnection

from kinecue_service.access import Scope
from kinecue_service.replica import Replica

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
