"""Frames in, labels and transitions out. It owns the bodies, the gaps in time and the chain; it does no I/O."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kinecue import measures
from kinecue.arrays import Floats
from kinecue.chain import Chain
from kinecue.errors import FrameError
from kinecue.layouts import Layout
from kinecue.messages import MAX_COORDINATE, Doubt, Label, Measures, Performance, Place, Position, Reason, Transition
from kinecue.method import NO_CLASS, Parts
from kinecue.plausibility import Monitor
from kinecue.recording import Recording, frames
from kinecue.snapshot import SavedBody, Snapshot
from kinecue.tracking import ABSENT, JUMPED, LEAPT, LOST_AFTER_S, Tracker

MAX_BODIES = 16

_RENAMED_WITHIN_S = 0.5
_RENAMED_WITHIN_M = 0.25


@dataclass(slots=True)
class Answer:
    """What one frame gave. Its transitions come before its labels."""

    transitions: list[Transition]
    labels: list[Label]
    skipped: list[str]
    """The bodies that were over the limit."""
    warnings: Sequence[Doubt] = ()
    """Given when the frames are found to look wrong, and now and then while they still do."""


class BodyView(NamedTuple):
    """One body as of its last frame, for people who watch."""

    position: Position | None
    pose: Floats
    unseen: list[str]
    scores: Floats
    thresholds: Floats


@dataclass(slots=True)
class _Body:
    link: str | None
    """The id under which its open action is in the chain. That is its own, unless the tracker has renamed it since."""
    seen: float
    track: Floats
    state: Floats
    unseen: int = 0
    measured: Floats | None = None
    measured_at: float = 0.0
    """The state of its measures, which exists only once they have been asked for, and the time of their last pose."""
    pose: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.pose = Tracker.pose(self.track)


class Recognizer:
    def __init__(self, model: Parts, layout: str | Layout, session: str = "", max_bodies: int = MAX_BODIES) -> None:
        self.model = model = model.for_layout(layout)
        self.model.detector.start()  # A model for clips only refuses here, and not at the first body.
        self.chain = Chain(session)
        self._tracker = model.tracker(layout)
        self.monitor = Monitor(self._tracker.layout, session)
        self._shape = (len(self._tracker.layout.joints), 3)
        self._max_bodies = max_bodies
        self._bodies: dict[str, _Body] = {}
        self._places: Mapping[str, Place] | None = None

    def step(
        self, joints: ArrayLike | Mapping[str, ArrayLike], t: float, places: Mapping[str, Place] | None = None
    ) -> Answer:
        """Take the next frame: one body's joints (joints × 3, NaN where unseen), or several bodies' by id.

        A layout without depth also takes joints × 2. `places` gives by id where the bodies are in the picture, for a
        layout that cannot tell.
        """
        given = joints if isinstance(joints, Mapping) else {"0": joints}
        bodies = {str(name): self._checked(points) for name, points in given.items()}
        if not math.isfinite(t):
            raise FrameError("t must be a finite number of seconds.")
        return self.advance(self.chain.seq + 1, float(t), bodies, places)

    def advance(
        self, seq: int, t: float, bodies: Mapping[str, Floats], places: Mapping[str, Place] | None = None
    ) -> Answer:
        """`step` for a frame whose numbers are known to be in range, with joints as writable C-ordered float64."""
        chain = self.chain
        if seq <= chain.seq:
            raise FrameError(f"seq must rise, but {seq} follows {chain.seq}.")
        for joints in bodies.values():
            if joints.shape != self._shape:
                layout = self._tracker.layout.name
                raise FrameError(f"joints holds {len(joints)} joints, but the layout {layout} has {self._shape[0]}.")
        went_back = t < chain.t
        chain.seq, chain.t, self._places = seq, t, places
        answer = Answer(self.end("reset") if went_back else [], [], [])
        if self.monitor.skipping:
            self.monitor.skipping -= 1
        else:
            answer.warnings = self.monitor.see(t, bodies)
        for body in self._bodies.values():
            if t - body.seen > LOST_AFTER_S:
                self._drop_lost(answer)
                break
        for name, joints in bodies.items():
            self._observe(name, joints, bodies, answer)
        return answer

    def end(self, reason: Reason = "stream_ended") -> list[Transition]:
        """End the open actions and forget the bodies."""
        ends = self.interrupt(reason)
        self._bodies.clear()
        return ends

    def interrupt(self, reason: Reason) -> list[Transition]:
        """End the open actions. The bodies keep their states, so a performance that goes on does not fire again."""
        bodies, ends = {body.link: body for body in self._bodies.values()}, []
        for link in list(self.chain.open):
            ends += self.chain.end(link, reason, None, self._performance(bodies[link]) if link in bodies else None)
        return ends

    def views(self) -> dict[str, BodyView]:
        tracker, detector = self._tracker, self.model.detector
        return {
            name: BodyView(
                self.position(name), body.pose.copy(), tracker.unseen(body.track), *detector.scores(body.state)
            )
            for name, body in self._bodies.items()
        }

    def measures(self) -> list[Measures]:
        """Of each body that was present in the last frame. Ask after every frame, so that they can be smoothed."""
        chain, found = self.chain, []
        for name, body in self._bodies.items():
            size = self._tracker.size(body.track)
            if body.seen != chain.t or not size:
                continue
            if body.measured is None or chain.t - body.measured_at > LOST_AFTER_S:
                body.measured, body.measured_at = measures.start(), chain.t
            measures.update(
                body.measured, body.pose, body.unseen, size, chain.t - body.measured_at, self._tracker.depth
            )
            body.measured_at = chain.t
            found.append(measures.message(body.measured, chain.session, name, chain.seq, chain.t))
        return found

    def position(self, name: str) -> Position | None:
        return self._tracker.position(self._bodies[name].track) if name in self._bodies else None

    def place(self, name: str) -> Place | None:
        """Where the last frame said that the body is in the picture, or else where its joints show that it is."""
        if self._places and name in self._places:
            return self._places[name]
        return self._tracker.place(self._bodies[name].track) if name in self._bodies else None

    def snapshot(self) -> Snapshot:
        bodies = self._bodies.items()
        return Snapshot(
            Chain(self.chain.session, self.chain.seq, self.chain.t, dict(self.chain.open)),
            self.model.digest,
            [SavedBody(name, body.link, body.seen) for name, body in bodies],
            b"".join(array.data for _, body in bodies for array in (body.track, body.state)),
            self.model.lineage,
        )

    def restore(self, snapshot: Snapshot) -> None:
        """Continue from a snapshot. If another model made it, the chain goes on and the bodies' states start afresh.

        A model that differs only in adjustable settings counts as the same.
        """
        saved = snapshot.chain
        self.chain = Chain(saved.session, saved.seq, saved.t, dict(saved.open))
        self._bodies = {
            body.name: self._new_body(body.seen, body.link if body.link in saved.open else None)
            for body in snapshot.bodies
        }
        if snapshot.states and snapshot.bodies:
            self._restore_states(snapshot)
        # An action whose body was not saved must still end, which it does once that body is at rest or lost.
        for link in sorted(self.chain.open.keys() - {body.link for body in self._bodies.values()}):
            self._bodies.setdefault(link, self._new_body(saved.t)).link = link

    def _restore_states(self, snapshot: Snapshot) -> None:
        current = bool(snapshot.lineage)  # Otherwise it was saved while models had format 1.
        ours = snapshot.lineage == self.model.lineage if current else snapshot.model == self.model.digest
        if not ours:
            return
        size, excess = divmod(len(snapshot.states), len(self._bodies))
        for index, body in enumerate(self._bodies.values()):
            count, odd = divmod(size - body.track.nbytes, body.state.itemsize)
            if excess or odd or count < 0 or (current and count != body.state.size):
                return
            track = np.frombuffer(snapshot.states, body.track.dtype, body.track.size, index * size)
            state = np.frombuffer(snapshot.states, body.state.dtype, count, index * size + body.track.nbytes)
            if not current:  # That form had no checksum. An infinity may stand only where a fresh state has one.
                state = self.model.detector.upgraded(state)
                if not ((np.abs(state) < MAX_COORDINATE**2) | (np.isinf(body.state) & (state == body.state))).all():
                    continue
            body.track.reshape(-1)[:] = track
            body.state[:] = state

    def _checked(self, points: ArrayLike) -> Floats:
        try:
            joints = np.array(points, np.float64, order="C")
        except (TypeError, ValueError):
            raise FrameError("joints must be an array of numbers, with NaN for a joint that is not seen.") from None
        if joints.shape == (self._shape[0], 2) and not self._tracker.layout.depth:
            joints = np.column_stack([joints, np.zeros(len(joints))])
        if joints.shape != self._shape:
            raise FrameError(
                f"joints has the shape {joints.shape}, but {self._tracker.layout.name} needs {self._shape}."
            )
        if not self._tracker.in_range(joints):
            raise FrameError(f"joints holds a coordinate beyond ±{MAX_COORDINATE:g}.")
        return joints

    def _new_body(self, seen: float, link: str | None = None) -> _Body:
        return _Body(link, seen, self._tracker.start(), self.model.detector.start())

    def _drop_lost(self, answer: Answer) -> None:
        for name, body in list(self._bodies.items()):
            if self.chain.t - body.seen > LOST_AFTER_S:
                self._finish(name, body, answer, "body_lost")
                del self._bodies[name]

    def _admit(self, name: str, joints: Floats, present: Mapping[str, Floats], answer: Answer) -> _Body | None:
        """The body behind an id that is new: one that has just vanished from the same place, or a newcomer."""
        newcomer = self._new_body(self.chain.t)
        if self._tracker.follow(newcomer.track, joints, 0.0)[0] == ABSENT:
            return None
        former = self._nearest(newcomer, [other for other in self._bodies if other not in present])
        if former is not None:
            newcomer = self._bodies.pop(former)
        elif len(self._bodies) >= self._max_bodies:
            answer.skipped.append(name)
            return None
        self._bodies[name] = newcomer
        return newcomer

    def _reclaim(self, name: str, joints: Floats) -> _Body:
        """The body behind an id that has leapt. If another was just there, the tracker has exchanged their ids."""
        bodies, sighted = self._bodies, self._new_body(self.chain.t)
        self._tracker.follow(sighted.track, joints, 0.0)
        other = self._nearest(
            sighted, [other for other, body in bodies.items() if other != name and body.seen < sighted.seen]
        )
        if other is not None:
            bodies[name], bodies[other] = bodies[other], bodies[name]
        return bodies[name]

    def _nearest(self, sighted: _Body, names: list[str]) -> str | None:
        """Which of these bodies was in the same place a moment ago, if any."""
        distances = {
            name: self._tracker.distance(sighted.track, self._bodies[name].track)
            for name in names
            if sighted.seen - self._bodies[name].seen <= _RENAMED_WITHIN_S
        }
        nearest = min(distances, key=distances.__getitem__, default=None)
        return nearest if nearest is not None and distances[nearest] < _RENAMED_WITHIN_M else None

    def _observe(self, name: str, joints: Floats, present: Mapping[str, Floats], answer: Answer) -> None:
        chain, model, follow = self.chain, self.model, self._tracker.follow
        t = chain.t
        body = self._bodies.get(name) or self._admit(name, joints, present, answer)
        outcome, unseen = follow(body.track, joints, t - body.seen, False) if body else (ABSENT, 0)
        if outcome == LEAPT:
            body = self._reclaim(name, joints)
            outcome, unseen = follow(body.track, joints, t - body.seen, True)
        if body is None or outcome == ABSENT:
            if name not in answer.skipped:
                answer.labels.append(Label(chain.session, name, chain.seq, t, None, 0.0, None))
            return
        dt, body.seen, body.unseen = t - body.seen, t, unseen
        if outcome == JUMPED and body.link not in chain.open:  # What would look like a movement was not one.
            body.state, dt = model.detector.start(), 0.0
        best, confidence, progress, action, fired = model.detector.step(body.state, body.pose, unseen, dt)
        confidence = round(confidence * 1e4) / 1e4
        if fired:
            self._begin(name, body, model.classes[action], confidence, answer)
        elif action == NO_CLASS and body.link is not None:
            self._finish(name, body, answer)
        label = None if best == NO_CLASS else model.classes[best]
        share = None if progress < 0 else round(progress * 1e3) / 1e3
        answer.labels.append(Label(chain.session, name, chain.seq, t, label, confidence, share))

    def _begin(self, name: str, body: _Body, label: str, confidence: float, answer: Answer) -> None:
        if body.link != name:
            self._finish(name, body, answer, previous=True)
            for other, holder in self._bodies.items():
                if holder.link == name:  # It had this id when its own action began.
                    self._finish(other, holder, answer)
        closed = self._performance(body, previous=True) if name in self.chain.open else None
        body.link = name
        answer.transitions.append(
            self.chain.begin(name, label, confidence, self.position(name), closed, self.place(name))
        )

    def _finish(
        self, name: str, body: _Body, answer: Answer, reason: Reason = "finished", previous: bool = False
    ) -> None:
        if body.link is not None:
            answer.transitions += self.chain.end(
                body.link, reason, self.position(name), self._performance(body, previous), self.place(name)
            )
        body.link = None

    def _performance(self, body: _Body, previous: bool = False) -> Performance | None:
        measured = self.model.detector.performance(body.state, previous)
        if measured is None:
            return None
        began, ended = round(body.seen - measured.began_ago, 3), round(body.seen - measured.ended_ago, 3)
        return Performance(began=began, ended=ended, similarity=round(measured.similarity, 4))


def recognize(model: Parts, people: Sequence[Recording]) -> Iterator[Label | Transition]:
    """The labels and transitions that a server would send for the recordings of one file, in order."""
    recognizer = Recognizer(model, people[0].layout, people[0].name, max(len(people), MAX_BODIES))
    for seq, t, bodies in frames(people):
        answer = recognizer.advance(seq, t, bodies)
        yield from answer.transitions
        yield from answer.labels
    yield from recognizer.end()
