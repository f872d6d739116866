"""Frames that look wrong, and dials that are turned while they stream."""

import numpy as np
from tests.service.wire import eventually, frame, links, performance


def test_frames_in_the_wrong_unit_are_told_to_the_producer_the_viewer_and_the_log(server, wires):
    producer, viewer = wires.produce(server), wires.watch(server)
    for seq in range(30):
        producer.send(frame(seq, bodies=[{"id": "0", "joints": (1000 * performance().joints[seq]).tolist()}]))
    warning = producer.until("warning")
    assert (warning["code"], "millimetres" in warning["message"]) == ("bad_unit", True)
    assert viewer.until("view", seq=29)["warnings"] == [warning]
    producer.until("label", seq=29)
    eventually(lambda: any(wires.session in line and "bad_unit" in line for line in server.log.splitlines()))


def test_frames_that_look_wrong_are_not_stored_as_an_example(server, wires):
    person = performance()
    clip = {
        "label": "wave",
        "layout": "kinect_v1",
        "t": np.arange(len(person.t)).tolist(),
        "joints": person.joints.tolist(),
    }
    answer = server.request("POST", f"/v1/examples/{wires.model}", json=clip)
    assert (answer.status_code, "the frame's number" in answer.text) == (400, True)
    assert server.request("GET", f"/v1/examples/{wires.model}").json() == []


def test_a_dial_applies_in_mid_action_and_leaves_the_action_alone(server, wires, expected):
    producer, viewer = wires.produce(server), wires.watch(server)
    cut = expected[0][0] + 2
    producer.stream(0, cut)
    thresholds = viewer.until("view", seq=cut - 1)["bodies"][0]["thresholds"]
    server.request("PATCH", f"/v1/models/{wires.model}", json={"settings": {"sensitivity.clap": 0}}).raise_for_status()
    eventually(lambda: any(wires.model in line for line in server.log.splitlines() if "Model adjusted" in line))
    producer.stream(cut, cut + 1)
    assert viewer.until("view", seq=cut)["bodies"][0]["thresholds"][1] > thresholds[1] + 0.1
    producer.stream(cut + 1, len(performance().t))
    assert links(producer.seen) == expected
