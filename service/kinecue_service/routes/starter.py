"""The starter gestures: how each is done, and their takes as examples of a model of one's own."""

import asyncio
from functools import cache

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from kinecue import starter
from kinecue.protocol import ModelName
from kinecue_service.routes import TheReplica, needs
from kinecue_service.teaching import material
from kinecue_service.teaching.material import Stored
from kinecue_service.teaching.schema import MAX_POSES, Example, Poses

_EVERYDAY_PEOPLE = 2  # One fidgets with each hand.

router = APIRouter(prefix="/v1", tags=["teaching"])


class StarterGesture(BaseModel):
    name: str
    how: str
    demonstration: Poses


class KeptGestures(BaseModel):
    model_config = ConfigDict(extra="forbid")

    gestures: list[str] = Field(min_length=1, max_length=len(starter.GESTURES))


@router.get("/starter", dependencies=[needs("watch", "manage")])
async def list_starter_gestures() -> list[StarterGesture]:
    return await asyncio.to_thread(_gestures)


@router.post("/lessons/{model}/starter", status_code=201, dependencies=[needs("manage")])
async def keep_starter_gestures(model: ModelName, kept: KeptGestures, replica: TheReplica) -> list[Example]:
    """Add their takes, and footage of no action, to the model's examples. Those that it has are left out."""
    replica.jobs.expect()
    return await replica.examples.add_unknown(model, await replica.worker.run(_examples, kept.gestures))


@cache
def _gestures() -> list[StarterGesture]:
    return [
        StarterGesture(name=name, how=how, demonstration=material.drawn(starter.demonstration(name), MAX_POSES))
        for name, how in starter.GESTURES.items()
    ]


def _examples(names: list[str]) -> list[Stored]:
    people = [*starter.takes(names), *map(starter.everyday, range(_EVERYDAY_PEOPLE))]
    return material.from_labelled(people, "starter")
