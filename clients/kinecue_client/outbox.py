"""A producer's memory, without I/O: the frames that may have to be sent again, and the answers already had."""

import math
import threading
from collections import deque
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic_core import to_json

from kinecue.errors import FrameError
from kinecue.layouts import Layout
from kinecue.messages import MAX_COORDINATE, Place
from kinecue.protocol import MAX_BODIES_PER_FRAME, MAX_MESSAGE_BYTES, MAX_NAME, MAX_SHARE
from kinecue_client.clocks import now

Bodies = ArrayLike | Mapping[str, ArrayLike] | Mapping[int, ArrayLike]

_HELD_FROM_S = 0.05
_UNSEEN = (math.nan,) * 3


class _Frame(NamedTuple):
    seq: int
    made: float
    fields: bytes


class Outbox:
    """Frames from when they are made until the server has saved them. Any thread may add."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.size = 0
        self.dropped = 0
        self.sent_until = 0
        """One past the highest `seq` that has ever left."""
        self._next_seq = 0
        self._sent: deque[_Frame] = deque()
        self._unsent: deque[_Frame] = deque()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._sent) + len(self._unsent)

    def add(self, fields: bytes) -> int:
        """Keep the result of `encode`, in place of the oldest frames if there is no room. Returns its `seq`."""
        with self._lock:
            while self.size + len(fields) > self.limit and len(self):
                self.size -= len((self._sent or self._unsent).popleft().fields)
                self.dropped += 1
            self._unsent.append(_Frame(self._next_seq, now(), fields))
            self.size += len(fields)
            self._next_seq += 1
            return self._next_seq - 1

    def next_message(self, clock: float | None) -> bytes | None:
        """`clock` is the earliest that the server's can read now."""
        with self._lock:
            if not self._unsent:
                return None
            frame = self._unsent.popleft()
            self._sent.append(frame)
        self.sent_until = max(self.sent_until, frame.seq + 1)
        held = now() - frame.made
        note = b'"held":%.3f,' % held if held > _HELD_FROM_S else b""
        note += b"" if clock is None else b'"clock":%.4f,' % clock
        return b'{"type":"frame","seq":%d,%b%b' % (frame.seq, note, frame.fields)

    def forget_before(self, seq: int) -> None:
        with self._lock:
            while self._sent and self._sent[0].seq < seq:
                self.size -= len(self._sent.popleft().fields)

    def rewind(self, seq: int) -> None:
        """Send again from `seq`."""
        self.forget_before(seq)
        with self._lock:
            self._unsent.extendleft(reversed(self._sent))
            self._sent.clear()


class Repeats:
    """Tells new answers from repeated ones. They come in the order of `seq`, and several may share one."""

    def __init__(self) -> None:
        self._seq = -1
        self._keys: set[Hashable] = set()

    def is_new(self, seq: int, key: Hashable) -> bool:
        if seq > self._seq:
            self._seq, self._keys = seq, set()
        if seq < self._seq or key in self._keys:
            return False
        self._keys.add(key)
        return True


def encode(bodies: Bodies, t: float, layout: Layout, places: Mapping[str, Place] | None = None) -> bytes:
    """The end of a frame's JSON, from `t` on. Raises FrameError for whatever the server would refuse."""
    given: Mapping[Any, ArrayLike] = bodies if isinstance(bodies, Mapping) else {"0": bodies}
    names = [str(name) for name in given]
    if not math.isfinite(t):
        raise FrameError("t must be a finite number of seconds.")
    if len(names) > MAX_BODIES_PER_FRAME:
        raise FrameError(f"A frame may hold {MAX_BODIES_PER_FRAME} bodies, and this one has {len(names)}.")
    if len(set(names)) < len(names) or not all(0 < len(name) <= MAX_NAME for name in names):
        raise FrameError(f"The ids of bodies must differ, and have 1 to {MAX_NAME} characters.")
    listed: list[dict[str, Any]] = [
        {"id": str(name), "joints": _joints(points, layout)} for name, points in given.items()
    ]
    for body in listed:
        if places and places.get(body["id"]) is not None:
            body["place"] = _place(places[body["id"]])
    fields = to_json({"t": float(t), "bodies": listed})[1:]
    if len(fields) > MAX_MESSAGE_BYTES - 100:
        raise FrameError(f"The frame is over the limit of {MAX_MESSAGE_BYTES >> 20} MiB. Send fewer bodies.")
    return fields


def _place(place: Place) -> list[float]:
    if len(place) != 2 or not all(abs(share) <= MAX_SHARE for share in place):
        raise FrameError("A place is two shares of the picture's width and height, such as (0.5, 0.6).")
    return [round(float(share), 3) for share in place]


def _joints(points: ArrayLike, layout: Layout) -> list[Any]:
    given: Any = (
        [_UNSEEN if point is None else point for point in points] if isinstance(points, list | tuple) else points
    )
    try:
        joints = np.asarray(given, np.float64)
    except (TypeError, ValueError):
        raise FrameError("Each joint must be three numbers, or None or NaN if it is not seen.") from None
    if joints.shape == (len(layout.joints), 2) and not layout.depth:
        joints = np.column_stack([joints, np.zeros(len(joints))])
    if joints.shape != (len(layout.joints), 3):
        raise FrameError(f"joints has the shape {joints.shape}, but {layout.name} needs {(len(layout.joints), 3)}.")
    rows: list[Any] = joints.tolist()
    if not np.abs(joints).max() <= MAX_COORDINATE:
        if (np.abs(joints) > MAX_COORDINATE).any():
            raise FrameError(f"joints holds a coordinate beyond ±{MAX_COORDINATE:g}. Give NaN for an unseen joint.")
        for joint in np.flatnonzero(np.isnan(joints).any(axis=1)):
            rows[joint] = None
    return rows
