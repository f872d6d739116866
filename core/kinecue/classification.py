"""The answer about one finished clip."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from kinecue.geometry.body import Body
from kinecue.method import Parts
from kinecue.motion import Motion
from kinecue.recording import Recording

FEWEST_FRAMES = 3

_SHORTEST_S = 0.125
_LEAST_MOVEMENT_M = 0.05


class Rank(BaseModel):
    label: str
    confidence: float


class Classification(BaseModel):
    session: str
    body: str = "0"
    label: str | None = None
    confidence: float = 0.0
    ranking: list[Rank] = []
    """Every class, the likeliest first."""
    nearest: str | None = None
    """The name of the nearest example, where the method keeps examples."""
    distance: float | None = None
    """To that example, in the method's own measure."""
    reason: str | None = None
    """Why there is no label."""


class Performer(NamedTuple):
    recording: Recording
    motion: Motion
    refusal: str | None
    """Why the motion cannot be judged."""


def performer(model: Parts, people: Sequence[Recording]) -> Performer:
    """Of the people in one clip, the one who moves most."""
    model = model.for_layout(people[0].layout)
    body = Body(model.settings.joints())
    motions = [Motion.of(person, model.tracker(person.layout)) for person in people]
    movements = [body.movement(motion) if _lasts(motion) else -1.0 for motion in motions]
    chosen = int(np.argmax(movements))
    return Performer(people[chosen], motions[chosen], _refusal(motions[chosen], movements[chosen]))


def classify(model: Parts, clip: Recording | Sequence[Recording]) -> Classification:
    """Of several people in one file, the one who moves most is judged."""
    person, motion, refusal = performer(model, [clip] if isinstance(clip, Recording) else clip)
    answer = Classification(session=person.name, body=person.body, reason=refusal)
    if answer.reason:
        return answer
    scores, answer.nearest, distance = model.judge.judge(motion)
    answer.distance = distance and round(distance, 4)
    answer.ranking = [
        Rank(label=model.classes[index], confidence=round(float(scores[index]), 4))
        for index in (-scores).argsort(kind="stable")
    ]
    answer.label, answer.confidence = answer.ranking[0].label, answer.ranking[0].confidence
    return answer


def _lasts(motion: Motion) -> bool:
    return len(motion.t) >= FEWEST_FRAMES and motion.seconds >= _SHORTEST_S


def _refusal(motion: Motion, movement: float) -> str | None:
    if not len(motion.t):
        return "No frame shows half of the joints that the model needs. Check the tracker and the layout."
    if not _lasts(motion):
        return (
            f"The clip is too short: it must show a body for {FEWEST_FRAMES} frames and {_SHORTEST_S} s, and does so "
            f"for {len(motion.t)} and {motion.seconds:.3f} s. Record the whole action."
        )
    if movement < _LEAST_MOVEMENT_M:
        return f"Nobody moves: no joint covers {_LEAST_MOVEMENT_M * 100:g} cm. Record the whole action."
    return None
