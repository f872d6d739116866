"""A game loop that never waits for the network. Each gesture is a move against a dragon.

Start `kinecue demo`, set KINECUE_URL as it says, and run this file.
"""

import time

from kinecue_client import Client

TICK_S = 1 / 60
DAMAGE = {"kick": 2, "clap": 1, "wave": 1}


def side_of(event):
    """As the players see it. They face the sensor, so their right is on the left of its picture."""
    if event.place:
        return "right" if event.place[0] < 0.5 else "left"
    return "right" if event.position and event.position[0] > 0 else "left"


dragon = 3
# A move that comes half a second late would feel like a fault, so it is skipped.
with Client().subscribe(max_age=0.5) as events:
    print(f"The dragon has {dragon} lives. Wave, clap or kick!", flush=True)
    while dragon > 0:
        for event in events.poll():
            if event.to in DAMAGE:
                dragon = max(dragon - DAMAGE[event.to], 0)
                print(f"The {side_of(event)} player's {event.to} hits. Lives left: {dragon}", flush=True)
        time.sleep(TICK_S)  # A real game draws its frame here.
print("The dragon is beaten.")
