"""What the server sends, as bytes. Each message is built from its one definition in `kinecue.protocol`."""

import math
import time
from collections.abc import Sequence

from pydantic import BaseModel

from kinecue.layouts import Layout
from kinecue.messages import Transition
from kinecue.protocol import BodyPicture, SentEvent, Subscribed, View
from kinecue.recognizer import Answer, Recognizer
from kinecue_service.wire.frames import Parsed


def encode(message: BaseModel) -> bytes:
    return message.__pydantic_serializer__.to_json(message, by_alias=True)


def clock() -> float:
    """The reading that messages carry. It never steps, and has a meaning only within one connection."""
    return round(time.monotonic(), 4)


def subscribed(cursor: str, open_actions: list[Transition] | None) -> bytes:
    """Recovered, unless the open actions are given."""
    message = Subscribed(recovered=open_actions is None, cursor=cursor, open=open_actions, clock=clock())
    return message.model_dump_json(exclude={"open"} if message.recovered else None).encode()


def event(transition: Transition, cursor: str, captured: float, replayed: bool) -> bytes:
    age = round(max(time.time() - captured, 0), 4)
    return encode(SentEvent(**vars(transition), cursor=cursor, replayed=replayed, age=age, clock=clock()))


def view(
    recognizer: Recognizer,
    model: str | None,
    layout: str | Layout,
    frame: Parsed,
    answer: Answer,
    counted: Sequence[Transition],
) -> bytes:
    chain, followed = recognizer.chain, recognizer.views()
    bodies = []
    for label in answer.labels:
        body, action = followed.get(label.body), chain.open.get(label.body)
        bodies.append(
            BodyPicture(
                id=label.body,
                position=recognizer.position(label.body),
                place=recognizer.place(label.body),
                label=label.label,
                progress=label.progress,
                joints=[None if math.isnan(joint[0]) else joint for joint in frame.bodies[label.body].tolist()],
                pose=body.pose.astype(float).round(3).tolist() if body else None,
                unseen=body.unseen if body else [],
                confidence=label.confidence,
                action=action.to if action else None,
                scores=body.scores.astype(float).round(3).tolist() if body else [],
                thresholds=body.thresholds.astype(float).round(3).tolist() if body else [],
            )
        )
    message = View(
        session=chain.session,
        seq=frame.seq,
        t=frame.t,
        model=model,
        layout=layout,
        classes=list(recognizer.model.classes),
        bodies=bodies,
        warnings=recognizer.monitor.doubts,
        repetitions=list(counted),
    )
    return encode(message)
