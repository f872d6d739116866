"""A game loop that never waits for the network. Each gesture is a move against a dragon.

Start `kinecue demo`, set KINECUE_URL as it says, and run this file.
"""

import time

from kinecue_client import Client

TICK_S = 1 / 60
DAMAGE = {"kick": 2, "clap": 1, "wave": 1}

dragon = 3
# A move that comes half a second late would feel like a fault, so it is skipped.
with Client().subscribe(max_age=0.5) as events:
    print(f"The dragon has {dragon} lives. Wave, clap or kick!", flush=True)
    while dragon > 0:
        for event in events.poll():
            if event.to in DAMAGE:
                dragon = max(dragon - DAMAGE[event.to], 0)
                # x runs to the sensor's left, which is the players' right.
                side = "right" if event.position and event.position[0] > 0 else "left"
                print(f"The {side} player's {event.to} hits. Lives left: {dragon}", flush=True)
        time.sleep(TICK_S)  # A real game draws its frame here.
print("The dragon is beaten.")
