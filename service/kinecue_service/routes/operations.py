"""What operators and their tools ask."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from kinecue_service.access import SCOPES, Scope
from kinecue_service.errors import ServiceError, StoreError
from kinecue_service.routes import TheReplica, Token, needs

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def ready(replica: TheReplica) -> dict[str, str]:
    """200 while a new session would be served at full speed."""
    if replica.stopping:
        raise ServiceError("busy", "The server is stopping.")
    if not replica.committer.healthy:
        raise StoreError
    return {"status": "ok"}


@router.get("/livez")
async def alive() -> dict[str, str]:
    """200 while the process runs. A restart would not mend its store, and would lose the transitions that wait."""
    return {"status": "ok"}


@router.get("/metrics", dependencies=[needs("subscribe", "manage")], response_class=Response)
async def metrics() -> Response:
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


@router.get("/v1/access")
async def access(replica: TheReplica, token: Token) -> dict[str, list[Scope]]:
    """The scopes of the request's token. A server without tokens gives all to everyone."""
    replica.access.check_token(token, *SCOPES)
    return {"scopes": sorted(replica.access.scopes(token))}
