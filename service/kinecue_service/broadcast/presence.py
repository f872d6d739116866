"""Which sessions are streaming, on any replica, and what their bodies are doing."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from pydantic import TypeAdapter

from kinecue.messages import Place, Position
from kinecue.protocol import LATELY_S, MOST_LISTED, STREAMING_S, BodyStatus, SessionStatus
from kinecue_service.store.bus import Bus

CHANNEL = "presence"

_STALE_S = 2.0
_MAX_GONE = 1000
_LISTED_IN_TURN = 32


class BodyReport(NamedTuple):
    id: str
    position: Position | None
    place: Place | None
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
    refused: str | None


_REPORTS = TypeAdapter(list[Report])


class Presence:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._reports: dict[str, tuple[float, Report]] = {}
        self._told: dict[str, object] = {}
        self._turn = 0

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

    def lately(self) -> list[str]:
        """The sessions that are connected, or were a short while ago."""
        now = time.time()
        return [session for session, (reported, _) in self._reports.items() if now - reported < LATELY_S]

    def news(self) -> list[str] | None:
        """Those of `lately` that have changed since the last call, and a few others in turn. None if there are few."""
        lately, now = self.lately(), time.time()
        before, self._told = self._told, {}
        if len(lately) <= MOST_LISTED:
            return None
        for session in lately:
            reported, report = self._reports[session]
            connected = report.connected and now - reported < _STALE_S
            self._told[session] = connected, now - report.arrived < STREAMING_S, report.model, report.fence
        self._turn = self._turn + _LISTED_IN_TURN if self._turn + _LISTED_IN_TURN < len(lately) else 0
        changed = [session for session, told in self._told.items() if before.get(session) != told]
        return list(dict.fromkeys(changed + lately[self._turn : self._turn + _LISTED_IN_TURN]))

    def statuses(self, sessions: Iterable[str]) -> list[SessionStatus]:
        """Of those that are known."""
        now = time.time()
        return [_status(*self._reports[session], now) for session in sessions if session in self._reports]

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


def _status(reported: float, report: Report, now: float) -> SessionStatus:
    connected = report.connected and now - reported < _STALE_S
    return SessionStatus(
        session=report.session,
        model=report.model,
        layout=report.layout,
        connected=connected,
        idle=round(max(now - report.arrived, 0.0), 3),
        bodies=[BodyStatus(**body._asdict()) for body in report.bodies] if connected else [],
        refused=report.refused,
    )
