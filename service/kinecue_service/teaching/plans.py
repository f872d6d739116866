"""What a user has chosen for a model's next training. It is kept in the store, so every page and reload agrees."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from kinecue.labels import is_action
from kinecue_service.errors import ServiceError
from kinecue_service.store import Store
from kinecue_service.store.records import parse
from kinecue_service.teaching.schema import MAX_SETS, ClassName, Example, Job

MAX_GESTURES = 256

_PLANS = "plans"

Reads = Literal["whole", "upper"]


class Plan(BaseModel):
    gestures: list[str] = []
    """The gestures that have been named, in order. They need no examples yet."""
    mirror: list[str] = []
    """Those whose mirror image counts too."""
    body: Reads = "whole"

    @classmethod
    def of(cls, job: Job) -> "Plan":
        """The choices that a job was given."""
        mirror = job.settings.get("mirror") or []
        # As in `--set`, the names may be one text with commas.
        names = mirror if isinstance(mirror, list) else str(mirror).split(",")
        body: Reads = "upper" if job.settings.get("body") == "upper" else "whole"
        return cls(mirror=[str(name).strip() for name in names], body=body)

    def was_followed(self, job: Job, examples: list[Example]) -> bool:
        """Whether a job had these choices. A gesture without examples makes no difference."""
        given, taught = Plan.of(job), {example.label for example in examples}
        return given.body == self.body and taught.intersection(given.mirror) == taught.intersection(self.mirror)


class PlanChange(BaseModel):
    """Only what is given changes, so that two pages do not undo each other's choices."""

    model_config = ConfigDict(extra="forbid")

    add: list[ClassName] = Field([], max_length=MAX_GESTURES)
    remove: list[ClassName] = Field([], max_length=MAX_GESTURES)
    mirror: dict[ClassName, bool] = Field({}, max_length=MAX_GESTURES)
    body: Reads | None = None

    def applied_to(self, plan: Plan) -> Plan:
        def kept(names: list[str]) -> list[str]:
            return [name for name in dict.fromkeys(names) if is_action(name) and name not in self.remove]

        mirrored = dict.fromkeys(plan.mirror, True) | self.mirror
        gestures = kept([*plan.gestures, *self.add])
        mirror = kept([name for name, wanted in mirrored.items() if wanted])
        if max(len(gestures), len(mirror)) > MAX_GESTURES:
            raise ServiceError("conflict", f"A model has at most {MAX_GESTURES} gestures here. Delete some.")
        return Plan(gestures=gestures, mirror=mirror, body=self.body or plan.body)


class Plans:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def models(self) -> list[str]:
        return sorted(await self._store.blobs(_PLANS))

    async def of(self, model: str, job: Job | None) -> Plan:
        """Until something is chosen, the choices are those of the model's latest job."""
        return _plan(model, await self._store.meta(_PLANS, model), job)

    async def change(self, model: str, change: PlanChange, job: Job | None) -> Plan:
        while True:
            meta = await self._store.meta(_PLANS, model)
            if not meta and len(await self.models()) >= MAX_SETS:
                raise ServiceError("conflict", f"At most {MAX_SETS} models can be taught here. Delete one's takes.")
            plan = change.applied_to(_plan(model, meta, job))
            if await self._store.put_blob(_PLANS, model, plan.model_dump_json().encode(), expected=meta or b""):
                return plan

    async def delete(self, model: str) -> None:
        await self._store.delete_blob(_PLANS, model)


def _plan(model: str, meta: bytes | None, job: Job | None) -> Plan:
    stored = parse(Plan, "plan", model, meta) if meta else None
    return stored or (Plan.of(job) if job else Plan())
