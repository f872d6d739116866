"""A synthetic person in front of a sensor."""

import threading
import time
from collections import deque
from itertools import count, cycle

from kinecue.synthetic import Person
from kinecue_client import Client

RATE = 30


class Performer:
    """Streams to a session from a thread, and stands at rest unless told otherwise."""

    def __init__(self, server, session, model=None, speed=2.0, seed=20):
        self.session, self.speed = session, speed
        self.sensor = lambda joints: joints
        """From the person's joints to the frame's bodies, or to None to send nothing."""
        self._person = Person(seed, RATE)
        self._producer = Client(server.url, server.token).produce(
            session, layout="kinect_v1", model=model, require_server=True
        )
        self._poses, self._stopping = deque(), threading.Event()
        self._thread = threading.Thread(target=self._stream, args=[self._person.perform([], rest=2).joints])

    def __enter__(self):
        self._producer.__enter__()
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._stopping.set()
        self._thread.join()
        self._producer.__exit__(*error)

    def do(self, *gestures, rest=1.0):
        """Returns at once."""
        self._poses.extend(self._person.perform(gestures, rest).joints)

    def finish(self):
        """Wait until all that was asked for has been sent."""
        while self._poses and self._thread.is_alive():
            time.sleep(0.02)

    def _stream(self, at_rest):
        for frame, still in zip(count(), cycle(at_rest)):
            bodies = self.sensor(self._poses.popleft() if self._poses else still)
            if bodies is not None:
                self._producer.send(bodies, frame / RATE)
            if self._stopping.wait(1 / RATE / self.speed):
                return
