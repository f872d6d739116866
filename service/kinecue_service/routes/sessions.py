"""Sessions over REST."""

from fastapi import APIRouter

from kinecue.layouts import builtin_layouts
from kinecue.protocol import ModelChoice, SessionName, SessionStatus
from kinecue_service.errors import ServiceError
from kinecue_service.routes import TheReplica, needs

router = APIRouter(prefix="/v1/sessions", tags=["sessions"])


@router.get("", dependencies=[needs("subscribe", "watch", "manage")])
async def list_sessions(replica: TheReplica) -> list[SessionStatus]:
    """The sessions that are connected to any replica, or were in the last minute."""
    return replica.presence.statuses(replica.presence.lately())


@router.put("/{name:path}/model", dependencies=[needs("manage")], status_code=202)
async def choose_model(name: SessionName, choice: ModelChoice, replica: TheReplica) -> ModelChoice:
    """Give a connected session another model, or none. It moves once its bodies are at rest."""
    session = replica.presence.connected(name)
    if session is None:
        raise ServiceError("not_found", f"The session {name!r} is not connected.")
    if choice.model:
        _, version = await replica.models.get(choice.model)
        if session.layout.partition("+")[0] in builtin_layouts():
            version.model.recognizer(session.layout)
    replica.sessions.choose_model(name, choice.model)
    return choice
