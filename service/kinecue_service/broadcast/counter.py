"""Counting a session's repetitions for those who watch it, tired ones included."""

from kinecue.layouts import Layout
from kinecue.messages import Transition
from kinecue.recognizer import Answer, Recognizer
from kinecue_service.models.catalog import Version
from kinecue_service.wire.frames import Parsed

_REPEATED_S = 2.0


class Counter:
    """A second recogniser with the setting `counting`. It lives only while someone watches, and is never saved."""

    def __init__(self, version: Version, layout: str | Layout, followed: Recognizer, max_bodies: int) -> None:
        """`followed` has just answered a frame, and the count goes on from its state."""
        self.version = version
        self._recognizer = None
        self._closed: list[Transition] = []
        if version.counting is not version.model:
            self._recognizer = version.counting.recognizer(layout, followed.chain.session, max_bodies)
            self._recognizer.restore(followed.snapshot())

    def closed(self, frame: Parsed, answer: Answer) -> list[Transition]:
        """The transitions that closed a repetition in the last seconds, since a viewer may miss a view.

        `answer` is the session's own to this frame.
        """
        if self._recognizer and frame.seq > self._recognizer.chain.seq:
            answer = self._recognizer.advance(frame.seq, frame.t, frame.bodies)
        self._closed = [transition for transition in self._closed if 0 <= frame.t - transition.t < _REPEATED_S]
        self._closed += [transition for transition in answer.transitions if transition.from_ is not None]
        return self._closed
