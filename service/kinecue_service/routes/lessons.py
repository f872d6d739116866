"""A model's lesson as the console shows it: its examples, the user's choices, and its latest job, in one answer."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, NonNegativeInt

from kinecue.formats import READABLE
from kinecue.protocol import ModelName
from kinecue_service.routes import TheReplica, needs
from kinecue_service.routes.teaching import FILE_BODY
from kinecue_service.teaching import uploads
from kinecue_service.teaching.examples import fingerprint
from kinecue_service.teaching.plans import Plan, PlanChange, Plans
from kinecue_service.teaching.schema import MAX_FILE_BYTES, MAX_SET_BYTES, ClassName, Example, Job
from kinecue_service.teaching.uploads import ARCHIVE, COMPANIONS, Upload, UploadOptions

router = APIRouter(prefix="/v1", tags=["teaching"], dependencies=[needs("manage")])


class Lesson(BaseModel):
    examples: list[Example]
    plan: Plan
    job: Job | None
    outdated: bool
    """Whether the examples or the plan have changed since that job began."""
    digest: str | None
    """Of the model that serves under this name."""
    foreign: bool
    """Whether that model was made elsewhere, so that a job would replace all that it knows."""


class Formats(BaseModel):
    extensions: list[str]
    companions: list[str]
    """How the names of files end that hold the labels of a recording with the same name."""


@router.get("/formats")
async def list_formats() -> Formats:
    """What can be uploaded to a lesson."""
    return Formats(extensions=[*READABLE, ARCHIVE], companions=list(COMPANIONS))


@router.get("/lessons")
async def list_lessons(replica: TheReplica) -> list[str]:
    """The models that have examples or a plan."""
    return sorted({*await replica.examples.models(), *await Plans(replica.store).models()})


@router.get("/lessons/{model}")
async def show_lesson(model: ModelName, replica: TheReplica) -> Lesson:
    """Any name has one, which may be empty."""
    # The job is read first: once it is done, its model is stored.
    job = await replica.jobs.find(model)
    examples, plan = await replica.examples.of(model), await Plans(replica.store).of(model, job)
    summary, foreign = await replica.jobs.origin(model)
    outdated = job is not None and (job.examples != fingerprint(examples) or not plan.was_followed(job, examples))
    if job:
        job = job.model_copy(update={"outdated": not job.active and job.examples != fingerprint(examples)})
    digest = summary.digest if summary else None
    return Lesson(examples=examples, plan=plan, job=job, outdated=outdated, digest=digest, foreign=foreign)


@router.patch("/lessons/{model}")
async def change_plan(model: ModelName, change: PlanChange, replica: TheReplica) -> Plan:
    """The console gives the plan to the jobs that it starts. A job reads only its own `settings`."""
    return await Plans(replica.store).change(model, change, await replica.jobs.find(model))


@router.delete("/lessons/{model}", status_code=204)
async def delete_lesson(
    model: ModelName, takes: NonNegativeInt, replica: TheReplica, label: ClassName | None = None
) -> None:
    """Delete one gesture, or else all, with their examples. Refused unless those number `takes`. The model stays."""
    await replica.examples.delete_counted(model, label, takes)
    plans = Plans(replica.store)
    if label:
        plan = await plans.change(model, PlanChange(remove=[label]), await replica.jobs.find(model))
        if plan.gestures or await replica.examples.of(model):
            return
    await plans.delete(model)


@router.post("/lessons/{model}/uploads", openapi_extra=FILE_BODY)
async def upload(
    model: ModelName, options: Annotated[UploadOptions, Query()], request: Request, replica: TheReplica
) -> Upload:
    """As `/examples/{model}/files`, but it takes ZIP files too, adds no take twice, and asks rather than refuses."""
    replica.jobs.expect()
    # An export holds all of a model's examples, and a little more for their names.
    limit = MAX_SET_BYTES + 2**20 if options.name.lower().endswith(ARCHIVE) else MAX_FILE_BYTES
    async with replica.bodies.read(request, limit) as body:
        found = await replica.worker.run(uploads.contents, body, options)
    added = await replica.examples.add_unknown(model, found.examples)
    known = len(found.examples) - len(added)
    return Upload(added=added, known=known, problems=found.problems, notes=found.notes, question=found.question)
