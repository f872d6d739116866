"""A robot that obeys fresh gestures only, and stops as soon as it cannot be sure that it would see the next one.

Start `kinecue demo`, set KINECUE_URL as it says, and run this file, with a session's name if it is not `demo`.
"""

import asyncio
import sys

from kinecue_client import AsyncClient

COMMANDS = {"wave": "approach", "clap": "turn", "bow": "back away", "raise_arms": "stop"}
MAX_AGE_S = 0.5
MAX_SILENCE_S = 1.0


class Robot:
    doing = "stop"

    def do(self, what: str, why: str) -> None:
        if what != self.doing:
            self.doing = what
            print(f"{what}: {why}", flush=True)


async def obey(robot: Robot, session: str) -> None:
    # `max_age` would hide a stale gesture, which may have meant "stop", so the age is checked below.
    events = AsyncClient().subscribe(session, on_gap=lambda gap: robot.do("stop", "gestures were missed"))
    async with events:
        while True:
            event = await events.receive(timeout=0.1)
            if events.silence(session) > MAX_SILENCE_S:
                robot.do("stop", "the stream is lost")
            elif event and event.reason in ("body_lost", "stream_lost"):
                robot.do("stop", "the person is lost")
            elif event and event.to in COMMANDS:
                if event.age <= MAX_AGE_S:
                    robot.do(COMMANDS[event.to], f"saw {event.to}")
                else:
                    robot.do("stop", f"{event.to} came {event.age:.1f} s late")


robot = Robot()
try:
    asyncio.run(obey(robot, sys.argv[1] if sys.argv[1:] else "demo"))
except KeyboardInterrupt:
    pass
finally:
    robot.do("stop", "the program ends")
