"""Examples and training jobs over REST. Both are filed under the name of the model that they make."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response

from kinecue.protocol import MAX_CLIP_BYTES, ModelName
from kinecue_service.errors import ServiceError
from kinecue_service.routes import TheReplica, needs, read_body
from kinecue_service.teaching import material
from kinecue_service.teaching.examples import Examples
from kinecue_service.teaching.jobs import Jobs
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


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    replica = app.state.replica
    app.state.examples = Examples(replica.store)
    app.state.jobs = Jobs(replica.store, replica.models, app.state.examples)
    yield
    await app.state.jobs.close()


async def _examples(request: Request) -> Examples:
    examples: Examples = request.app.state.examples
    return examples


async def _jobs(request: Request) -> Jobs:
    jobs: Jobs = request.app.state.jobs
    return jobs


TheExamples = Annotated[Examples, Depends(_examples)]
TheJobs = Annotated[Jobs, Depends(_jobs)]

router = APIRouter(prefix="/v1", tags=["teaching"], dependencies=[needs("manage")], lifespan=_lifespan)

_SKELETONS = [needs("watch")]
_FILE = {"requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}}
_CLIP = {"requestBody": {"content": {"application/json": {"schema": {"description": "A Clip, with label and trim."}}}}}
# Each transfer holds a large body in memory, so the others wait.
_transfers, _takes = asyncio.Semaphore(2), asyncio.Semaphore(MAX_TAKES)


@router.get("/examples")
async def list_example_sets(examples: TheExamples) -> list[ExampleSet]:
    return await examples.sets()


@router.get("/examples/{model}")
async def list_examples(model: ModelName, examples: TheExamples) -> list[Example]:
    return await examples.of(model)


@router.delete("/examples/{model}", status_code=204)
async def delete_examples(model: ModelName, examples: TheExamples) -> None:
    """The model itself stays."""
    await examples.delete(model)


@router.post("/examples/{model}", status_code=201, openapi_extra=_CLIP)
async def add_clip(model: ModelName, request: Request, replica: TheReplica, examples: TheExamples) -> Example:
    async with _transfers:
        stored = await replica.worker.run(material.from_clip, await read_body(request, MAX_CLIP_BYTES))
        return (await examples.add(model, [stored]))[0]


@router.post("/examples/{model}/files", status_code=201, openapi_extra=_FILE)
async def add_file(
    model: ModelName,
    options: Annotated[FileOptions, Query()],
    request: Request,
    replica: TheReplica,
    examples: TheExamples,
    jobs: TheJobs,
) -> list[Example]:
    """The body is a recording in any format that `kinecue train` reads. Each of its actions becomes an example."""
    jobs.expect()
    async with _transfers:
        found = await replica.worker.run(material.from_file, await read_body(request, MAX_FILE_BYTES), options)
        return await examples.add(model, found)


@router.post("/examples/{model}/takes", status_code=201, dependencies=_SKELETONS)
async def record_take(
    model: ModelName, take: NewTake, request: Request, replica: TheReplica, examples: TheExamples, jobs: TheJobs
) -> Example:
    """Record the nearest body of a live session from now, and answer when it is over. Hanging up stores nothing."""
    series = NewSeries(**dict(take), count=1)
    return (await record_series(model, series, request, replica, examples, jobs)).examples[0]


@router.post("/examples/{model}/series", status_code=201, dependencies=_SKELETONS)
async def record_series(
    model: ModelName, take: NewSeries, request: Request, replica: TheReplica, examples: TheExamples, jobs: TheJobs
) -> Series:
    """As a take, for several repetitions that need no pause between them. Each becomes an example."""
    if not replica.presence.connected(take.session):
        raise ServiceError("not_found", f"The session {take.session!r} is not connected.")
    if _takes.locked():
        raise ServiceError("busy", f"This server is recording its limit of {MAX_TAKES} takes. Try again.")
    jobs.expect()
    async with _takes:
        recorded = await record(replica.bus, take, request.is_disconnected)
        return Series(examples=await examples.add(model, recorded.examples), cuts=recorded.cuts)


@router.get("/examples/{model}/archive", dependencies=_SKELETONS, response_class=Response)
async def export_examples(model: ModelName, examples: TheExamples) -> Response:
    """A ZIP file. Unpacked, it is a folder for `kinecue train`."""
    async with _transfers:
        data = await asyncio.to_thread(material.archive, await examples.load(model))
        return Response(data, media_type="application/zip")


@router.get("/examples/{model}/{id}/poses", dependencies=_SKELETONS, response_model=Poses)
async def replay_example(
    model: ModelName, id: ExampleId, examples: TheExamples, most: Annotated[int, Query(ge=2, le=MAX_POSES)] = MAX_POSES
) -> Response:
    async with _transfers:
        poses = await asyncio.to_thread(material.poses, await examples.get(model, id), most)
        return Response(poses, media_type="application/json")


@router.patch("/examples/{model}/{id}")
async def change_example(model: ModelName, id: ExampleId, change: ExampleChange, examples: TheExamples) -> Example:
    """Give it another class, or trim it. No frame is deleted."""
    return await examples.change(model, id, change)


@router.delete("/examples/{model}/{id}", status_code=204)
async def delete_example(model: ModelName, id: ExampleId, examples: TheExamples) -> None:
    await examples.delete(model, id)


@router.post("/jobs/{model}", status_code=202)
async def start_job(model: ModelName, jobs: TheJobs, job: NewJob | None = None) -> Job:
    """Train on the model's examples as they are now. Only a job that succeeds replaces the model."""
    return await jobs.start(model, job or NewJob())


@router.get("/jobs/{model}")
async def latest_job(model: ModelName, jobs: TheJobs) -> Job:
    return await jobs.latest(model)


@router.delete("/jobs/{model}")
async def cancel_job(model: ModelName, jobs: TheJobs) -> Job:
    return await jobs.cancel(model)
