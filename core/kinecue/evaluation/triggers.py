"""Which triggers were right."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

from kinecue.arrays import Floats
from kinecue.recording import Span

EARLY_S = 0.2
LATE_S = 0.33


def match_triggers(t: Floats, spans: Sequence[Span], triggers: Iterable[tuple[int, str]]) -> list[Span | None]:
    """For each trigger (a frame and a class, in order), the action that it claims, or None if it is false.

    A trigger claims the first unclaimed action of its class that it precedes by at most EARLY_S, or follows by at most
    LATE_S. `t` holds the frames' times, and never falls.
    """
    waiting: defaultdict[str, deque[Span]] = defaultdict(deque)
    for span in sorted(spans):
        waiting[span.label].append(span)
    claims: list[Span | None] = []
    for frame, label in triggers:
        queue = waiting[label]
        while queue and t[frame] > t[queue[0].end - 1] + LATE_S:
            queue.popleft()
        claims.append(queue.popleft() if queue and t[frame] >= t[queue[0].start] - EARLY_S else None)
    return claims
