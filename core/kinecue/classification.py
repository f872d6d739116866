"""The answer about one finished clip."""

from typing import TYPE_CHECKING

from pydantic import BaseModel

from kinecue.motion import Motion
from kinecue.recording import Recording

if TYPE_CHECKING:
    from kinecue.model import Model

FEWEST_FRAMES = 3


class Rank(BaseModel):
    label: str
    confidence: float


class Classification(BaseModel):
    session: str
    label: str | None = None
    confidence: float = 0.0
    ranking: list[Rank] = []
    """Every class, the likeliest first."""
    nearest: str | None = None
    distance: float | None = None
    reason: str | None = None
    """Why there is no label."""


def classify(model: "Model", clip: Recording) -> Classification:
    motion = Motion.of(clip, model.tracker(clip.layout))
    if len(motion.t) < FEWEST_FRAMES or not motion.seconds:
        return Classification(session=clip.name, reason=f"A body is seen in fewer than {FEWEST_FRAMES} frames.")
    scores, nearest, distance = model.judge.judge(motion)
    ranking = [
        Rank(label=model.classes[index], confidence=round(float(scores[index]), 4))
        for index in (-scores).argsort(kind="stable")
    ]
    return Classification(session=clip.name, **dict(ranking[0]), ranking=ranking, nearest=nearest, distance=distance)
