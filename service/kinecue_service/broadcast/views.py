"""What others may follow of a session, frame by frame: its labels, its measures and its skeletons."""

from msgspec.json import encode

from kinecue.layouts import Layout
from kinecue.recognizer import Answer, Recognizer
from kinecue_service.broadcast.counter import Counter
from kinecue_service.models.catalog import Version
from kinecue_service.store.bus import Bus
from kinecue_service.wire.frames import Parsed
from kinecue_service.wire.messages import view

ALL_LABELS, ALL_MEASURES = "labels", "measures"


def view_channel(session: str) -> str:
    """Carries a `protocol.View` for each of the session's frames."""
    return f"views/{session}"


def label_channel(session: str) -> str:
    return f"labels/{session}"


def measures_channel(session: str) -> str:
    return f"measures/{session}"


class Showing:
    """Publishes for one session, on those of its channels that have a listener."""

    def __init__(self, bus: Bus, session: str, layout: str | Layout, max_bodies: int) -> None:
        self._bus, self._layout, self._max_bodies = bus, layout, max_bodies
        self._labels = ALL_LABELS, label_channel(session)
        self._measures = ALL_MEASURES, measures_channel(session)
        self._views = view_channel(session)
        self.channels = frozenset((*self._labels, *self._measures, self._views))
        self.counting: Counter | None = None
        """It must see every frame, or be dropped by a call of `show` that finds no viewer."""

    def show(self, recognizer: Recognizer, model: str | None, version: Version, frame: Parsed, answer: Answer) -> None:
        bus = self._bus
        for channel in bus.wanted.intersection(self._labels):
            for label in answer.labels:
                bus.publish(channel, encode(label))
        channels = bus.wanted.intersection(self._measures)
        if channels:
            for measures in recognizer.measures():
                for channel in channels:
                    bus.publish(channel, encode(measures))
        if self._views not in bus.wanted:
            self.counting = None
            return
        if not self.counting or self.counting.version is not version:
            self.counting = Counter(version, self._layout, recognizer, self._max_bodies)
        counted = self.counting.closed(frame, answer)
        bus.publish(self._views, view(recognizer, model, self._layout, frame, answer, counted))
