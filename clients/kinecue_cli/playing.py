"""A sensor's frames through a recogniser to the keys, in one process."""

from collections.abc import Sequence

import numpy as np

from kinecue.layouts import Layout
from kinecue.messages import Transition
from kinecue.model import Model
from kinecue.recognizer import Answer
from kinecue_client.capture import Frame
from kinecue_client.keys import Binding, Controls, Keyboard
from kinecue_client.keys.players import rightwards


class Play:
    def __init__(self, model: Model, layout: Layout, bindings: Sequence[Binding], keyboard: Keyboard) -> None:
        self._layout = layout
        self._recognizer = model.recognizer(layout, session="play")
        self._controls = Controls(bindings, keyboard)
        self.in_view: dict[str, str | None] = {}
        """The bodies of the last frame, each with its side if it has one."""

    def step(self, frame: Frame) -> Answer:
        controls = self._controls
        answer = self._recognizer.step(frame.bodies, frame.t, frame.places)
        present = [body for body, joints in frame.bodies.items() if not np.isnan(joints).all()]
        controls.see(frame.t, {body: self._rightwards(body, frame) for body in present})
        for transition in answer.transitions:
            controls.transition(transition)
        if controls.needs_measures:
            for measures in self._recognizer.measures():
                controls.measures(measures)
        self.in_view = {body: controls.players.side(body) for body in present}
        return answer

    def end(self) -> list[Transition]:
        self._controls.release_all()
        return self._recognizer.end()

    def _rightwards(self, body: str, frame: Frame) -> float:
        position, place = self._recognizer.position(body), self._recognizer.place(body)
        if self._layout.travel and not (position or place):  # Pixels, whose order is known, but not their middle.
            x = self._layout.skeleton(frame.bodies[body])[:, 0]
            return float(np.nansum(x) / max(np.isfinite(x).sum(), 1))
        return rightwards(position, place, mirrored=self._layout.scale[0] > 0)
