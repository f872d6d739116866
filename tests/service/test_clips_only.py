"""A server with a model that has no live detector."""

from kinecue import train
from kinecue.synthetic import Person


def test_it_classifies_and_a_hello_is_refused_without_harm_to_the_earlier_connection(on_sqlite, wires):
    model = train([Person(0).perform(["bow", "kick"])], settings={"clips_only": True})
    path = f"/v1/models/{wires.model}"
    on_sqlite.request("PUT", path, content=model.to_bytes()).raise_for_status()
    (kick,) = Person(1).examples(["kick"], 1)
    clip = {"layout": "kinect_v1", "t": kick.t.tolist(), "joints": kick.joints.tolist()}
    assert on_sqlite.request("POST", f"{path}/classify", json=clip).json()["label"] == "kick"

    earlier = wires.produce(on_sqlite, model=None)
    refused = wires.produce(on_sqlite).greeting
    assert refused["code"] == "bad_model"
    assert "for clips only, so it cannot run live" in refused["message"]
    assert earlier.stream(0, 3)["seq"] == 2
