"""Frames in, labels and transitions out. It owns the bodies, the gaps in time and the chain; it does no I/O."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kinecue.arrays import Floats
from kinecue.chain import Chain
from kinecue.errors import FrameError
from kinecue.layouts import Layout
from kinecue.messages import MAX_COORDINATE, Label, Position, Reason, Transition
from kinecue.method import NO_ACTION
from kinecue.recording import Recording, frames
from kinecue.snapshot import SavedBody, Snapshot
from kinecue.tracking import ABSENT, JUMPED, LOST_AFTER_S, Tracker

if TYPE_CHECKING:
    from kinecue.model import Model

MAX_BODIES = 16

_MUTED_S = 0.4  # After a joint jumps back into view, what looks like a movement is not one.
_RENAMED_WITHIN_S = 0.5
_RENAMED_WITHIN_M = 0.2


@dataclass(slots=True)
class Answer:
    """What one frame gave. Its transitions come before its labels."""

    transitions: list[Transition]
    labels: list[Label]
    skipped: list[str]
    """The bodies that were over the limit."""


class BodyView(NamedTuple):
    """One body as of its last frame, for people who watch."""

    position: Position | None
    pose: Floats
    unseen: list[str]
    scores: Floats
    thresholds: Floats


@dataclass(slots=True)
class _Body:
    link: str
    """The id under which its action is in the chain. That is its own, unless the tracker renamed it mid-action."""
    seen: float
    track: Floats
    state: Floats
    muted_until: float | None = None
    pose: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.pose = Tracker.pose(self.track)


class Recognizer:
    def __init__(self, model: "Model", layout: str | Layout, session: str = "", max_bodies: int = MAX_BODIES) -> None:
        self.model = model
        self.chain = Chain(session)
        self._tracker = model.tracker(layout)
        self._shape = (len(self._tracker.layout.joints), 3)
        self._max_bodies = max_bodies
        self._bodies: dict[str, _Body] = {}

    def step(self, joints: ArrayLike | Mapping[str, ArrayLike], t: float) -> Answer:
        """Take the next frame: one body's joints (joints × 3, NaN where unseen), or several bodies' by id."""
        given = joints if isinstance(joints, Mapping) else {"0": joints}
        bodies = {str(name): self._checked(points) for name, points in given.items()}
        if not math.isfinite(t):
            raise FrameError("t must be a finite number of seconds.")
        return self.advance(self.chain.seq + 1, float(t), bodies)

    def advance(self, seq: int, t: float, bodies: Mapping[str, Floats]) -> Answer:
        """`step` for a frame whose numbers are known to be in range, with joints as writable C-ordered float64."""
        chain = self.chain
        if seq <= chain.seq:
            raise FrameError(f"seq must rise, but {seq} follows {chain.seq}.")
        for joints in bodies.values():
            if joints.shape != self._shape:
                layout = self._tracker.layout.name
                raise FrameError(f"joints holds {len(joints)} joints, but the layout {layout} has {self._shape[0]}.")
        went_back = t < chain.t
        chain.seq, chain.t = seq, t
        answer = Answer(self.end("reset") if went_back else [], [], [])
        for body in self._bodies.values():
            if t - body.seen > LOST_AFTER_S:
                self._drop_lost(answer)
                break
        for name, joints in bodies.items():
            self._observe(name, joints, bodies, answer)
        return answer

    def end(self, reason: Reason = "stream_ended") -> list[Transition]:
        """End the open actions and forget the bodies."""
        self._bodies.clear()
        return self.chain.end_all(reason)

    def views(self) -> dict[str, BodyView]:
        tracker, detector = self._tracker, self.model.detector
        return {
            name: BodyView(
                self.position(name), body.pose.copy(), tracker.unseen(body.track), *detector.scores(body.state)
            )
            for name, body in self._bodies.items()
        }

    def position(self, name: str) -> Position | None:
        return self._tracker.position(self._bodies[name].track) if name in self._bodies else None

    def snapshot(self) -> Snapshot:
        bodies = self._bodies.items()
        return Snapshot(
            Chain(self.chain.session, self.chain.seq, self.chain.t, dict(self.chain.open)),
            self.model.digest,
            [SavedBody(name, body.link, body.seen, body.muted_until) for name, body in bodies],
            b"".join(array.data for _, body in bodies for array in (body.track, body.state)),
        )

    def restore(self, snapshot: Snapshot) -> None:
        """Continue from a snapshot. If another model made it, the chain goes on and the bodies' states start afresh."""
        saved = snapshot.chain
        self.chain = Chain(saved.session, saved.seq, saved.t, dict(saved.open))
        self._bodies = {saved.name: self._new_body(saved.link, saved.seen) for saved in snapshot.bodies}
        arrays = [array for body in self._bodies.values() for array in (body.track, body.state)]
        if snapshot.model == self.model.digest and len(snapshot.states) == sum(array.nbytes for array in arrays):
            offset = 0
            for array in arrays:
                array.reshape(-1)[:] = np.frombuffer(snapshot.states, array.dtype, array.size, offset)
                offset += array.nbytes
            for body in snapshot.bodies:
                self._bodies[body.name].muted_until = body.muted_until
        # An action whose body was not saved must still end, which it does once that body is at rest or lost.
        for link in sorted(self.chain.open.keys() - {body.link for body in self._bodies.values()}):
            self._bodies[link] = self._new_body(link, saved.t)

    def _checked(self, points: ArrayLike) -> Floats:
        try:
            joints = np.array(points, np.float64, order="C")
        except (TypeError, ValueError):
            raise FrameError("joints must be an array of numbers, with NaN for a joint that is not seen.") from None
        if joints.shape != self._shape:
            raise FrameError(
                f"joints has the shape {joints.shape}, but {self._tracker.layout.name} needs {self._shape}."
            )
        if not self._tracker.in_range(joints):
            raise FrameError(f"joints holds a coordinate beyond ±{MAX_COORDINATE:g}.")
        return joints

    def _new_body(self, link: str, seen: float) -> _Body:
        return _Body(link, seen, self._tracker.start(), self.model.detector.start())

    def _drop_lost(self, answer: Answer) -> None:
        for name, body in list(self._bodies.items()):
            if self.chain.t - body.seen > LOST_AFTER_S:
                answer.transitions += self.chain.end(body.link, "body_lost", self.position(name))
                del self._bodies[name]

    def _admit(self, name: str, joints: Floats, present: Mapping[str, Floats], answer: Answer) -> _Body | None:
        """The body behind an id that is new: one that has just vanished from the same place, or a newcomer."""
        t = self.chain.t
        newcomer = self._new_body(name, t)
        if self._tracker.follow(newcomer.track, joints, 0.0) == ABSENT:
            return None
        distances = {
            other: self._tracker.distance(newcomer.track, body.track)
            for other, body in self._bodies.items()
            if other not in present and t - body.seen <= _RENAMED_WITHIN_S
        }
        if distances and distances[nearest := min(distances, key=distances.__getitem__)] < _RENAMED_WITHIN_M:
            newcomer = self._bodies.pop(nearest)
        elif len(self._bodies) >= self._max_bodies:
            answer.skipped.append(name)
            return None
        for other, body in self._bodies.items():
            if body.link == name:  # The tracker has given a renamed body's old id to someone else.
                answer.transitions += self.chain.end(name, "body_lost")
                body.link = other
        self._bodies[name] = newcomer
        return newcomer

    def _observe(self, name: str, joints: Floats, present: Mapping[str, Floats], answer: Answer) -> None:
        chain, model = self.chain, self.model
        t = chain.t
        body = self._bodies.get(name) or self._admit(name, joints, present, answer)
        if body is None or (outcome := self._tracker.follow(body.track, joints, t - body.seen)) == ABSENT:
            if name not in answer.skipped:
                answer.labels.append(Label(chain.session, name, chain.seq, t, None, 0.0, None))
            return
        dt, body.seen = t - body.seen, t
        if outcome == JUMPED:
            body.muted_until = t + _MUTED_S
            if body.link not in chain.open:
                body.state, dt = model.detector.start(), 0.0
        best, confidence, progress, action, fired = model.detector.step(body.state, body.pose, dt)
        confidence = round(confidence * 1e4) / 1e4
        if fired and (body.muted_until is None or t > body.muted_until):
            if body.link != name:
                self._finish(name, body, answer)
            answer.transitions.append(chain.begin(name, model.classes[action], confidence, self.position(name)))
        elif (action == NO_ACTION or fired) and body.link in chain.open:
            self._finish(name, body, answer)
        label = None if best == NO_ACTION else model.classes[best]
        share = None if progress < 0 else round(progress * 1e3) / 1e3
        answer.labels.append(Label(chain.session, name, chain.seq, t, label, confidence, share))

    def _finish(self, name: str, body: _Body, answer: Answer) -> None:
        answer.transitions += self.chain.end(body.link, "finished", self.position(name))
        body.link = name


def recognize(model: "Model", people: Sequence[Recording]) -> Iterator[Label | Transition]:
    """What a server would say about the recordings of one file, in order."""
    recognizer = model.recognizer(people[0].layout, people[0].name, max(len(people), MAX_BODIES))
    for seq, t, bodies in frames(people):
        answer = recognizer.advance(seq, t, bodies)
        yield from answer.transitions
        yield from answer.labels
    yield from recognizer.end()
