"""A session's latest transitions, for a page that has only just opened."""

import time

from fastapi import APIRouter

from kinecue.protocol import Event, SessionName
from kinecue_service.routes import TheReplica, needs
from kinecue_service.store import PAGE, Cursor
from kinecue_service.store.records import read_transition

MOST_TRANSITIONS = 100
_MOST_PAGES = 16  # The log has no index by session, so this bounds the search on a busy server.

router = APIRouter(prefix="/v1/sessions", tags=["sessions"])


@router.get("/{name:path}/transitions", dependencies=[needs("subscribe")])
async def recent_transitions(name: SessionName, replica: TheReplica) -> list[Event]:
    """Oldest first: up to 100, from the last 4,096 of all sessions. To miss none, subscribe."""
    end = replica.feed.cursor
    events: list[Event] = []
    for last in range(end.position, max(end.position - _MOST_PAGES * PAGE, 0), -PAGE):
        page = await replica.store.read(Cursor(end.epoch, max(last - PAGE, 0)))
        for entry in reversed(page.entries):
            if entry.session != name or entry.position > last or entry.captured is None:
                continue
            transition = read_transition(name, entry.data)
            if transition:
                cursor, age = str(Cursor(end.epoch, entry.position)), max(time.time() - entry.captured, 0)
                events.append(Event(**dict(transition), cursor=cursor, replayed=True, age=age))
        if len(events) >= MOST_TRANSITIONS:
            break
    return events[:MOST_TRANSITIONS][::-1]
