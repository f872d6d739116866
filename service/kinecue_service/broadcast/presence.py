"""Which sessions are streaming, on any replica, and what their bodies are doing."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from pydantic import TypeAdapter
from pydantic_core import to_json

from kinecue.messages import Position
from kinecue_service.broadcast.bus import Bus

CHANNEL = "presence"
LATELY_S = 60.0
"""For how long a session that has gone is still listed to those who did not ask for it by name."""

_STALE_S = 2.0
_MAX_GONE = 1000


class BodyReport(NamedTuple):
    id: str
    position: Position | None
    label: str | None
    progress: float | None


class Report(NamedTuple):
    session: str
    fence: int
    model: str | None
    layout: str
    connected: bool
    arrived: float
    bodies: list[BodyReport]


_REPORTS = TypeAdapter(list[Report])


class Presence:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._reports: dict[str, tuple[float, Report]] = {}

    def report(self, reports: list[Report]) -> None:
        """Take the news of this replica's sessions, and pass it on."""
        self._take(reports)
        if reports and not self._bus.alone:
            self._bus.tell_others(CHANNEL, _REPORTS.dump_json(reports))

    def hear(self, data: bytes) -> None:
        self._take(_REPORTS.validate_json(data))

    def connected(self, session: str) -> Report | None:
        reported, report = self._reports.get(session, (0.0, None))
        return report if report and report.connected and time.time() - reported < _STALE_S else None

    def statuses(self, also: Iterable[str] = ()) -> tuple[dict[str, bytes], list[bytes]]:
        """Each `protocol.SessionStatus` as JSON: by name, and a list of those that are connected or were lately."""
        now = time.time()
        lately = {session: known for session, known in self._reports.items() if now - known[0] < LATELY_S}
        named = lately | {session: self._reports[session] for session in also if session in self._reports}
        texts = {session: _status(report, now, now - reported) for session, (reported, report) in named.items()}
        return texts, [texts[session] for session in lately]

    def expire(self, keep_s: float) -> None:
        now = time.time()
        gone = sorted(
            (reported, session) for session, (reported, _) in self._reports.items() if now - reported > _STALE_S
        )
        for index, (reported, session) in enumerate(gone):
            if now - reported > keep_s or len(gone) - index > _MAX_GONE:
                del self._reports[session]

    def _take(self, reports: list[Report]) -> None:
        now = time.time()
        for report in reports:
            known = self._reports.get(report.session)
            if not known or known[1].fence <= report.fence:
                self._reports[report.session] = now, report


def _status(report: Report, now: float, age: float) -> bytes:
    connected = report.connected and age < _STALE_S
    return to_json(
        {
            "session": report.session,
            "model": report.model,
            "layout": report.layout,
            "connected": connected,
            "idle": round(max(now - report.arrived, 0.0), 3),
            "bodies": [body._asdict() for body in report.bodies] if connected else [],
        }
    )
