"""Training jobs. Each model's latest job is a record in the store, which the replica that runs it keeps fresh.

Every change of a record is a compare-and-set. So any replica can cancel a job, or declare its server dead, and the
one that runs it then stops without touching the model.
"""

import asyncio
import hashlib
import logging
import secrets
import time
from contextlib import suppress

from pydantic import JsonValue

from kinecue.errors import KinecueError, TrainingError
from kinecue.labels import is_action
from kinecue.model import Model
from kinecue.protocol import ModelSummary
from kinecue.recipes import method_named
from kinecue_service.errors import ServiceError, StoreError
from kinecue_service.models.catalog import Models
from kinecue_service.store import Store
from kinecue_service.teaching.examples import Examples, fingerprint
from kinecue_service.teaching.material import Stored
from kinecue_service.teaching.schema import MAX_JOB_S, MAX_JOBS, Job, NewJob
from kinecue_service.teaching.trainer import Trainer
from kinecue_service.telemetry import log

_JOBS, _TAUGHT = "jobs", "taught"
_BEAT_S = 0.4
_DEAD_AFTER_S = 8.0
_SERVER_STOPPED = "The server stopped during training. Train again."


class Jobs:
    def __init__(self, store: Store, models: Models, examples: Examples) -> None:
        self._store, self._models, self._examples = store, models, examples
        self._trainer, self._turn, self._starting = Trainer(), asyncio.Lock(), asyncio.Lock()
        self._tasks: dict[str, asyncio.Task[None]] = {}
        """This replica's jobs, by id."""

    async def latest(self, model: str) -> Job:
        if not (job := await self._read(model)):
            raise ServiceError("not_found", f"{model!r} has had no training job.")
        outdated = not job.active and job.examples != fingerprint(await self._examples.of(model))
        return job.model_copy(update={"outdated": outdated})

    def expect(self) -> None:
        """Someone is teaching, so a job will follow. It should not have to wait for its process to start."""
        if not self._tasks:
            self._trainer.stand_by()

    async def start(self, model: str, request: NewJob) -> Job:
        under_way = ServiceError("conflict", f"{model!r} is being trained. Wait for that job, or cancel it.")
        async with self._starting:
            if (earlier := await self._read(model)) and earlier.active:
                raise under_way
            if len(self._tasks) >= MAX_JOBS:
                raise ServiceError("busy", f"This server has its limit of {MAX_JOBS} jobs. Try again.")
            examples = await self._examples.load(model)
            classes = tuple({stored.example.label for stored in examples if is_action(stored.example.label)})
            serving, kept = await self._predecessor(model, request, classes)
            settings = kept | request.settings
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
            if not await self._write(job, earlier):
                raise under_way
            self._tasks[job.id] = task = asyncio.create_task(self._run(job, examples, serving))
            task.add_done_callback(lambda _: self._tasks.pop(job.id))
        return job

    async def cancel(self, model: str) -> Job:
        job = await self.latest(model)
        if not (cancelled := await self._update(job, state="cancelled")):
            raise ServiceError("conflict", "The job has already ended, or is saving its model.")
        return cancelled

    async def close(self) -> None:
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self._trainer.close()

    async def _predecessor(
        self, model: str, request: NewJob, classes: tuple[str, ...]
    ) -> tuple[ModelSummary | None, dict[str, JsonValue]]:
        """The model that the job will replace, and those of its adjustments that still apply."""
        if not (found := await self._models.find(model)):
            return None, {}
        summary, old = found[0], found[1].model
        if not request.replace and await self._store.meta(_TAUGHT, model) != _origin(old):
            cause = f"The model {model!r} was not trained from these examples, and what it knows would be lost"
            raise ServiceError("conflict", f"{cause}. Download it first, then train with `replace`.")
        keys = [
            key for key in old.settings.adjustable if summary.method == request.method and key not in request.settings
        ]
        names = {*keys, *(f"{key}.{label}" for key in keys for label in classes)}
        return summary, {name: value for name, value in old.manifest.settings.items() if name in names}

    async def _run(self, job: Job, examples: list[Stored], serving: ModelSummary | None) -> None:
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
                    return await self._trainer.train(
                        examples, job.method, job.settings, lambda stage, done: news.update(stage=stage, progress=done)
                    )
            except TimeoutError:
                limit = f"{MAX_JOB_S // 60} minutes"
                raise TrainingError(f"Training took over {limit}. Export the examples for `kinecue train`.") from None

    async def _save(self, model: str, data: bytes, serving: ModelSummary | None) -> None:
        if serving is None and await self._models.find(model):
            raise ServiceError("conflict", f"A model {model!r} was uploaded meanwhile, and is kept.")
        await self._models.put(model, data, replacing=serving)
        _, version = await self._models.get(model)
        await self._store.put_blob(_TAUGHT, model, _origin(version.model))

    async def _read(self, model: str) -> Job | None:
        while meta := await self._store.meta(_JOBS, model):
            job = Job.model_validate_json(meta)
            if not job.active or job.id in self._tasks or time.time() - job.updated < _DEAD_AFTER_S:
                return job
            await self._write(job.model_copy(update={"state": "failed", "error": _SERVER_STOPPED}), job)
        return None

    async def _update(self, job: Job, **changes: object) -> Job | None:
        """None if the job has ended. Once it is saving, it is too late to cancel."""
        while (now := await self._read(job.model)) and now.id == job.id and now.active:
            if now.state == "saving" and changes.get("state") == "cancelled":
                break
            if await self._write(changed := now.model_copy(update=changes | {"updated": time.time()}), now):
                return changed
        return None

    async def _write(self, job: Job, replacing: Job | None) -> bool:
        expected = replacing.model_dump_json().encode() if replacing else b""
        return await self._store.put_blob(_JOBS, job.model, job.model_dump_json().encode(), expected=expected)


def _origin(model: Model) -> bytes:
    """Tells one training from another, and stays the same when the model is adjusted."""
    return hashlib.sha256(model.manifest.model_dump_json(exclude={"settings"}).encode()).hexdigest().encode()
