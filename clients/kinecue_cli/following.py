"""A server's sessions to the keys, for `watch`."""

import time
from collections.abc import Sequence

from kinecue.messages import Measures
from kinecue.protocol import Event
from kinecue_client import Subscriber
from kinecue_client.keys import Binding, Controls, Keyboard
from kinecue_client.keys.players import rightwards

SILENT_AFTER_S = 1.5
_STATUS_LAG_S = 1.0  # A body that has just been heard of may be missing from the status for this long.


class SessionKeys:
    """Presses keys for the named sessions only, and for no start that is replayed or older than `max_age`."""

    def __init__(
        self, sessions: Sequence[str], bindings: Sequence[Binding], keyboard: Keyboard, max_age: float
    ) -> None:
        self._controls = {session: Controls(bindings, keyboard) for session in sessions}
        self._max_age = max_age
        self._heard: dict[str, dict[str, tuple[float, float]]] = {session: {} for session in sessions}
        """By session and body, the time and the `rightwards` of its last start."""

    @property
    def needs_measures(self) -> bool:
        return any(controls.needs_measures for controls in self._controls.values())

    def event(self, event: Event, events: Subscriber) -> None:
        fresh = not event.replayed and event.age <= self._max_age
        if event.to is not None and fresh:
            mirrored = _is_mirrored(events, event.session)
            self._heard[event.session][event.body] = time.monotonic(), rightwards(event.position, event.place, mirrored)
            self.update(events)
        self._controls[event.session].transition(event, fresh)

    def measures(self, measures: Measures) -> None:
        controls = self._controls[measures.session]
        if measures.body in controls.in_view:
            controls.measures(measures)

    def update(self, events: Subscriber) -> None:
        """Call it several times a second: held keys come up unless their session is known to be streaming."""
        now = time.monotonic()
        statuses = {status.session: status for status in events.status.sessions} if events.status else {}
        for session, controls in self._controls.items():
            heard = {body: at for body, at in self._heard[session].items() if now - at[0] <= _STATUS_LAG_S}
            self._heard[session] = heard
            bodies = {body: x for body, (_, x) in heard.items()}
            if session in statuses and events.silence(session) < SILENT_AFTER_S:
                mirrored = _is_mirrored(events, session)
                bodies |= {
                    body.id: rightwards(body.position, body.place, mirrored) for body in statuses[session].bodies
                }
            if events.connected and bodies:
                controls.see(now, bodies)
            elif not events.connected or session in statuses:
                controls.release_all()

    def release_all(self) -> None:
        for controls in self._controls.values():
            controls.release_all()


def _is_mirrored(events: Subscriber, session: str) -> bool:
    statuses = events.status.sessions if events.status else []
    return any(status.session == session and status.layout.count("+mirrored") % 2 for status in statuses)
