"""Examples and training jobs over REST. Both are filed under the name of the model that they make."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from kinecue.protocol import MAX_CLIP_BYTES, ModelName
from kinecue_service.errors import ServiceError
from kinecue_service.routes import TheReplica, needs
from kinecue_service.teaching import material
from kinecue_service.teaching.recorder import record
from kinecue_service.teaching.schema import (
    MAX_FILE_BYTES,
    MAX_POSES,
    MAX_TAKES,
    Example,
    ExampleChange,
    ExampleId,
    ExampleSet,
    FileOptions,
    Job,
    NewJob,
    NewSeries,
    NewTake,
    Poses,
    Series,
)

router = APIRouter(prefix="/v1", tags=["teaching"], dependencies=[needs("manage")])

_SKELETONS = [needs("watch")]
FILE_BODY = {
    "requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
}
_CLIP = {"requestBody": {"content": {"application/json": {"schema": {"description": "A Clip, with label and trim."}}}}}


@router.get("/examples")
async def list_example_sets(replica: TheReplica) -> list[ExampleSet]:
    return await replica.examples.sets()


@router.get("/examples/{model}")
async def list_examples(model: ModelName, replica: TheReplica) -> list[Example]:
    return await replica.examples.of(model)


@router.delete("/examples/{model}", status_code=204)
async def delete_examples(model: ModelName, replica: TheReplica) -> None:
    """The model itself stays."""
    await replica.examples.delete(model)


@router.post("/examples/{model}", status_code=201, openapi_extra=_CLIP)
async def add_clip(model: ModelName, request: Request, replica: TheReplica) -> Example:
    async with replica.bodies.read(request, MAX_CLIP_BYTES) as data:
        stored = await replica.worker.run(material.from_clip, data)
        return (await replica.examples.add(model, [stored]))[0]


@router.post("/examples/{model}/files", status_code=201, openapi_extra=FILE_BODY)
async def add_file(
    model: ModelName,
    options: Annotated[FileOptions, Query()],
    request: Request,
    replica: TheReplica,
) -> list[Example]:
    """The body is a recording in any format that `kinecue train` reads. Each of its actions becomes an example."""
    replica.jobs.expect()
    async with replica.bodies.read(request, MAX_FILE_BYTES) as data:
        found = await replica.worker.run(material.from_file, data, options)
        return await replica.examples.add(model, found)


@router.post("/examples/{model}/takes", status_code=201, dependencies=_SKELETONS)
async def record_take(model: ModelName, take: NewTake, request: Request, replica: TheReplica) -> Example:
    """Record the nearest body of a live session from now, and answer when it is over. Hanging up stores nothing."""
    series = NewSeries(**dict(take), count=1)
    return (await record_series(model, series, request, replica)).examples[0]


@router.post("/examples/{model}/series", status_code=201, dependencies=_SKELETONS)
async def record_series(model: ModelName, take: NewSeries, request: Request, replica: TheReplica) -> Series:
    """As a take, for several repetitions that need no pause between them. Each becomes an example."""
    if not replica.presence.connected(take.session):
        raise ServiceError("not_found", f"The session {take.session!r} is not connected.")
    if replica.takes.locked():
        raise ServiceError("busy", f"This server is recording its limit of {MAX_TAKES} takes. Try again.")

    async def check_wanted() -> None:
        if replica.stopping:
            raise ServiceError("busy", "The server is stopping, so this take was not saved. Record it again.")
        if await request.is_disconnected():
            raise ServiceError("bad_request", "The take was abandoned.")

    replica.jobs.expect()
    async with replica.takes:
        recorded = await record(replica.bus, take, check_wanted)
        return Series(examples=await replica.examples.add(model, recorded.examples), cuts=recorded.cuts)


@router.get("/examples/{model}/archive", dependencies=_SKELETONS, response_class=Response)
async def export_examples(model: ModelName, replica: TheReplica) -> Response:
    """A ZIP file. Unpacked, it is a folder for `kinecue train`."""
    async with replica.exports:
        data = await asyncio.to_thread(material.archive, await replica.examples.load(model))
        return Response(data, media_type="application/zip")


@router.get("/examples/{model}/{id}/poses", dependencies=_SKELETONS, response_model=Poses)
async def replay_example(
    model: ModelName, id: ExampleId, replica: TheReplica, most: Annotated[int, Query(ge=2, le=MAX_POSES)] = MAX_POSES
) -> Response:
    async with replica.exports:
        poses = await asyncio.to_thread(material.poses, await replica.examples.get(model, id), most)
        return Response(poses, media_type="application/json")


@router.patch("/examples/{model}/{id}")
async def change_example(model: ModelName, id: ExampleId, change: ExampleChange, replica: TheReplica) -> Example:
    """Give it another class, or trim it. No frame is deleted."""
    return await replica.examples.change(model, id, change)


@router.delete("/examples/{model}/{id}", status_code=204)
async def delete_example(model: ModelName, id: ExampleId, replica: TheReplica) -> None:
    await replica.examples.delete(model, id)


@router.post("/jobs/{model}", status_code=202)
async def start_job(model: ModelName, replica: TheReplica, job: NewJob | None = None) -> Job:
    """Train on the model's examples as they are now. Only a job that succeeds replaces the model."""
    return await replica.jobs.start(model, job or NewJob())


@router.get("/jobs/{model}")
async def latest_job(model: ModelName, replica: TheReplica) -> Job:
    return await replica.jobs.latest(model)


@router.delete("/jobs/{model}")
async def cancel_job(model: ModelName, replica: TheReplica) -> Job:
    return await replica.jobs.cancel(model)
