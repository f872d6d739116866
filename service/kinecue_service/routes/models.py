"""Models over REST."""

import asyncio
from collections.abc import AsyncIterator

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse

from kinecue.classification import Classification
from kinecue.model_file import MAX_PACKED_BYTES
from kinecue.protocol import MAX_CLIP_BYTES, Adjustment, ModelDetails, ModelName, ModelSummary
from kinecue_service.models.classifier import classify
from kinecue_service.routes import TheReplica, needs

router = APIRouter(prefix="/v1/models", tags=["models"])

_CHUNK_BYTES = 2**18
_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_CLIP = {"application/json": {"schema": {"type": "object", "description": "A Clip, as in docs/protocol.md."}}}


@router.get("", dependencies=[needs("manage", "watch", "send")])
async def list_models(replica: TheReplica) -> list[ModelSummary]:
    return await replica.models.listing()


@router.put("/{name}", dependencies=[needs("manage")], openapi_extra={"requestBody": {"content": _FILE}})
async def upload_model(name: ModelName, request: Request, replica: TheReplica) -> ModelSummary:
    """The body is the model file. Sessions that use this name move to it once their bodies are at rest."""
    async with replica.bodies.read(request, MAX_PACKED_BYTES) as data:
        return await replica.models.put(name, data)


@router.get("/{name}", dependencies=[needs("manage")])
async def inspect_model(name: ModelName, replica: TheReplica) -> ModelDetails:
    summary, version = await replica.models.get(name)
    return ModelDetails(**dict(summary), description=version.model.describe())


@router.get("/{name}/file", dependencies=[needs("manage")], response_class=StreamingResponse)
async def download_model(name: ModelName, replica: TheReplica) -> StreamingResponse:
    summary, version = await replica.models.get(name)

    async def chunks() -> AsyncIterator[bytes]:
        for start in range(0, summary.size, _CHUNK_BYTES):
            yield version.data[start : start + _CHUNK_BYTES]
            await asyncio.sleep(0)

    headers = {"Content-Length": str(summary.size), "ETag": f'"{summary.digest}"'}
    return StreamingResponse(chunks(), headers=headers, media_type="application/octet-stream")


@router.patch("/{name}", dependencies=[needs("manage")])
async def adjust_model(name: ModelName, adjustment: Adjustment, replica: TheReplica) -> ModelDetails:
    """Change settings that need no new training. This replaces the model, as an upload does."""
    async with replica.models.adjusting:
        summary, version = await replica.models.get(name)
        data = await asyncio.to_thread(lambda: version.model.adjusted(adjustment.settings).to_bytes())
        await replica.models.put(name, data, replacing=summary)
    return await inspect_model(name, replica)


@router.delete("/{name}", dependencies=[needs("manage")], status_code=204)
async def delete_model(name: ModelName, replica: TheReplica) -> None:
    """Sessions that use it go on with it, and can resume. Deleting a stored `starter` brings back the built-in one."""
    await replica.models.delete(name)


@router.post(
    "/{name}/classify", dependencies=[needs("send", "manage")], openapi_extra={"requestBody": {"content": _CLIP}}
)
async def classify_clip(name: ModelName, request: Request, replica: TheReplica) -> Classification:
    """Take a clip as one finished action."""
    async with replica.bodies.read(request, MAX_CLIP_BYTES) as clip:
        _, version = await replica.models.get(name)
        return await classify(replica.worker, version, clip)
