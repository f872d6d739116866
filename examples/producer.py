import time

from kinecue.synthetic import Person
from kinecue_client import Client

person = Person(seed=7).perform(["wave", "clap"])  # Stands in for your tracker.
with Client().produce("hall", model="demo", layout="kinect_v1") as producer:
    for t, joints in zip(person.t, person.joints, strict=True):
        producer.send(joints, t)  # Never blocks, even while the server is away.
        time.sleep(1 / 30)
