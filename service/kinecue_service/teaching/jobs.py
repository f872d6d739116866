"""Training jobs. Each model's latest job is a record in the store, which the replica that runs it keeps fresh.

Every change of a record is a compare-and-set. So any replica can cancel a job, or declare its server dead, and the
one that runs it then stops without touching the model.
"""

import asyncio
import hashlib
import io
import logging
import secrets
import time
import zipfile
from contextlib import suppress

from pydantic import JsonValue
from pydantic_core import from_json, to_json

from kinecue.errors import KinecueError, ModelError, TrainingError
from kinecue.labels import is_action
from kinecue.model import Model
from kinecue.protocol import ModelSummary
from kinecue.recipes import method_named
from kinecue_service.errors import ServiceError, StoreError
from kinecue_service.models.catalog import Models
from kinecue_service.processes import Child
from kinecue_service.store import Store
from kinecue_service.store.records import parse
from kinecue_service.teaching.examples import Examples, fingerprint
from kinecue_service.teaching.material import Stored
from kinecue_service.teaching.schema import MAX_JOB_S, MAX_JOBS, Job, NewJob
from kinecue_service.teaching.trainer import load_kernels, train_on
from kinecue_service.telemetry import log

_JOBS, _TAUGHT = "jobs", "taught"
_LINEAGE = b"lineage "
_BEAT_S = 0.4
_DEAD_AFTER_S = 8.0
_SERVER_STOPPED = "The server stopped during training. Train again."


class Jobs:
    def __init__(self, store: Store, models: Models, examples: Examples) -> None:
        self._store, self._models, self._examples = store, models, examples
        self._trainer, self._turn, self._starting = Child(load_kernels), asyncio.Lock(), asyncio.Lock()
        self._tasks: dict[str, asyncio.Task[None]] = {}
        """This replica's jobs, by id."""

    async def find(self, model: str) -> Job | None:
        job, _ = await self._read(model)
        return job

    async def origin(self, model: str) -> tuple[ModelSummary | None, bool]:
        """The model that serves under this name, and whether it was made elsewhere than from these examples."""
        summary, serving = await self._serving(model)
        return summary, serving is not None and await self._store.meta(_TAUGHT, model) != _mark(serving)

    async def latest(self, model: str) -> Job:
        job = await self.find(model)
        if not job:
            raise ServiceError("not_found", f"{model!r} has had no training job.")
        outdated = not job.active and job.examples != fingerprint(await self._examples.of(model))
        return job.model_copy(update={"outdated": outdated})

    def expect(self) -> None:
        """Someone is teaching, so a job will follow. It should not have to wait for its process to start."""
        self._trainer.stand_by()

    async def upgrade(self) -> None:
        """In the first form of the store, a taught model was known by a hash of its manifest."""
        for model, mark in (await self._store.blobs(_TAUGHT)).items():
            if mark.startswith(_LINEAGE):
                continue
            with suppress(ModelError):
                found = await self._models.find(model)
                taught = _mark(found[1].model) if found and _first_mark(found[1].data) == mark else b""
                await self._store.put_blob(_TAUGHT, model, taught, expected=mark)

    async def start(self, model: str, request: NewJob) -> Job:
        under_way = ServiceError("conflict", f"{model!r} is being trained. Wait for that job, or cancel it.")
        async with self._starting:
            earlier, meta = await self._read(model)
            if earlier and earlier.active:
                raise under_way
            if len(self._tasks) >= MAX_JOBS:
                raise ServiceError("busy", f"This server has its limit of {MAX_JOBS} jobs. Try again.")
            examples = await self._examples.load(model)
            classes = tuple({stored.example.label for stored in examples if is_action(stored.example.label)})
            serving = await self._predecessor(model, request)
            kept = _dials(serving, classes) if serving and serving.manifest.method == request.method else {}
            settings = {key: value for key, value in kept.items() if key.partition(".")[0] not in request.settings}
            settings |= request.settings
            method_named(request.method).settings.parse(settings).check_classes(classes)
            job = Job(
                id=secrets.token_hex(8),
                model=model,
                method=request.method,
                settings=settings,
                examples=fingerprint([stored.example for stored in examples]),
                created=time.time(),
                updated=time.time(),
            )
            if not await self._write(job, meta):
                raise under_way
            self._tasks[job.id] = task = asyncio.create_task(self._run(job, examples, serving))
            task.add_done_callback(lambda _: self._tasks.pop(job.id))
        return job

    async def cancel(self, model: str) -> Job:
        job = await self.latest(model)
        cancelled = await self._update(job, state="cancelled")
        if not cancelled:
            raise ServiceError("conflict", "The job has already ended, or is saving its model.")
        return cancelled

    async def close(self) -> None:
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self._trainer.close()

    async def _predecessor(self, model: str, request: NewJob) -> Model | None:
        """The model that the job will replace."""
        serving = (await self._serving(model))[1]
        if serving and not request.replace and await self._store.meta(_TAUGHT, model) != _mark(serving):
            cause = f"The model {model!r} was not trained from these examples, and what it knows would be lost"
            raise ServiceError("conflict", f"{cause}. Download it first, then train with `replace`.")
        return serving

    async def _serving(self, model: str) -> tuple[ModelSummary | None, Model | None]:
        """One that is damaged counts as none."""
        with suppress(ModelError):
            found = await self._models.find(model)
            if found:
                return found[0], found[1].model
        return None, None

    async def _run(self, job: Job, examples: list[Stored], serving: Model | None) -> None:
        news: dict[str, object] = {}
        training = asyncio.create_task(self._train(job, examples, news))
        error: str | None = _SERVER_STOPPED
        try:
            while not (await asyncio.wait([training], timeout=_BEAT_S))[0]:
                with suppress(StoreError):
                    if not await self._update(job, **news):
                        return
            data = training.result()
            if await self._update(job, state="saving", stage="Saving the model", progress=1):
                await self._save(job.model, data, serving)
                error = None
        except KinecueError as failure:
            error = str(failure)
        finally:
            training.cancel()
            with suppress(StoreError):
                ended = await self._update(job, state="failed" if error else "done", error=error)
                state = ended.state if ended else "cancelled"
                log(
                    "Training ended",
                    logging.WARNING if state == "failed" else logging.INFO,
                    model=job.model,
                    state=state,
                )

    async def _train(self, job: Job, examples: list[Stored], news: dict[str, object]) -> bytes:
        async with self._turn:
            news.update(state="running", stage="Starting")
            try:
                async with asyncio.timeout(MAX_JOB_S):
                    return await self._trainer.run(
                        train_on,
                        job.method,
                        job.settings,
                        *examples,
                        progress=lambda stage, done: news.update(stage=stage, progress=done),
                    )
            except TimeoutError:
                limit = f"{MAX_JOB_S // 60} minutes"
                raise TrainingError(f"Training took over {limit}. Export the examples for `kinecue train`.") from None

    async def _save(self, model: str, data: bytes, before: Model | None) -> None:
        """Replace the model that was serving when the job began. The dials that were turned since then carry over."""
        trained = await asyncio.to_thread(Model.from_bytes, data)
        while True:
            summary, serving = await self._serving(model)
            if (serving and serving.lineage) != (before and before.lineage):
                fate = "uploaded meanwhile, and is kept" if serving else "deleted meanwhile"
                raise ServiceError("conflict", f"A model {model!r} was {fate}.")
            turned = _turned(before, serving, trained) if serving and before else None
            if turned:
                data = await asyncio.to_thread(trained.adjusted(turned).to_bytes)
            try:
                await self._models.put(model, data, replacing=summary)
                break
            except ServiceError as error:
                if error.error.code != "conflict" or summary == (await self._serving(model))[0]:
                    raise
        await self._store.put_blob(_TAUGHT, model, await asyncio.to_thread(_mark, trained))

    async def _read(self, model: str) -> tuple[Job | None, bytes]:
        """The job, unless there is none or it is damaged, and its record as it stands."""
        while meta := await self._store.meta(_JOBS, model):
            job = parse(Job, "job", model, meta)
            if job and job.model != model:
                job = None
            if not job or not job.active or job.id in self._tasks or abs(time.time() - job.updated) < _DEAD_AFTER_S:
                return job, meta
            await self._write(job.model_copy(update={"state": "failed", "error": _SERVER_STOPPED}), meta)
        return None, b""

    async def _update(self, job: Job, **changes: object) -> Job | None:
        """None if the job has ended. Once it is saving, it is too late to cancel."""
        while True:
            now, meta = await self._read(job.model)
            if not (now and now.id == job.id and now.active):
                return None
            if now.state == "saving" and changes.get("state") == "cancelled":
                return None
            changed = now.model_copy(update=changes | {"updated": time.time()})
            if await self._write(changed, meta):
                return changed

    async def _write(self, job: Job, replacing: bytes) -> bool:
        return await self._store.put_blob(_JOBS, job.model, job.model_dump_json().encode(), expected=replacing)


def _dials(model: Model, classes: tuple[str, ...]) -> dict[str, JsonValue]:
    """Its adjustable settings: for all classes, and for each of these."""
    names = {name for key in model.settings.adjustable for name in (key, *(f"{key}.{label}" for label in classes))}
    return {name: value for name, value in model.settings.model_dump(mode="json").items() if name in names}


def _turned(before: Model, after: Model, trained: Model) -> dict[str, JsonValue]:
    """Each dial that differs between two settings of one model, with all its values that apply to `trained`."""
    old, new = _dials(before, trained.classes), _dials(after, trained.classes)
    dials = {name.partition(".")[0] for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
    dials &= set(trained.settings.adjustable)
    return {name: value for name, value in new.items() if name.partition(".")[0] in dials}


def _mark(model: Model) -> bytes:
    """Tells one training from another, and stays the same when the model is adjusted."""
    return _LINEAGE + model.lineage.encode()


def _first_mark(data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        manifest = from_json(archive.read("manifest.json"))
    del manifest["settings"], manifest["sections"]
    return hashlib.sha256(to_json(manifest)).hexdigest().encode()
