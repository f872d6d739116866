"""Putting a whole status together, from a server that has many sessions and lists only some in each."""

from kinecue.protocol import LATELY_S, STREAMING_S, SessionStatus, Status


class Statuses:
    def __init__(self) -> None:
        self._listed: dict[str, tuple[float, SessionStatus]] = {}

    def completed(self, status: Status, sent: float) -> Status:
        """`sent` is when it left the server."""
        if status.complete:
            self._listed = {}
        self._listed.update((session.session, (sent, session)) for session in status.sessions)
        if status.complete:
            return status
        sessions = []
        for name, (listed, session) in list(self._listed.items()):
            if listed == sent:
                sessions.append(session)
            elif session.connected and session.idle < STREAMING_S:
                sessions.append(session.model_copy(update={"idle": STREAMING_S}))
            elif session.connected or sent - listed < LATELY_S:
                sessions.append(session.model_copy(update={"idle": session.idle + sent - listed}))
            else:
                del self._listed[name]
        return status.model_copy(update={"sessions": sessions, "complete": True})
