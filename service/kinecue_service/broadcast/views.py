"""A session's live skeletons, for those who watch."""

import math
from collections.abc import Sequence

from pydantic_core import to_json

from kinecue.layouts import Layout
from kinecue.messages import Transition
from kinecue.recognizer import Answer, Recognizer
from kinecue_service.wire.frames import Parsed

ALL_LABELS, ALL_MEASURES = "labels", "measures"


def view_channel(session: str) -> str:
    """Carries a `protocol.View` for each of the session's frames."""
    return f"views/{session}"


def label_channel(session: str) -> str:
    return f"labels/{session}"


def measures_channel(session: str) -> str:
    return f"measures/{session}"


def view(
    recognizer: Recognizer,
    model: str | None,
    layout: str | Layout,
    frame: Parsed,
    answer: Answer,
    counted: Sequence[Transition],
) -> bytes:
    """A `protocol.View` as JSON."""
    seq, t, joints, _ = frame
    chain, followed = recognizer.chain, recognizer.views()
    bodies = []
    for label in answer.labels:
        body, action = followed.get(label.body), chain.open.get(label.body)
        bodies.append(
            {
                "id": label.body,
                "position": body and body.position,
                "label": label.label,
                "progress": label.progress,
                "joints": [None if math.isnan(joint[0]) else joint for joint in joints[label.body].tolist()],
                "pose": body and body.pose.astype(float).round(3).tolist(),
                "unseen": body.unseen if body else [],
                "confidence": label.confidence,
                "action": action and action.to,
                "scores": body.scores.astype(float).round(3).tolist() if body else [],
                "thresholds": body.thresholds.astype(float).round(3).tolist() if body else [],
            }
        )
    about: dict[str, object] = {"session": chain.session, "seq": seq, "t": t, "model": model, "layout": layout}
    about |= {"warnings": recognizer.monitor.doubts, "repetitions": counted}
    return to_json({"type": "view", **about, "classes": recognizer.model.classes, "bodies": bodies})
