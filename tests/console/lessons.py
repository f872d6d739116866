"""The REST calls of teaching, as a program makes them."""

from urllib.parse import quote

from tests.service.wire import eventually, new_name

from kinecue.formats import ENCODERS
from kinecue.synthetic import Person

SCOPED_TOKENS = {scope: f"a-token-only-to-{scope}" for scope in ("manage", "watch", "subscribe")}
QUICK = {"effort": 0.02}
ENDLESS = {"effort": 20}


def npz(recording):
    return ENCODERS[".npz"]([recording])


def clip(*gestures, **fields):
    """The body of a new example, with a second of rest on either side."""
    person = Person(3).perform(gestures)
    return {"layout": "kinect_v1", "t": person.t.tolist(), "joints": person.joints.tolist()} | fields


def refusal(response):
    return response.status_code, response.json()["code"]


class Lesson:
    """One model's examples and jobs."""

    def __init__(self, server, model=None):
        self.server, self.model = server, model or new_name()
        self._step = quote(self.model, safe="")

    def call(self, method, rest="", **options):
        return self.server.request(method, f"/v1/examples/{self._step}{rest}", **options)

    def examples(self):
        return self.call("GET").raise_for_status().json()

    def labels(self):
        return [example["label"] for example in self.examples()]

    def add(self, gesture, label=None):
        return self.call("POST", json=clip(gesture, label=label or gesture)).raise_for_status().json()

    def add_file(self, content, name="takes.npz", **query):
        return self.call("POST", "/files", params={"name": name, **query}, content=content)

    def job(self, method="GET", /, **body):
        return self.server.request(method, f"/v1/jobs/{self._step}", json=body or None)

    def wait_for(self, *states):
        return eventually(lambda: (job := self.job().json())["state"] in states and job)

    def train(self, settings=QUICK, **fields):
        self.job("POST", settings=settings, **fields).raise_for_status()
        return self.wait_for("done", "failed")

    def served(self, method="GET", rest="", **options):
        """A call about the model itself."""
        return self.server.request(method, f"/v1/models/{self._step}{rest}", **options)
