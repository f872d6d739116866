"""The REST calls of teaching, as a program makes them."""

import io
import zipfile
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


def table(recording):
    """A CSV file without a header, which says neither its layout nor its rate."""
    rows = recording.joints.reshape(len(recording.t), -1)
    return "\n".join(",".join(map(str, row)) for row in rows).encode()


def msrc12(recording):
    """The `.csv` and the `.sep` that MSRC-12 would have for this recording."""
    rows = [
        " ".join(map(str, [round(1e6 * (1 + t)), *(value for joint in pose for value in (*joint, 2))]))
        for t, pose in zip(recording.t, recording.joints, strict=True)
    ]
    return "\n".join(rows).encode(), "\n".join(f"{start + 1} {end}" for start, end, _ in recording.spans).encode()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def refusal(response):
    return response.status_code, response.json()["code"]


class Lesson:
    """One model's examples and jobs."""

    def __init__(self, server, model=None):
        self.server, self.model = server, model or new_name()
        self._step = quote(self.model, safe="")

    def call(self, method, rest="", **options):
        return self.server.request(method, f"/v1/examples/{self._step}{rest}", **options)

    def whole(self, method="GET", rest="", **options):
        """A call about the lesson as the console sees it."""
        return self.server.request(method, f"/v1/lessons/{self._step}{rest}", **options)

    def upload(self, content, name, **query):
        return self.whole("POST", "/uploads", params={"name": name, **query}, content=content).raise_for_status().json()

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
